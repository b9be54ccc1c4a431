package accuracy

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/internal/plan"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

var modelSeeds = flag.Int("model-seeds", 2, "how many made-up programs each judge of the model runs")

// program returns one of many programs whose runs differ by a few percent.
func program(seed uint64) simtest.Spec {
	s := simtest.Random(seed)
	s.Cycles, s.Jitter = 12, 0.1
	scale := float64(2+seed%14) * float64(time.Millisecond) / float64(s.Mark)
	s.Mark, s.Gap = time.Duration(scale*float64(s.Mark)), time.Duration(scale*float64(s.Gap))
	if s.Duty > 0 { // Bursts are random, so only many of them make one run like the next.
		s.Duty, s.Burst = max(s.Duty, 0.5), s.Gap/40
	}
	return s
}

// experiment stores ten rounds of a program on a board, and returns the folder. The first policy is the baseline's.
func experiment(tb testing.TB, spec simtest.Spec, o sim.Options, policies ...string) string {
	tb.Helper()
	observe := func(_ plan.Trial, s simtest.Spec, _ *sim.Options) *simtest.Observation { return s.Observe() }
	return experimentWith(tb, spec, o, policies, 10, observe)
}

// An observer returns what one trial runs, and may change its board.
type observer func(plan.Trial, simtest.Spec, *sim.Options) *simtest.Observation

// experimentWith is like experiment, with runs that can differ.
func experimentWith(tb testing.TB, program simtest.Spec, shared sim.Options, policies []string,
	rounds int, observe observer) string {
	tb.Helper()
	p := plan.Plan{Format: plan.Format, Command: []string{"workload"}, Rounds: rounds, Seed: program.Seed}
	for _, policy := range policies {
		p.Arms = append(p.Arms, plan.Arm{Name: policy, Policy: policy})
	}
	p.Arms[0].Name = plan.Baseline
	text, err := json.Marshal(p)
	check(tb, err)
	dir := tb.TempDir()
	check(tb, os.WriteFile(filepath.Join(dir, plan.File), text, 0o600))
	for _, t := range p.Trials() {
		spec, o := program, shared
		// The number of arms keeps the runs of a model apart from those that it is held against.
		spec.Seed = rand.NewPCG(t.Seed, uint64(len(policies))).Uint64()
		o.Policy, o.Seed, o.Start, o.Idle = policies[t.Arm], spec.Seed, simtest.Start, 100*time.Millisecond
		observed := observe(t, spec, &o)
		board, err := sim.New(o)
		check(tb, err)
		var file bytes.Buffer
		w, err := recording.NewWriter(&file, recording.Header{
			Source: recording.Simulated, Board: board.Describe(), Meter: new(board.Meter()), Policy: o.Policy,
		})
		check(tb, err)
		board.Begin(w)
		check(tb, observed.Feed(board))
		check(tb, board.Close())
		w.Write(recording.Trial{Plan: p.ID(), Arm: p.Arms[t.Arm].Name, Round: t.Round})
		check(tb, w.Close())
		check(tb, os.WriteFile(filepath.Join(dir, p.Path(t)), file.Bytes(), 0o600))
	}
	return dir
}

// modelClocks are those that the command chooses, after the top one.
var modelClocks = map[string][]string{
	"pi4":     {"always:600MHz", "always:900MHz", "always:1200MHz"},
	"apq8074": {"always:300MHz", "always:883.2MHz", "always:1497.6MHz"},
}

func fitModel(tb testing.TB, spec simtest.Spec, o sim.Options) *analysis.Model {
	tb.Helper()
	m, err := analysis.AnalyzeModel(experiment(tb, spec, o, append([]string{"stock"}, modelClocks[o.Board]...)...))
	check(tb, err)
	return m
}

