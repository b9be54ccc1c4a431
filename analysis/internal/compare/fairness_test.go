package compare

import (
	"strings"
	"testing"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/render"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

// halving returns an experiment in which each arm but the baseline halves the
// energy, once edit has changed each run. The last missing runs are not made.
func halving(p *plan.Plan, missing int, edit func(plan.Trial, *measure.Trial)) *result.Experiment {
	g, trials := newBuilder(p), p.Trials()
	for _, t := range trials[:len(trials)-missing] {
		r := &measure.Trial{Figures: &result.Run{Source: "measured", Events: "none"}}
		r.EnergyJ, r.TimeS = new(10-5*float64(min(t.Arm, 1))+0.01*float64(t.Round)), new(1.0)
		edit(t, r)
		r.LeftOutReason = r.Note.Failure
		g.add(t, r)
		for _, replay := range g.replays {
			replay[t.Arm][t.Round-1] = &r.TrialFigures
		}
	}
	return g.finish(len(trials))
}

func flatText(t *testing.T, e *result.Experiment) string {
	t.Helper()
	var text strings.Builder
	if err := (&render.Experiment{Experiment: e}).WriteText(&text, render.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func TestUnfairComparisonsAreWithheld(t *testing.T) {
	failing := func(arm int, timedOut bool) func(plan.Trial, *measure.Trial) {
		return func(t plan.Trial, r *measure.Trial) {
			if t.Round == 2 && (t.Arm == arm || arm < 0) {
				r.Note.Failure, r.Note.TimedOut = "it failed", timedOut
			}
		}
	}
	benchmarks := func(step int) func(plan.Trial, *measure.Trial) {
		return func(t plan.Trial, r *measure.Trial) {
			n := float64(100 + step*t.Round)
			r.Note.Iterations, r.Operations, r.EnergyPerOperationJ = []float64{n, 5}, new(n+5), new(*r.EnergyJ/(n+5))
		}
	}
	lasting := func(baseS, armS float64) func(plan.Trial, *measure.Trial) {
		return func(t plan.Trial, r *measure.Trial) {
			r.Figures.Meter = &result.Meter{SamplePeriodS: new(0.25)}
			r.Figures.DurationS = []float64{baseS, armS}[t.Arm]
		}
	}
	for name, c := range map[string]struct {
		edit func(plan.Trial, *measure.Trial)
		want string
	}{
		"rebuilt": {func(t plan.Trial, r *measure.Trial) { r.Note.ProgramDigest = "ab"[t.Round/5:] },
			"2 different builds"},
		"behind a script": {func(t plan.Trial,
			r *measure.Trial) {
			r.Figures.Origin.Program.Digest = "ab"[t.Round/5:]
		}, "2 different builds"},
		"a build an arm":     {func(t plan.Trial, r *measure.Trial) { r.Note.ProgramDigest = "ab"[t.Arm:] }, ""},
		"arm fails":          {failing(1, false), "arm1 failed or timed out in 1 round"},
		"baseline times out": {failing(0, true), "baseline timed out in 1 round"},
		"baseline fails":     {failing(0, false), ""},
		"both fail":          {failing(-1, true), ""},
		"mixed benchmarks":   {benchmarks(10), "-benchtime=Nx"},
		"fixed benchmarks":   {benchmarks(0), ""},
		"brief runs":         {lasting(0.9, 0.5), "reads only every 250 ms, so each run must last well over 1.00 s"},
		"a brief arm":        {lasting(2, 0.1), ""},
		"a brief baseline":   {lasting(0.1, 2), ""},
		"four readings":      {lasting(1, 1), ""},
	} {
		e := halving(planOf(2, 8, 1), 0, c.edit)
		a, text, fair := e.Arms[1], flatText(t, e), c.want == ""
		if (a.Verdict == result.Saves) != fair || (e.Best == a.Name) != fair || (CheckCost(e, 1) == nil) != fair ||
			!strings.Contains(text, c.want) || strings.Contains(text, "] no verdict") == fair {
			t.Errorf("%s: %s", name, text)
		}
		if (a.EnergyPerOperationJ != nil) != (name == "fixed benchmarks") {
			t.Errorf("%s: energy per operation is %v", name, a.EnergyPerOperationJ)
		}
	}
}

func TestFindingsNeedAFairAndFinishedComparison(t *testing.T) {
	p := planOf(1, 6, 1)
	p.Arms, _ = plan.Arms([]string{"policy=cap:900MHz"}, nil, true, nil)
	p.Waits = []float64{0.15, 0.42}
	text := func(missing int, random float64) string {
		return flatText(t, halving(p, missing, func(t plan.Trial, r *measure.Trial) {
			if arm := p.Arms[t.Arm]; arm.Policy != "" {
				r.Figures.Governor, r.Limited = &result.Governor{Policy: arm.Policy}, 0.4
				if arm.Control == plan.ControlRandom {
					r.Limited = random
				}
			}
		}))
	}
	if got := text(0, 0.46); !strings.Contains(got, "at random times") || !strings.Contains(got, "prediction") {
		t.Errorf("with a matched control: %s", got)
	}
	if got := text(0, 0.28); strings.Contains(got, "at random times") ||
		!strings.Contains(got, "slower throughout.") || !strings.Contains(got, "capped for 28%") {
		t.Errorf("with a control that was capped for less: %s", got)
	}
	if got := text(1, 0.4); strings.Contains(got, "Capping during") || strings.Contains(got, "prediction") {
		t.Errorf("unfinished: %s", got)
	}
}

func TestDetectableCost(t *testing.T) {
	e := halving(planOf(2, 3, 1), 0, func(plan.Trial, *measure.Trial) {})
	e.Arms[1].Sensitivity.DetectableSaving = 0.2
	if got := flatText(t, e); !strings.Contains(got, "a saving of 20% or a cost of 25%") {
		t.Error(got)
	}
	e.Arms[1].Sensitivity.DetectableSaving = 0.997
	if got := flatText(t, e); !strings.Contains(got, "could miss a doubling") || strings.Contains(got, "a cost of") {
		t.Error(got)
	}
}

func TestAnExperimentWithoutCollectionsSaysSo(t *testing.T) {
	none, some := new(0.0), new(3.0)
	for name, c := range map[string]struct {
		cycles [2]*float64
		warns  bool
	}{
		"neither arm collects": {[2]*float64{none, none}, true},
		"one arm collects":     {[2]*float64{some, none}, false},
		"not known":            {},
	} {
		e := halving(planOf(2, 8, 1), 0, func(t plan.Trial, r *measure.Trial) { r.CycleCount = c.cycles[t.Arm] })
		if text := flatText(t, e); strings.Contains(text, "no garbage collection was seen") != c.warns {
			t.Errorf("%s: %s", name, text)
		}
	}
}
