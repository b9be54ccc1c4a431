//go:build slow

package accuracy

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
)

var forms = []struct {
	name    string
	physics sim.Physics
}{{"additive", sim.Additive}, {"saturating", sim.Saturating}}

// A score gathers estimates' errors, as parts of the truth.
type score struct {
	errors  []float64
	covered int
}

func (s *score) add(got *float64, ci *analysis.Interval, want float64) {
	if s.errors = append(s.errors, *got/want-1); covers(ci, want) {
		s.covered++
	}
}

func (s *score) coverage() float64 { return float64(s.covered) / float64(len(s.errors)) }

// quantile is that of the errors' sizes.
func (s *score) quantile(q float64) float64 {
	sizes := make([]float64, len(s.errors))
	for i, e := range s.errors {
		sizes[i] = math.Abs(e)
	}
	slices.Sort(sizes)
	return sizes[int(math.Ceil(q*float64(len(sizes))))-1]
}

func (s *score) String() string {
	if len(s.errors) == 0 {
		return "no cases"
	}
	var bias float64
	for _, e := range s.errors {
		bias += e / float64(len(s.errors))
	}
	return fmt.Sprintf("%d cases: bias %+.2f%%, median error %.2f%%, p95 %.2f%%, worst %.2f%%, intervals cover %.1f%%",
		len(s.errors), 100*bias, 100*s.quantile(0.5), 100*s.quantile(0.95), 100*s.quantile(1), 100*s.coverage())
}

func (s *score) wantCoverage(t *testing.T, what string) {
	t.Helper()
	if t.Logf("%s: %v", what, s); !(s.coverage() >= 0.93 && s.coverage() <= 0.97) {
		t.Errorf("%s: intervals cover %.1f%%, want 93 to 97%%", what, 100*s.coverage())
	}
}

// Each seed is another program, sensor and oscillator. A quarter of them lack
// records of CPU use, as where perf is forbidden.
func TestSlowCycleEnergy(t *testing.T) {
	t.Parallel()
	var long, nearTen, resolved, unresolved, withoutCPU, runs, during, pauses score
	for seed := range uint64(2000) {
		spec := simtest.Random(seed)
		spec.Cycles, spec.NoSlices = min(spec.Cycles, 12), seed%4 == 0
		o := play(t, spec.Observe(), sim.Options{Seed: seed, Physics: forms[seed/4%2].physics})
		runs.add(o.EnergyJ, o.EnergyCIJ, o.truth.EnergyJ(o.start, o.end))
		var sum, paused float64
		for i, c := range o.Cycles {
			for s, counts := range map[*score]bool{
				&long: c.DurationS >= 0.01, &nearTen: c.DurationS >= 0.01 && c.DurationS < 0.012,
				&resolved: c.Resolved, &unresolved: !c.Resolved, &withoutCPU: spec.NoSlices,
			} {
				if counts {
					s.add(c.EnergyJ, c.EnergyCIJ, o.cycleJ(i))
				}
			}
			sum += o.cycleJ(i)
			paused += o.truth.EnergyJ(o.stamps[i].SweepTermination, o.stamps[i].Mark)
		}
		during.add(o.DuringGC.EnergyJ, o.DuringGC.EnergyCIJ, sum)
		pauses.add(o.Phases.SweepTermination.EnergyJ, o.Phases.SweepTermination.EnergyCIJ, paused)
	}
	long.wantCoverage(t, "cycles of 10 ms and more")
	resolved.wantCoverage(t, "resolved cycles")
	unresolved.wantCoverage(t, "unresolved cycles")
	withoutCPU.wantCoverage(t, "cycles without CPU use")
	runs.wantCoverage(t, "whole runs")
	during.wantCoverage(t, "sums of cycles")
	t.Logf("cycles of 10 to 12 ms: %v", &nearTen)
	t.Logf("sums of pauses: %v", &pauses)
	if worst := max(long.quantile(0.5), nearTen.quantile(0.5)); worst > 0.01 {
		t.Errorf("median error is %.2f%%, want at most 1%%", 100*worst)
	}
	if pauses.coverage() < 0.93 {
		t.Errorf("intervals of pauses cover %.1f%%, want at least 93%%", 100*pauses.coverage())
	}
}

