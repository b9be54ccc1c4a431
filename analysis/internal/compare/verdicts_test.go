package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
)

func planOf(arms, rounds int, seed uint64) *plan.Plan {
	p := &plan.Plan{Format: plan.Format, Command: []string{"./app"}, Rounds: rounds, Seed: seed, Budget: 0.05,
		Arms: []plan.Arm{{Name: plan.Baseline}}}
	for i := 1; i < arms; i++ {
		p.Arms = append(p.Arms, plan.Arm{Name: fmt.Sprint("arm", i)})
	}
	return p
}

// judged returns the experiment whose runs, in the plan's order, have the given
// energy and time. A run of no energy is left out.
func judged(p *plan.Plan, run func(plan.Trial) (joules, seconds float64)) *result.Experiment {
	g := newBuilder(p)
	trials := p.Trials()
	for _, t := range trials {
		joules, seconds := run(t)
		r := &measure.Trial{Figures: &result.Run{Source: "measured", Events: "none", IdlePowerW: new(2.0)}}
		if r.EnergyJ, r.TimeS = &joules, &seconds; joules == 0 {
			r.LeftOutReason = "it failed"
		}
		g.add(t, r)
	}
	return g.finish(len(trials))
}

// noisyExperiment multiplies the energy of every arm but the baseline by
// 1+effect. Runs have exponential noise of 2%, whose skewness is 2, on a board
// that warms by 10% through the first third and then wanders with the room.
func noisyExperiment(arms, rounds int, seed uint64, effect float64) *result.Experiment {
	random := rand.New(rand.NewPCG(seed, 99))
	done, room := 0.0, 0.0
	return judged(planOf(arms, rounds, seed), func(t plan.Trial) (float64, float64) {
		done += 1 / float64(arms*rounds)
		room += 0.002 * random.NormFloat64()
		joules := 10 * (1 + 0.02*(random.ExpFloat64()-1)) * (1.1 - 0.1*math.Exp(-6*done) + room)
		if t.Arm > 0 {
			joules *= 1 + effect
		}
		return joules, 1
	})
}

// shareOf returns the share of seeded experiments in which every arm passes.
func shareOf(experiments, arms, rounds int, effect float64, pass func(result.Arm) bool) float64 {
	passed := 0
	for seed := range experiments {
		all := true
		for _, a := range noisyExperiment(arms, rounds, uint64(seed), effect).Arms[1:] {
			all = all && pass(a)
		}
		if all {
			passed++
		}
	}
	return float64(passed) / float64(experiments)
}

func TestVerdictsUnderSkewAndDrift(t *testing.T) {
	for effect, want := range map[float64]result.Verdict{-0.06: result.Saves, 0: result.Inconclusive,
		0.06: result.Costs} {
		if got := shareOf(100, 2, 20, effect, func(a result.Arm) bool { return a.Verdict == want }); got < 0.9 {
			t.Errorf("an effect of %v gave %s in only %v of experiments", effect, want, got)
		}
	}
}

func TestIntervalByHand(t *testing.T) {
	// The logarithms are -0.1, -0.2 and -0.3, and t(0.975, 2) is 4.302653.
	e := judged(planOf(2, 3, 1), func(t plan.Trial) (float64, float64) {
		return float64(t.Round) * math.Exp(-0.1*float64(t.Arm*t.Round)), 1
	})
	half := 4.302653 * 0.1 / math.Sqrt(3)
	got, want := *e.Arms[1].EnergyChange,
		result.Change{Estimate: math.Expm1(-0.2), Low: math.Expm1(-0.2 - half), High: math.Expm1(-0.2 + half)}
	if math.Abs(got.Estimate-want.Estimate)+math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 1e-6 ||
		e.Arms[1].Verdict != result.Inconclusive {
		t.Errorf("got %+v and %s, want %+v and no verdict", got, e.Arms[1].Verdict, want)
	}
}

// exact gives each arm an energy and a time, with a trace of noise.
func exact(p *plan.Plan, figures ...[2]float64) *result.Experiment {
	return judged(p, func(t plan.Trial) (float64, float64) {
		wobble := 1 + 1e-4*float64(t.Seed%7)
		return figures[t.Arm][0] * wobble, figures[t.Arm][1] * wobble
	})
}

