package measure

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// perUnit says how many of a unit make a second or a joule, or is zero for a
// name that is not one of a timer's units.
func perUnit(m recording.Metric) float64 {
	units := map[string]float64{
		"s": 1, "sec": 1, "second": 1, "ms": 1e3, "msec": 1e3, "millisecond": 1e3,
		"us": 1e6, "µs": 1e6, "usec": 1e6, "microsecond": 1e6,
		"ns": 1e9, "nanosecond": 1e9, "minute": 1.0 / 60,
	}
	if m.Kind == energyTimer {
		units = map[string]float64{
			"j": 1, "joule": 1, "mj": 1e3, "millijoule": 1e3, "uj": 1e6, "µj": 1e6, "microjoule": 1e6,
		}
	}
	name := strings.ToLower(m.Units)
	return cmp.Or(units[name], units[strings.TrimSuffix(name, "s")])
}

const energyTimer = "energyTimer"

func (r *measurement) addMetrics() error {
	announced, err := recording.All[recording.Metric](r.analyser.whole.File)
	all, valuesErr := recording.All[recording.MetricValue](r.analyser.whole.File)
	if err := cmp.Or(err, valuesErr); err != nil {
		return err
	}
	values := map[int][]recording.MetricValue{}
	for _, v := range all {
		if r.isWholeRun() || v.End > r.selection.From && v.Start < r.selection.EndBy {
			values[v.ID] = append(values[v.ID], v)
		}
	}
	for _, m := range announced {
		for i, v := range values[m.ID] {
			values[m.ID][i] = r.clipValue(m, v)
		}
		amounts, err := r.metricAmounts(m, values[m.ID])
		if err != nil {
			return err
		}
		r.Metrics = append(r.Metrics, r.metric(m, values[m.ID], amounts))
		r.warnOfProbes(r.Metrics[len(r.Metrics)-1], values[m.ID])
	}
	return nil
}

// clipValue shares a value that crosses an edge of the window by time.
func (r *measurement) clipValue(m recording.Metric, v recording.MetricValue) recording.MetricValue {
	start, end := max(v.Start, r.selection.From), min(v.End, r.selection.EndBy)
	if start == v.Start && end == v.End {
		return v
	}
	part := float64(end-start) / float64(v.End-v.Start)
	if v.Start, v.End, v.Cost = start, end, time.Duration(part*float64(v.Cost)); !m.Sampled {
		v.Value = int64(math.Round(part * float64(v.Value)))
	}
	return v
}

// warnOfProbes says when a metric's own cost is a sizeable part of what it timed,
// or of the run.
func (r *measurement) warnOfProbes(m result.Metric, values []recording.MetricValue) {
	const sizeable = 0.05
	timed := 0.0
	for _, v := range values {
		if v.Timer {
			timed += float64(v.Value) / 1e9
		}
	}
	switch cost := m.ObservedCostS; {
	case cost > sizeable*r.DurationS:
		r.warn(warning.MetricOverhead, fmt.Sprintf("the probes of %s took %s of CPU, "+
			"which inflates the run's time and energy and every timer; probe a function that is called less often",
			m.Name, figure.Seconds(cost)))
	case timed > 0 && cost > 2*sizeable*timed: // About half of the cost falls within the timer.
		r.warn(warning.MetricShortCalls, fmt.Sprintf("the probes of %s took %s, and it timed only %s, "+
			"so it may read high; time a function whose calls are longer",
			m.Name, figure.Seconds(cost), figure.Seconds(timed)))
	}
}

// metricAmounts returns each value in the metric's units, or nil if they are not
// known.
func (r *measurement) metricAmounts(m recording.Metric, values []recording.MetricValue) (amounts []float64, err error) {
	if m.Kind == "void" {
		return nil, nil
	}
	var prices []float64
	if m.Kind == energyTimer {
		if prices, err = r.cpuPrices(values); prices == nil {
			r.warn(warning.MetricEnergyUnknown, "energy timers have no value, "+
				"because power could not be fitted to CPU use; "+
				"they need a meter, perf events and a run of over a second")
			return nil, err
		}
	}
	for i, v := range values {
		amount := float64(v.Value)
		switch {
		case prices != nil:
			amount *= prices[i] * cmp.Or(perUnit(m), 1) / 1e9
		case v.Timer:
			amount *= cmp.Or(perUnit(m), 1) / 1e9
		}
		amounts = append(amounts, amount)
	}
	return amounts, nil
}

func (r *measurement) metric(m recording.Metric, values []recording.MetricValue, amounts []float64) result.Metric {
	out := result.Metric{Name: m.Name, Focus: m.Focus, Units: metricUnits(m), Points: m.Points,
		Series: []result.MetricStretch{}}
	for i, v := range values {
		seconds := v.End.Sub(v.Start).Seconds()
		out.DurationS += seconds
		out.ObservedCostS += v.Cost.Seconds()
		out.Removed = v.Removed
		if amounts != nil && seconds > 0 {
			out.Series = append(out.Series, result.MetricStretch{
				StartS: max(0, r.window.Seconds(v.Start)), DurationS: seconds, Value: amounts[i],
			})
		}
	}
	if out.PredictedCostS = m.PredictedCost * out.DurationS; len(out.Series) == 0 {
		return out
	}
	if m.Sampled {
		out.Value = new(aggregate(m.Aggregate, out.Series, out.DurationS))
		return out
	}
	total := 0.0
	for i, s := range out.Series {
		if total += s.Value; m.PerSecond {
			out.Series[i].Value /= s.DurationS
		}
	}
	if m.PerSecond {
		total /= out.DurationS
	}
	out.Value = &total
	return out
}

func metricUnits(m recording.Metric) string {
	units := m.Units
	switch {
	case perUnit(m) != 0:
	case m.Kind == energyTimer:
		units = "joules"
	case strings.HasSuffix(m.Kind, "Timer"):
		units = "seconds"
	}
	if m.PerSecond && !m.Sampled {
		units += "/s"
	}
	return units
}

// aggregate combines levels over time.
func aggregate(operator string, series []result.MetricStretch, seconds float64) float64 {
	last := series[len(series)-1].Value
	mean, low, high := 0.0, last, last
	for _, s := range series {
		mean, low, high = mean+s.Value*s.DurationS/seconds, min(low, s.Value), max(high, s.Value)
	}
	if value, ok := map[string]float64{"avg": mean, "min": low, "max": high}[operator]; ok {
		return value
	}
	return last
}
