package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

// gate looks after every round at two benchmarks whose runs scatter by 8%, of which the second has risen. It returns
// the first result that is decided, or the last.
func gate(t *testing.T, seed uint64, rise, maxCost float64) (e *result.Experiment) {
	t.Helper()
	p := &plan.Plan{Format: plan.Format, Seed: seed, Goal: &plan.Goal{Command: plan.BenchCommand, AnyTime: true},
		Bench: &plan.Bench{Against: "main", MaxCost: maxCost}}
	if err := p.SetBenchmarks(plan.Found{Benchmarks: []plan.Benchmark{{Name: "A"}, {Name: "B"}}}); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(seed, 1))
	var trials []result.Trial
	for p.Rounds = 1; p.Rounds <= 25; p.Rounds++ {
		for _, planned := range p.TrialsOf(p.Rounds) {
			joules := math.Exp(0.08 * random.NormFloat64())
			if planned.Arm == 3 {
				joules *= 1 + rise
			}
			trials = append(trials, result.Trial{TrialFigures: result.TrialFigures{
				EnergyJ: &joules, TimeS: &joules, Operations: new(1.0), EnergyPerOperationJ: &joules}})
		}
		if e = Trials(p, trials); e.Bench.Verdict != result.Inconclusive {
			break
		}
	}
	return e
}

func TestAQuarterMoreNeverPassesTheGate(t *testing.T) {
	found := 0
	for seed := range uint64(20) {
		e := gate(t, seed, 0.25, 0.1)
		if e.Bench.Verdict == result.Within || e.Benchmarks[0].Verdict == result.Costs {
			t.Errorf("seed %d: %s", seed, e.Summary)
		}
		if e.Benchmarks[1].Verdict == result.Costs {
			found++
		}
	}
	if found < 15 {
		t.Errorf("found in %d of 20 experiments", found)
	}
}

// With no rise allowed, any false alarm shows.
func TestNoChangeRarelyFailsTheGate(t *testing.T) {
	alarms := 0
	for seed := range uint64(40) {
		if gate(t, seed, 0, 0).Bench.Verdict == result.Costs {
			alarms++
		}
	}
	if alarms > 2 {
		t.Errorf("%d false alarms in 40 experiments", alarms)
	}
}