func TestBestArmFrontierAndCostLimit(t *testing.T) {
	e := exact(planOf(5, 6, 1), [2]float64{10, 1}, [2]float64{9, 1.04}, [2]float64{7, 1.5}, [2]float64{9.5, 1.045},
		[2]float64{10.4, 0.9})
	var frontier []string
	for _, a := range e.Arms {
		if a.Frontier {
			frontier = append(frontier, a.Name)
		}
	}
	if got := strings.Join(frontier, " "); got != "baseline arm1 arm2 arm4" || e.Best != "arm1" ||
		!strings.HasPrefix(e.Summary, "arm1 saves energy") {
		t.Errorf("frontier %s, best %s: %s", got, e.Best, e.Summary)
	}
	if err := CheckCost(e, 0.05); err != nil {
		t.Errorf("a cost of 4%% failed a limit of 5%%: %v", err)
	}
	if err := CheckCost(e, 0.03); err == nil || !strings.Contains(err.Error(), `"arm4"`) {
		t.Errorf("a cost of 4%% against a limit of 3%%: %v", err)
	}
}

func TestEqualWindowCanReverseTheAnswer(t *testing.T) {
	// Slower and dearer to finish, but the baseline then idles for 1 s at 2 W.
	p := planOf(2, 6, 1)
	figures := [][2]float64{{10, 2}, {11, 3}}
	batch := exact(p, figures...).Arms[1]
	if w := batch.EqualWindow; batch.Verdict != result.Costs || w.Verdict != result.Saves ||
		math.Abs(w.BaselineEnergyJ-12) > 0.01 || math.Abs(w.EnergyChange.Estimate+1.0/12) > 0.001 {
		t.Errorf("as a batch job: %s, and %+v", batch.Verdict, w)
	}
	p.Load = "./load"
	if service := exact(p, figures...); service.Basis != result.OverEqualWindow ||
		service.Arms[1].Verdict != result.Saves {
		t.Errorf("as a service: %s by %s", service.Arms[1].Verdict, service.Basis)
	}
}

func TestControls(t *testing.T) {
	p := planOf(1, 6, 1)
	p.Arms, _ = plan.Arms([]string{"policy=cap:900MHz"}, nil, true, nil)
	e := exact(p, [2]float64{10, 1}, [2]float64{9, 1}, [2]float64{8, 2}, [2]float64{9.5, 1}, [2]float64{11, 1})
	const want = "Capping during collections lost to running slower throughout, " +
		"and beat capping for as long at random times."
	if got := flatText(t, e); !strings.Contains(got, want) {
		t.Errorf("got %q", got)
	}
	if len(e.Warnings) != 1 || e.Warnings[0].Code != "baselines_differ" || CheckCost(e, 0) != nil {
		t.Errorf("with a second baseline that costs 10%%: %v, %v", e.Warnings, CheckCost(e, 0))
	}
}

func TestLostRoundsWithholdTheVerdict(t *testing.T) {
	for lost, want := range map[int]result.Verdict{2: result.Saves, 3: result.Inconclusive, 8: result.Inconclusive} {
		e := judged(planOf(2, 8, 1), func(t plan.Trial) (float64, float64) {
			if t.Arm == 1 && t.Round <= lost {
				return 0, 1
			}
			return 10 - 5*float64(t.Arm) + 0.01*float64(t.Round), 1
		})
		if a := e.Arms[1]; a.Verdict != want || a.LeftOut != lost || a.Pairs != 8-lost ||
			(CheckCost(e, 1) == nil) != (want == result.Saves) {
			t.Errorf("with %d of 8 lost: %+v", lost, a.Comparison)
		}
	}
}

func TestMetricsAreAveragedByNameAndFocus(t *testing.T) {
	calls := func(focus string, n float64) result.TrialMetric {
		return result.TrialMetric{Name: "calls", Focus: focus, Value: &n, Units: "ops"}
	}
	mean := meanFigures([]*result.TrialFigures{
		{Metrics: []result.TrialMetric{calls("/a", 1), calls("/b", 10)}}, nil,
		{Metrics: []result.TrialMetric{calls("/b", 20), calls("/a", 2)}},
	})
	e := result.Experiment{Arms: []result.Arm{{Name: "one", TrialFigures: mean}, {Name: "two"}}}
	const want = "Metric calls /a one 1.5 ops two - Metric calls /b one 15 ops two -"
	if got := flatText(t, &e); !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
}
