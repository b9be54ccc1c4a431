//go:build slow

package tune

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"leadfoot/internal/plan"
)

func newSynthetic(seed uint64) synthetic {
	r := rand.New(rand.NewPCG(seed, 1))
	between := func(low, high float64) float64 { return low + (high-low)*r.Float64() }
	p := synthetic{
		isService: seed%2 == 0, hasCPUFreq: seed%4 < 2, liveMiB: math.Exp(between(math.Log(8), math.Log(300))),
		lowestLive: between(0.3, 1), runtimeShare: between(0.02, 0.1), stacksMiB: between(1, 6),
		codeMiB: between(2, 25), gcShare: between(0.02, 0.45),
		gcBend: between(0.7, 1.25), gcMisjudged: between(0.5, 1.5),
		cacheCost: max(between(-0.1, 0.15), 0), faultCost: between(0, 0.012),
		parallel: max(between(-0.3, 0.95), 0), spinning: between(0, 0.08), waiting: between(0, 0.5),
		gcWaits: between(0.1, 0.8), idleW: between(1, 3), utilisation: between(0.1, 0.5), noise: between(0.005, 0.025),
	}
	p.cacheMiB, p.killMiB = p.liveMiB*between(2, 8), math.Inf(1)
	base := p.truth(plan.Arm{})
	p.memoryLimitMiB, p.latencyLimit = base.memoryMiB*between(1.1, 4), base.latency*between(1.5, 5)
	p.killMiB = p.memoryLimitMiB * between(1, 2)
	return p
}

// keeps reports whether 95 runs in 100 would keep to the limits.
func (p synthetic) keeps(o outcome) bool {
	const deviations = 1.645
	return o.memoryMiB*(1+deviations*memoryNoise) <= p.memoryLimitMiB &&
		o.latency*math.Exp(deviations*latencyNoise) <= p.latencyLimit+1e-12 &&
		o.seconds <= (1+budget)*p.truth(plan.Arm{}).seconds
}

// keepsClearly reports whether the limits are so far away that an experiment could show them to be kept.
func (p synthetic) keepsClearly(o outcome) bool {
	o.memoryMiB, o.latency = o.memoryMiB*(1+2*memoryNoise), o.latency*math.Exp(2*latencyNoise)
	if !p.isService {
		o.seconds *= 1 + 2*p.noise
	}
	return p.keeps(o)
}

// bestOfGrid returns the least energy, free of noise, of the points of a grid that keep to the limits, and of those
// that do so clearly. It also returns the number of points that have no policy.
func (p synthetic) bestOfGrid() (joules, clearJoules float64, points int) {
	policies := []string{""}
	for i := 0; p.hasCPUFreq && i < len(steps)-1; i++ {
		policies = append(policies, fmt.Sprintf("cap:%dMHz", steps[i]/1000), fmt.Sprintf("always:%dMHz", steps[i]/1000))
	}
	joules = math.Inf(1)
	clearJoules = p.truth(plan.Arm{}).joules
	for _, percent := range []string{"50", "100", "150", "200", "300", "400", "800", "off"} {
		for _, share := range []float64{0.5, 0.6, 0.7, 0.8, 0.9, math.Inf(1)} {
			for _, procs := range []string{"1", "2", "4"} {
				points++
				limit := fmt.Sprintf("%.0fMiB", share*p.memoryLimitMiB)
				env := map[string]string{"GOGC": percent, "GOMEMLIMIT": limit, "GOMAXPROCS": procs}
				for _, policy := range policies {
					o := p.truth(plan.Arm{Env: env, Policy: policy})
					if p.keeps(o) {
						joules = min(joules, o.joules)
					}
					if p.keepsClearly(o) {
						clearJoules = min(clearJoules, o.joules)
					}
				}
			}
		}
	}
	return joules, clearJoules, points
}

// A score counts synthetic programs. Covered is of those with an interval, whether or not its setting was chosen.
type score struct{ near, nearClear, kept, intervals, covered, chosen, chosenCovered, runs int }

// judge tunes programs with a third of the runs that one run at each point of the grid would take.
func judge(t *testing.T, firstSeed, programs uint64) (s score) {
	t.Helper()
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for seed := firstSeed; seed < firstSeed+programs; seed++ {
		p := newSynthetic(seed)
		best, clearBest, points := p.bestOfGrid()
		e, planned := p.tune(t, seed, points/3)
		if s.runs += len(e.Trials); len(e.Trials) > points/3 || e.Choice == nil {
			t.Errorf("seed %d: after %d runs: %s", seed, len(e.Trials), e.Summary)
			continue
		}
		checkSafety(t, p, planned)
		base := p.truth(plan.Arm{})
		for i, a := range e.Arms {
			o, isChoice := p.truth(planned.Arms[i]), a.Name == e.Choice.Name
			isNear := o.joules <= 1.02*best && p.keeps(o)
			count(&s.near, isChoice && isNear)
			count(&s.nearClear, isChoice && o.joules <= 1.02*clearBest && p.keeps(o))
			count(&s.kept, isChoice && p.keeps(o))
			if isChoice && !isNear {
				t.Logf("seed %d: %+.1f%% from the best of %+.1f%%: %s", seed, 100*(o.joules/best-1),
					100*(best/base.joules-1), e.Summary)
			}
			if c := a.EnergyChange; c != nil {
				covers := c.Low <= o.joules/base.joules-1 && o.joules/base.joules-1 <= c.High
				s.intervals++
				count(&s.covered, covers)
				count(&s.chosen, isChoice)
				count(&s.chosenCovered, isChoice && covers)
			}
		}
	}
	return s
}

func TestSlowTheChoiceIsNearTheBestOfAGrid(t *testing.T) {
	const programs = 200
	s := judge(t, 2000, programs)
	t.Logf("of %d programs, in %d runs each: %+v", programs, s.runs/programs, s)
	if min(s.near, s.nearClear) < programs*90/100 || s.kept < programs*98/100 {
		t.Error("fewer than 90% are within 2% of the best, or fewer than 98% keep to the limits")
	}
	if 100*s.covered < 93*s.intervals || 100*s.chosenCovered < 93*s.chosen {
		t.Error("fewer than 93% of the intervals cover the true change")
	}
}