func TestModelRecoversAPlantedWait(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	const applicationWait = 0.063 // As in the profile.
	for _, planted := range []float64{0.1, 0.6} {
		t.Run(fmt.Sprint(planted), func(t *testing.T) {
			t.Parallel()
			var covered, coveredApplication int
			var worst, width float64
			for seed := range uint64(*modelSeeds) {
				m := fitModel(t, program(seed), sim.Options{Board: "pi4", CollectorWait: &planted})
				c, a := m.CollectorWait, m.ApplicationWait
				worst, width = max(worst, math.Abs(c.Estimate-planted)), width+c.High-c.Low
				if c.Low <= planted && planted <= c.High {
					covered++
				}
				if a.Low <= applicationWait && applicationWait <= a.High {
					coveredApplication++
				}
			}
			width /= float64(*modelSeeds)
			t.Logf("of %d seeds, %d cover the collector's share and %d the application's; "+
				"the worst error is %.1f points, and the mean interval is %.1f wide",
				*modelSeeds, covered, coveredApplication, 100*worst, 100*width)
			if worst > 0.05 || width > 0.1 || 10*min(covered, coveredApplication) < 9**modelSeeds {
				t.Error("want errors within 5 points, intervals within 10, and 9 in 10 of them to cover the truth")
			}
		})
	}
}

// The model never ran at these caps, nor under any cap. Power saturates with busy cores and leaks with heat.
func TestModelPredictsAHeldOutCap(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for board, caps := range map[string][]int{"pi4": {700_000, 1_100_000}, "apq8074": {652_800, 1_190_400}} {
		t.Run(board, func(t *testing.T) {
			t.Parallel()
			var inside, all int
			var width, miss float64
			for seed := range uint64(*modelSeeds) {
				o := sim.Options{Board: board, Physics: sim.Saturating, CollectorWait: new(0.1 + 0.2*float64(seed%4))}
				m, spec := fitModel(t, program(seed), o), program(seed)
				spec.Jitter = 0 // The intervals are for the true change, which ab gives when it has little noise.
				ab, err := analysis.AnalyzeExperiment(experiment(t, spec, o,
					"stock", fmt.Sprintf("cap:%dkHz", caps[0]), fmt.Sprintf("cap:%dkHz", caps[1])))
				check(t, err)
				for _, c := range m.Caps {
					i := slices.Index(caps, c.KHz)
					if i < 0 {
						continue
					}
					energy, seconds := ab.Arms[i+1].EnergyChange, ab.Arms[i+1].TimeChange
					all, width = all+1, width+c.EnergyChange.High-c.EnergyChange.Low
					miss += math.Abs(c.EnergyChange.Estimate - energy.Estimate)
					if holds(c.EnergyChange, energy.Estimate) && holds(c.TimeChange, seconds.Estimate) {
						inside++
					} else {
						t.Logf("seed %d, %d kHz: predicted %v and %v, but ab found %v and %v",
							seed, c.KHz, &c.EnergyChange, &c.TimeChange, energy, seconds)
					}
				}
			}
			width, miss = width/float64(all), miss/float64(all)
			t.Logf("%d of %d results are within both intervals; energy is off by %.2f points on average, "+
				"and its mean interval is %.1f wide", inside, all, 100*miss, 100*width)
			if all != 2**modelSeeds || 10*inside < 9*all || miss > 0.01 || width > 0.1 {
				t.Error("want 9 in 10 within, an error within 1 point, and intervals within 10")
			}
		})
	}
}

func TestModelUsesOnlyRunsThatCanBeCompared(t *testing.T) {
	t.Parallel()
	fit := func(observe observer) (*analysis.Model, error) {
		spec := simtest.Spec{Cycles: 10, Threads: 1, Mark: 5 * time.Millisecond, Gap: 5 * time.Millisecond}
		policies := []string{"stock", "always:600MHz"}
		return analysis.AnalyzeModel(experimentWith(t, spec, sim.Options{Board: "pi4"}, policies, 4, observe))
	}
	_, err := fit(func(trial plan.Trial, spec simtest.Spec, _ *sim.Options) *simtest.Observation {
		spec.Cycles -= 6 * trial.Arm
		return spec.Observe()
	})
	if err == nil || !strings.Contains(err.Error(), "did less work") {
		t.Errorf("a program that stops after a set time gives %v", err)
	}
	m, err := fit(func(trial plan.Trial, spec simtest.Spec, o *sim.Options) *simtest.Observation {
		if trial.Round == 2 && trial.Arm == 1 {
			o.Policy = "cap:600MHz"
		}
		return spec.Observe()
	})
	check(t, err)
	if m.Rounds != 3 || !warning.Has(m.Warnings, warning.RunsLeftOut) {
		t.Errorf("a run that did not stay at its clock leaves %d rounds, and %v", m.Rounds, m.Warnings)
	}
}

