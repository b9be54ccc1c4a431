package compare

import (
	"math"
	"testing"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

// A real board never rests beside a running service, so these blocks have no idle power.
func TestBasisOfBlocks(t *testing.T) {
	for name, c := range map[string]struct {
		load string
		// The arm takes 10% less energy, for this much of the baseline's work in the odd and the even rounds.
		work   [2]float64
		basis  result.Basis
		change float64
	}{
		"traffic that varies by itself": {"", [2]float64{0.8, 1.2}, result.OverEqualWindow, -0.1},
		"work as fast as it can":        {"", [2]float64{1.5, 1.5}, result.PerOperation, -0.4},
		"a load":                        {"wrk", [2]float64{1, 1}, result.ToFinish, -0.1},
	} {
		p := planOf(2, 6, 1)
		if p.Load, p.Live = c.load, new(plan.Live); c.load == "" {
			p.Live.BlockS = 1
		}
		e := newBuilder(p)
		for _, trial := range p.Trials() {
			joules, work := 10.0, 100.0
			if trial.Arm == 1 {
				joules, work = 9, 100*c.work[trial.Round%2]
			}
			r := &measure.Trial{Figures: &result.Run{Source: "measured", Events: "none"}}
			r.EnergyJ, r.TimeS, r.Operations, r.EnergyPerOperationJ = &joules, new(1.0), &work, new(joules/work)
			e.add(trial, r)
		}
		got := e.finish(p.Runs())
		arm := got.Arms[1]
		if got.Basis != c.basis || arm.Verdict != result.Saves || math.Abs(arm.EnergyChange.Estimate-c.change) > 1e-9 {
			t.Errorf("%s: the basis is %s. %s", name, got.Basis, got.Summary)
		}
	}
}
