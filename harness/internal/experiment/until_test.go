package experiment

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"leadfoot/analysis"
	"leadfoot/analysis/analysistest"
	"leadfoot/internal/plan"
)

// runUntil simulates an experiment whose arms change the energy by the given effects. A run has skewed noise of 2%,
// on a board that warms by 10% and wanders with the room. An effect of -1 makes the arm fail.
func runUntil(t *testing.T, seed uint64, within float64, effects ...float64) *analysis.Experiment {
	t.Helper()
	g := Until(within, 0)
	p := &plan.Plan{Format: plan.Format, Command: []string{"app"}, Rounds: 1, Seed: seed, Goal: &g.Goal, Budget: 0.05,
		Arms: []plan.Arm{{Name: plan.Baseline}}}
	for i := range effects {
		p.Arms = append(p.Arms, plan.Arm{Name: fmt.Sprint("arm", i)})
	}
	random, runs, room := rand.New(rand.NewPCG(seed, 1)), 0.0, 0.0
	e, err := analysistest.Grow(p, func(trial plan.Trial) (r analysis.Trial) {
		runs, room = runs+1, room+0.002*random.NormFloat64()
		joules := 10 * (1 + 0.02*(random.ExpFloat64()-1)) * (1.1 - 0.1*math.Exp(-runs/15) + room)
		if trial.Arm > 0 {
			joules *= 1 + effects[trial.Arm-1]
		}
		if r.EnergyJ, r.TimeS = &joules, new(1.0); joules == 0 {
			r.LeftOutReason = "it failed"
		}
		return r
	}, func(e *analysis.Experiment) (plan.Round, error) { return g.Next(SoFar{Plan: p, Results: e}) })
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestUntilRunsEachArmAsLongAsItNeeds(t *testing.T) {
	e := runUntil(t, 1, 0.015, -0.3, 0.3, 0, -1)
	saves, costs, same, broken := e.Arms[1], e.Arms[2], e.Arms[3], e.Arms[4]
	if saves.Verdict != analysis.Saves || costs.Verdict != analysis.Costs || max(saves.Runs, costs.Runs) > 8 {
		t.Errorf("%s after %d runs, and %s after %d", saves.Verdict, saves.Runs, costs.Verdict, costs.Runs)
	}
	if c := same.EnergyChange; same.Verdict != analysis.Inconclusive || c.High-c.Low > 0.03 || same.Runs < 20 {
		t.Errorf("the same arm has %s, %v, after %d runs", same.Verdict, c, same.Runs)
	}
	if broken.Withheld == "" || broken.LeftOut != roundsWithoutVerdict {
		t.Errorf("the broken arm ran %d times: %q", broken.LeftOut, broken.Withheld)
	}
	if !e.Complete || e.Best != saves.Name || e.Arms[0].Runs != same.Runs {
		t.Errorf("the baseline ran %d times: %s", e.Arms[0].Runs, e.Summary)
	}
}
