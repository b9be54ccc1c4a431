package tune

import (
	"math"
	"strings"
	"testing"

	"leadfoot/internal/plan"
)

// quiet is a batch job that spends a third of its time collecting.
func quiet() synthetic {
	return synthetic{liveMiB: 50, lowestLive: 1, runtimeShare: 0.05, stacksMiB: 2, codeMiB: 5, gcShare: 0.33, gcBend: 1,
		gcMisjudged: 1, cacheMiB: 100, parallel: 0.9, idleW: 2, noise: 0.005, memoryLimitMiB: 200, killMiB: 1e9}
}

func TestOutcomes(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*synthetic)
		summary string
		// choice is "baseline", "other" or empty for none.
		choice string
	}{
		"room to spare":     {func(*synthetic) {}, "and keeps to the limits.", "other"},
		"no cost of GC":     {func(p *synthetic) { p.gcShare = 1e-6 }, "Keep what you", "baseline"},
		"killed when large": {func(p *synthetic) { p.killMiB = 150 }, "and keeps to the limits.", "other"},
		"over the limit":    {func(p *synthetic) { p.memoryLimitMiB = 95 }, "breaks the limit of memory", "other"},
		"hopeless":          {func(p *synthetic) { p.memoryLimitMiB = 60 }, "live heap is 50.0 MiB. Raise", ""},
		"always killed":     {func(p *synthetic) { p.killMiB = 1 }, "no run of the baseline counts", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := quiet()
			c.change(&p)
			e, planned := p.tune(t, 1, 30)
			checkSafety(t, p, planned)
			choice := ""
			for i, a := range planned.Arms {
				if e.Choice == nil || a.Name != e.Choice.Name {
					continue
				}
				if choice = "other"; i == 0 {
					choice = plan.Baseline
				}
				if o := p.truth(a); o.memoryMiB > min(p.memoryLimitMiB, p.killMiB) {
					t.Errorf("%s takes %.0f MiB", a.Name, o.memoryMiB)
				}
			}
			if choice != c.choice || !strings.Contains(e.Summary, c.summary) || len(e.Trials) > 30 {
				t.Errorf("after %d runs: %s", len(e.Trials), e.Summary)
			}
		})
	}
}

// With GOGC=100, such a program is near the limit or beyond it.
func TestASteadyLiveHeapOfAboutHalfTheLimit(t *testing.T) {
	for _, liveMiB := range []float64{48, 60, 66} {
		for _, codeMiB := range []float64{5, 25} {
			p := quiet()
			p.liveMiB, p.codeMiB, p.memoryLimitMiB = liveMiB, codeMiB, 120
			e, _ := p.tune(t, 1, 30)
			if e.Choice == nil {
				t.Fatalf("with %v MiB live: %s", liveMiB, e.Summary)
			}
			base, chosen := p.truth(plan.Arm{}), p.truth(plan.Arm{Env: e.Choice.Env})
			isTold := strings.Contains(e.Summary, "the program breaks the limit") == (base.memoryMiB > 120)
			if wrong := e.Choice.EnergyChange.Estimate - (chosen.joules/base.joules - 1); !isTold ||
				chosen.memoryMiB > 120 || chosen.memoryMiB < 110 || math.Abs(wrong) > 0.02 {
				t.Errorf("with %v MiB live the choice takes %.0f MiB: %s", liveMiB, chosen.memoryMiB, e.Summary)
			}
		}
	}
}

func TestABaselineAtTheEdgeOfALimitIsNotKeptInSilence(t *testing.T) {
	p, told := quiet(), 0
	p.memoryLimitMiB = 1.006 * p.truth(plan.Arm{}).memoryMiB
	for seed := range uint64(8) {
		e, _ := p.tune(t, seed, 24)
		if e.Choice == nil || e.Choice.Name != plan.Baseline || e.Tuning.Limits[0].Baseline.State == "kept" {
			continue
		}
		told++
		if !strings.Contains(e.Summary, "one more run may have") || !strings.Contains(e.Summary, "most, use GOGC=") {
			t.Errorf("seed %d: %s", seed, e.Summary)
		}
	}
	if told == 0 {
		t.Error("no baseline was at the edge")
	}
}

func TestABlockMustHaveCycles(t *testing.T) {
	p := quiet()
	p.isLive, p.gcShare, p.memoryLimitMiB = true, 0.9, 5000
	_, planned := p.tune(t, 1, 24)
	for _, a := range planned.Arms {
		if cycles := p.truth(a).cycles; cycles < 0.9*leastCycles {
			t.Errorf("%s was tried, with %.1f cycles in a block", a.Name, cycles)
		}
	}
}

func TestAStallInTheFirstRunDoesNotEndTheSearch(t *testing.T) {
	p := quiet()
	p.isService, p.utilisation, p.latencyLimit, p.firstStall = true, 0.2, 0.05, 100
	if e, _ := p.tune(t, 1, 36); e.Choice == nil || e.Choice.EnergyChange.High >= 0 {
		t.Errorf("after %d runs: %s", len(e.Trials), e.Summary)
	}
}

func TestAProgramWithoutGOMEMLIMITKeepsItsHeap(t *testing.T) {
	p := program{liveBytes: 10 * mib, goalBytes: 20 * mib, peakBytes: 30 * mib, mostBytes: 100 * mib}
	for version, hasLimit := range map[string]bool{"go1.13.15": false, "go1.19": true} {
		if p.versions = []string{version}; hasLimit != (len(goSettings(p)) > 1) {
			t.Errorf("%s has %d settings", version, len(goSettings(p)))
		}
	}
}

func TestOnlyFreshRoundsAreCompared(t *testing.T) {
	e, planned := quiet().tune(t, 2, 30)
	stage := planned.StageOf(planned.Rounds)
	fresh := planned.Rounds + 1 - stage.FirstRound
	for i, a := range e.Arms {
		isCandidate := i == stage.Arms[1]
		if isCandidate && (a.Pairs != fresh || a.Runs <= fresh) || isCandidate != (a.EnergyChange != nil) {
			t.Errorf("%s: %d runs, %d pairs of %d: %v", a.Name, a.Runs, a.Pairs, fresh, a.EnergyChange)
		}
	}
}
