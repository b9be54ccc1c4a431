package analysis_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

func TestNoOutputHoldsASecretOrARawCode(t *testing.T) {
	const codes = "\x1b\x7f\u009b\u202e\u2066\u200f"
	const text = "a" + codes
	run := synthetic.Usual()
	run.Edit = editing(func(h recording.Header) recording.Event {
		h.Command = []string{text, "--password=hunter2"}
		h.Policy, h.GCSettings = text, map[string]string{"GODEBUG": text}
		h.Board.Name, h.Board.Model, h.Meter.Name, h.Meter.Rail, h.Meter.Spec = text, text, text, text, text
		return h
	})
	run.More = []recording.Event{
		recording.Warning{Code: text, Message: text + " postgres://me:hunter2@db"},
		recording.Gap{Start: at(0), End: at(5 * time.Millisecond), Reason: text},
		recording.Program{Start: synthetic.Start, Path: text, GoVersion: text, Events: text, EventsNote: text},
		recording.Metric{ID: 1, Name: text, Focus: text, Units: text, Kind: "counter"},
		recording.MetricValue{ID: 1, Start: at(0), End: at(time.Second), Value: 1},
		recording.Profiling{Period: time.Millisecond, Callers: true},
		recording.Location{ID: 1, Frames: []recording.Frame{{Function: text, File: text}}},
		recording.StackSamples{{At: at(time.Second), Used: time.Millisecond, Stack: []uint32{1}}},
	}
	r := analyze(t, run)
	p, err := profile.ParseData(written(t, r.WritePprof))
	if err != nil {
		t.Fatal(err)
	}
	for format, output := range map[string]string{
		"text":     textOf(t, r, analysis.TextOptions{}),
		"json":     string(written(t, r.WriteJSON)),
		"csv":      string(written(t, r.WriteCSV)),
		"html":     string(written(t, r.WriteHTML)),
		"perfetto": string(written(t, r.WritePerfetto)),
		"svg":      string(written(t, func(w io.Writer) error { return r.WritePlot(w, analysis.PlotOptions{}) })),
		"pprof":    p.String(),
	} {
		unsafe := strings.ContainsAny(output, codes) || strings.Contains(output, "hunter2")
		if unsafe || !strings.Contains(output, "u202e") {
			t.Errorf("%s holds a secret or a raw code, or has lost the text", format)
		}
	}
	var parsed analysis.Report
	if err := json.Unmarshal(written(t, r.WriteJSON), &parsed); err != nil || parsed.Command[0] != text {
		t.Errorf("the JSON's command is %q: %v", parsed.Command, err)
	}
}
