package compare

import (
	"math"
	"strings"
	"testing"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

func planWith(t *testing.T, programs, sweeps []string, controls bool) *plan.Plan {
	t.Helper()
	p := planOf(0, 8, 1)
	arms, err := plan.Arms(nil, sweeps, controls, nil)
	if err == nil {
		p.Programs, err = plan.ParsePrograms(programs)
	}
	if err == nil {
		err = p.SetArms(plan.WithUncapped(arms, 0))
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func wantChange(t *testing.T, what string, c *result.Change, want float64) {
	t.Helper()
	if c == nil || math.Abs(c.Estimate-want) > 1e-9 {
		t.Errorf("%s is %v, want %v", what, c, want)
	}
}

func TestSuiteGivesGeometricMeansOfEachProgramsOwnRatios(t *testing.T) {
	p := planWith(t, []string{"small=./s", "large=./l"}, []string{"GOGC=200"}, false)
	e := judged(p, func(t plan.Trial) (float64, float64) {
		// The noise of the two programs cancels in each round, so the mean has no width.
		noise := math.Exp(0.01 * float64(t.Round%2*2-1))
		return []float64{1, 0.5 * noise, 100, 128 / noise}[t.Arm], 1
	})
	wantChange(t, "small", e.Programs[0].Arms[1].EnergyChange, -0.5)
	wantChange(t, "large", e.Programs[1].Arms[1].EnergyChange, 0.28)
	mean, large := e.Arms[1].EnergyChange, e.Programs[1].Arms[1].EnergyChange
	wantChange(t, "the mean", mean, -0.2)
	if mean.High-mean.Low > 1e-9 || large.High-large.Low < 0.01 || math.Abs(*e.Arms[0].EnergyJ-10) > 1e-9 {
		t.Errorf("the mean is %v, large is %v, and the baseline has %v J", mean, large, *e.Arms[0].EnergyJ)
	}
}

func TestSuiteHasNoVerdictWithoutOneOfItsPrograms(t *testing.T) {
	p := planWith(t, []string{"a=./a", "b=./b"}, []string{"GOGC=200"}, false)
	e := judged(p, func(t plan.Trial) (float64, float64) { return []float64{1, 0.5, 1, 0}[t.Arm], 1 })
	if e.Arms[1].Withheld == "" || e.Programs[0].Arms[1].Verdict != result.Saves || CheckCost(e, 1) == nil {
		t.Errorf("the suite has %+v, and a has %+v", e.Arms[1].Comparison, e.Programs[0].Arms[1].Comparison)
	}
}

func TestACapGetsNoCreditForItsHeapSize(t *testing.T) {
	p := planWith(t, nil, []string{"GOGC=400", "policy=cap:900MHz"}, true)
	joules := map[string]float64{"baseline": 10, "baseline-2": 10, "GOGC=400": 5, "GOGC=400 cap:900MHz": 6,
		"GOGC=400 always:900MHz": 8, "GOGC=400 random:900MHz": 7.5}
	run := func(t plan.Trial) (float64, float64) { return joules[p.Arms[t.Arm].Name], 1 }
	e := judged(p, run)
	capped := e.Arms[2]
	wantChange(t, "the cap", capped.EnergyChange, 0.2)
	wantChange(t, "the cap against the baseline", capped.VersusBaseline.EnergyChange, -0.4)
	if e.Best != "GOGC=400" || capped.Frontier || capped.ComparedWith != "GOGC=400" {
		t.Errorf("the best is %s, and the cap is %+v", e.Best, capped)
	}
	for _, want := range []string{"GC lost to at least one", "lost to no cap, at +20", "beat a permanent cap, at -25",
		"beat a random one, at -20"} {
		if !strings.Contains(e.Capping, want) {
			t.Errorf("no %q in %q", want, e.Capping)
		}
	}
	joules[capped.Name] = 4
	if e = judged(p, run); !strings.HasPrefix(e.Capping, "Capping during GC beat no cap, a permanent cap and a") {
		t.Error(e.Capping)
	}
}
