package analysis_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// overlapping is the usual run as process 1, and a process 2 whose one cycle lasts through many of the other's.
func overlapping() synthetic.Run {
	run := synthetic.Usual()
	run.Edit = func(e recording.Event) recording.Event {
		switch e := e.(type) {
		case recording.Cycle:
			e.PID = 1
			return e
		case recording.Sweep:
			e.PID = 1
			return e
		}
		return e
	}
	run.More = []recording.Event{
		recording.Process{PID: 1, Start: synthetic.Start, Path: "/bin/app"},
		recording.Process{PID: 2, Start: synthetic.Start, Path: "/bin/" + markup},
		recording.Cycle{PID: 2, Number: 1, SweepTermination: at(100 * time.Millisecond),
			Mark: at(101 * time.Millisecond), MarkTermination: at(599 * time.Millisecond),
			End: at(600 * time.Millisecond)},
	}
	return run
}

func TestReportsOfSeveralProcesses(t *testing.T) {
	r := analyze(t, overlapping())
	text := textOf(t, r, analysis.TextOptions{AllCycles: true})
	for _, want := range []string{`(?m)^app +1 +40 +\d.*J \(`, `(?m) 2 +1 +\d.*J \(`, `(?m)^gc 1 +2 +0.100 s +500 ms`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %s in:\n%s", want, text)
		}
	}
	if html := string(written(t, r.WriteHTML)); strings.Contains(text+html, "\x1b") || strings.Contains(html, "<img") {
		t.Error("a program's name was not kept as text")
	}

	// Each cycle keeps its own times, and none overlaps another in its row.
	ends, n := map[int]float64{}, 0
	for _, e := range decode[perfettoTrace](t, written(t, r.WritePerfetto)).TraceEvents {
		if e.Name == "GC cycle" {
			near(t, "start", &e.Ts, 1e6*r.Cycles[n].StartS, 1e-9)
			near(t, "duration", &e.Dur, 1e6*r.Cycles[n].DurationS, 1e-9)
			if n++; e.Ts < ends[e.Tid] {
				t.Errorf("the cycle at %v µs overlaps the one before", e.Ts)
			}
			ends[e.Tid] = e.Ts + e.Dur
		}
	}
	if n != 41 || len(ends) != 2 {
		t.Errorf("the trace has %d cycles in %d rows", n, len(ends))
	}
}
