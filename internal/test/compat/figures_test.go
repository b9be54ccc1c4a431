package compat

import (
	"math"
	"testing"

	"leadfoot/analysis"
)

// near leaves room for a later release to estimate better.
func near(t *testing.T, what string, got *float64, want, fraction float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is not known, and was %g", what, want)
	} else if !(math.Abs(*got-want) <= fraction*want) {
		t.Errorf("%s is %g, and was %g", what, *got, want)
	}
}

func TestFiguresOfStoredRuns(t *testing.T) {
	for path, want := range map[string]struct {
		cycles, missed         int
		seconds, joules, inGCs float64
	}{
		"run.lfr":     {16, 0, 1.32, 4.187, 0.424},
		"serial.lfr":  {2, 0, 0.0799, 0.326, 0.0169},
		"pattern.lfr": {2, 0, 0.0793, 0.2378, 0.0136},
		"log.lfr":     {5, 1, 0.206, 0.617, 0.0298},
	} {
		r, err := analysis.Analyze(open(t, "format1/"+path))
		must(t, err)
		if len(r.Cycles) != want.cycles || r.MissedCycles != int64(want.missed) {
			t.Errorf("%s has %d cycles and %d missed ones", path, len(r.Cycles), r.MissedCycles)
		}
		near(t, path+": the time", &r.DurationS, want.seconds, 0.005)
		near(t, path+": the energy", r.EnergyJ, want.joules, 0.005)
		near(t, path+": the energy during cycles", r.DuringGC.EnergyJ, want.inGCs, 0.03)
		if c := r.GCCost; c == nil || c.EnergyJ <= 0 || c.HighJ >= 4*c.EnergyJ || c.HighJ > want.joules {
			t.Errorf("%s: the cost of GC is %+v", path, c)
		}
	}

	r, err := analysis.Analyze(open(t, "format1/run.lfr"))
	must(t, err)
	if r.Source != "simulated" || r.Governor.Policy != "cap:900MHz" || r.Governor.Requests != 16 ||
		len(r.Metrics) != 2 {
		t.Fatalf("%s, with %+v and %d metrics", r.Source, r.Governor, len(r.Metrics))
	}
	near(t, "the collector's energy", r.CollectorJ, 0.0825, 0.15)
	near(t, "that with sweep and barriers", r.CollectorFullJ, 0.0937, 0.15)
	near(t, r.Metrics[0].Name, r.Metrics[0].Value, 0.04615, 0.005)
	near(t, r.Metrics[1].Name, r.Metrics[1].Value, 16, 0)
}

func TestFiguresOfTheStoredExperiment(t *testing.T) {
	e, err := analysis.AnalyzeExperiment("testdata/format1/experiment")
	must(t, err)
	if e.Source != "simulated" || !e.Complete || e.Basis != analysis.OverEqualWindow || len(e.Arms) != 2 ||
		len(e.Trials) != 6 {
		t.Fatalf("%+v", e)
	}
	slow := e.Arms[1]
	if slow.Name != "slow" || slow.Env["GOGC"] != "10" || slow.Policy != "cap:900MHz" || slow.Pairs != 3 ||
		slow.Verdict != analysis.Inconclusive || slow.Withheld != "" {
		t.Fatalf("%+v", slow)
	}
	near(t, "the energy", slow.EnergyJ, 0.103, 0.01)
	near(t, "the time", slow.TimeS, 0.0331, 0.005)
	near(t, "the count of operations", slow.Operations, 100, 0)
	if p := slow.Prediction; p == nil || len(p.Ends) != 2 || p.Ends[0].CollectorWait != 0.15 || p.Ends[0].Pairs != 3 ||
		p.Ends[1].Pairs != 3 {
		t.Errorf("the replays give %+v", p)
	}
}