// Where perf is forbidden, the CPU time is known less well, and the intervals must say so.
func TestModelWithoutSlices(t *testing.T) {
	t.Parallel()
	spec := simtest.Spec{Cycles: 6, Threads: 2, Mark: 10 * time.Millisecond, Gap: 10 * time.Millisecond, NoSlices: true}
	m := fitModel(t, spec, sim.Options{Board: "pi4", CollectorWait: new(0.6)})
	c := m.CollectorWait
	if math.Abs(c.Estimate-0.6) > 0.05 || c.High-c.Low < 0.1 || !warning.Has(m.Warnings, warning.WaitUncertain) {
		t.Errorf("the collector waits for %+v, with %v", c, m.Warnings)
	}
}

// This program's threads sleep more during cycles, which looks like waiting for a core.
func TestModelOfAProgramThatYieldsToTheCollector(t *testing.T) {
	t.Parallel()
	spec := simtest.Spec{Cycles: 6, Threads: 4, Workers: 2, Duty: 0.5, Mark: 5 * time.Millisecond}
	spec.Gap, spec.Burst = spec.Mark, spec.Mark/20
	m := fitModel(t, spec, sim.Options{Board: "pi4", CollectorWait: new(0.6)})
	if c := m.CollectorWait; c.Low < 0.55 || c.High > 0.65 || len(m.Warnings) > 0 {
		t.Errorf("the collector waits for %+v, with %v", c, m.Warnings)
	}
}

func TestModelOfACrowdedRunCoversTheTruth(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	t.Parallel()
	crowded := trace(t, "crowded")
	o := sim.Options{Board: "pi4", CollectorWait: new(0.6)}
	m, err := analysis.AnalyzeModel(experimentWith(t, simtest.Spec{}, o, []string{"stock", "always:600MHz"}, 3,
		func(plan.Trial, simtest.Spec, *sim.Options) *simtest.Observation { return crowded }))
	check(t, err)
	if c := m.CollectorWait; c.Low > 0.6 || c.High < 0.6 || !warning.Has(m.Warnings, warning.WaitUncertain) {
		t.Errorf("the collector waits for %+v, with %v", c, m.Warnings)
	}
}

func holds(c analysis.Change, x float64) bool { return c.Low <= x && x <= c.High }

func TestAFittedBoardPlaysItsProgramAsTheOriginalDoes(t *testing.T) {
	t.Parallel()
	spec := simtest.Spec{Cycles: 8, Threads: 2, Mark: 15 * time.Millisecond, Gap: 20 * time.Millisecond}
	original := sim.Options{Board: "apq8074", Physics: sim.Saturating, CollectorWait: new(0.6)}
	m := fitModel(t, spec, original)
	if m.BestCapKHz == nil {
		t.Errorf("no cap pays, although the board draws little when idle and its collector waits: %+v", m.Caps)
	}
	var text bytes.Buffer
	check(t, m.WriteBoard(&text))
	path := filepath.Join(t.TempDir(), "board.toml")
	check(t, os.WriteFile(path, text.Bytes(), 0o600))
	for _, policy := range []string{"stock", "cap:960MHz", "always:1190.4MHz"} {
		original.Policy = policy
		want := play(t, spec.Observe(), original)
		got := play(t, spec.Observe(), sim.Options{Board: path, Policy: policy})
		joules := got.truth.EnergyJ(got.start, got.end) / want.truth.EnergyJ(want.start, want.end)
		if seconds := got.DurationS / want.DurationS; math.Abs(joules-1) > 0.03 || math.Abs(seconds-1) > 0.01 {
			t.Errorf("under %s it takes %.3f of the energy and %.3f of the time:\n%s", policy, joules, seconds, &text)
		}
	}
}
