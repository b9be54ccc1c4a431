package analysis_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"leadfoot/analysis"
	"leadfoot/recording"
)

func TestMetricsAreSummedScaledAndAggregated(t *testing.T) {
	const start, second = recording.Time(5e9), recording.Time(1e9)
	cases := []struct {
		metric recording.Metric
		want   *float64
		units  string
	}{
		{recording.Metric{Kind: "counter", Units: "calls"}, new(12e6), "calls"},
		{recording.Metric{Kind: "counter", Units: "calls", PerSecond: true}, new(3e6), "calls/s"},
		{recording.Metric{Kind: "counter", Sampled: true, Aggregate: "avg"}, new(5e6), ""},
		{recording.Metric{Kind: "counter", Sampled: true, Aggregate: "max"}, new(8e6), ""},
		{recording.Metric{Kind: "counter", Sampled: true, Aggregate: "sum"}, new(4e6), ""},
		{recording.Metric{Kind: "wallTimer", Units: "milliseconds"}, new(12.0), "milliseconds"},
		{recording.Metric{Kind: "wallTimer", Units: "ms"}, new(12.0), "ms"},
		{recording.Metric{Kind: "wallTimer", Units: "jiffies"}, new(0.012), "seconds"},
		{recording.Metric{Kind: "energyTimer"}, nil, "joules"},
		{recording.Metric{Kind: "void"}, nil, ""},
	}
	var stored bytes.Buffer
	w, err := recording.NewWriter(&stored, recording.Header{Source: recording.NoSource})
	if err != nil {
		t.Fatal(err)
	}
	w.Write(recording.Program{Start: start})
	for id, c := range cases {
		c.metric.ID = id
		timer := c.metric.Kind != "counter"
		w.Write(c.metric)
		w.Write(recording.MetricValue{ID: id, Start: start, End: start + second, Value: 8e6, Timer: timer, Cost: 5e8})
		w.Write(recording.MetricValue{ID: id, Start: start + second, End: start + 4*second, Value: 4e6, Timer: timer,
			Removed: true})
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	f, err := recording.NewFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		t.Fatal(err)
	}
	r, err := analysis.Analyze(f)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		got := r.Metrics[i]
		if (got.Value == nil) != (c.want == nil) || c.want != nil && math.Abs(*got.Value-*c.want) > 1e-9 ||
			got.Units != c.units || got.DurationS != 4 || got.ObservedCostS != 0.5 || !got.Removed {
			t.Errorf("%+v gives %+v", c.metric, got)
		}
	}
	for _, code := range []string{"metric_energy_unknown", "metric_overhead"} {
		if !slices.ContainsFunc(r.Warnings, func(w recording.Warning) bool { return w.Code == code }) {
			t.Errorf("no %s among %v", code, r.Warnings)
		}
	}
}