func TestSlowShortCycles(t *testing.T) {
	t.Parallel()
	var means score
	for seed := range uint64(24) {
		// With its two pauses a cycle lasts 0.5 ms.
		spec := simtest.Spec{
			Seed: seed, Cycles: 2000, Mark: 380 * time.Microsecond,
			Gap: time.Duration(2+seed%5) * time.Millisecond, Jitter: 0.5,
			Threads: int(seed % 2), Workers: 2, NoSlices: seed%4 >= 2,
		}
		o := play(t, spec.Observe(), sim.Options{Seed: seed, Physics: forms[seed/4%2].physics})
		var got, want float64
		for i, c := range o.Cycles {
			if got, want = got+*c.EnergyJ, want+o.cycleJ(i); c.Resolved {
				t.Fatalf("a cycle of %g s is called resolved", c.DurationS)
			}
		}
		means.add(&got, o.DuringGC.EnergyCIJ, want)
	}
	if t.Logf("means of 2,000 cycles of 0.5 ms: %v", &means); means.quantile(1) > 0.02 {
		t.Errorf("a mean is %.2f%% off, want at most 2%%", 100*means.quantile(1))
	}
}

func TestSlowRealPrograms(t *testing.T) {
	for _, name := range []string{"saturated", "idle"} {
		for _, form := range forms {
			t.Run(name+"/"+form.name, func(t *testing.T) {
				t.Parallel()
				program := trace(t, name)
				var collector, cycles score
				for seed := range uint64(100) {
					o := play(t, program, sim.Options{Seed: seed, Physics: form.physics, HostCores: 2})
					if o.CollectorJ == nil {
						t.Fatalf("seed %d: the collector's energy is not known: %v", seed, o.Warnings)
					}
					collector.add(o.CollectorJ, o.CollectorCIJ, o.collectorJ())
					for i, c := range o.Cycles {
						cycles.add(c.EnergyJ, c.EnergyCIJ, o.cycleJ(i))
					}
				}
				cycles.wantCoverage(t, "cycles")
				if t.Logf("collector: %v", &collector); collector.quantile(0.95) > 0.05 {
					t.Errorf("95%% of seeds are within %.2f%%, want 5%%", 100*collector.quantile(0.95))
				}
			})
		}
	}
}

// Many of these runs are too short or too uniform to tell the collector from
// the application. What matters is that a figure that is given can be trusted.
func TestSlowCollectorIsRightOrUnknown(t *testing.T) {
	for _, o := range []sim.Options{
		{Board: "pi4", Others: true},
		{Board: "pi4,governor=ondemand"},
		{Board: "pi4", Policy: "cap:900MHz"},
		{Board: "db845c", Policy: "cap:50%"},
		{Board: "apq8074,governor=ondemand"},
	} {
		t.Run(o.Board+" "+o.Policy, func(t *testing.T) {
			t.Parallel()
			var told score
			const seeds = 100
			for o.Seed = range uint64(seeds) {
				spec := simtest.Random(o.Seed)
				spec.Others, o.Physics = 0.1, forms[o.Seed%2].physics
				out := play(t, spec.Observe(), o)
				if out.CollectorJ != nil {
					told.add(out.CollectorJ, out.CollectorCIJ, out.collectorJ())
				} else if len(out.Warnings) == 0 {
					t.Errorf("seed %d: the collector's energy is not known, and no warning says why", o.Seed)
				}
			}
			// Of a hundred 95% intervals, 90 or more cover 99 times in 100.
			if t.Logf("%v", &told); len(told.errors) < seeds/10 || told.coverage() < 0.9 {
				t.Errorf("want a figure in a tenth of runs or more, and 90%% of their intervals to cover")
			}
		})
	}
}
