package tune

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/analysistest"
	"leadfoot/harness"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/quantity"
	"leadfoot/recording"
)

// A synthetic program has costs that the search knows nothing of. Its live heap varies, and a cycle costs more in a
// smaller heap. A heap that outgrows the cache slows the application, and page faults cost time. Its runtime and its
// code take unknown memory, and it is killed if it takes far too much. Processors and clocks trade time for power.
// The estimate of its cost of GC is off by up to a half, and its runs have skewed noise, outliers and drift.
type synthetic struct {
	isService, isLive, hasCPUFreq         bool
	liveMiB, lowestLive                   float64
	runtimeShare, stacksMiB, codeMiB      float64
	gcShare, gcBend, gcMisjudged          float64
	cacheMiB, cacheCost, faultCost        float64
	parallel, spinning, waiting, gcWaits  float64
	idleW, utilisation, noise             float64
	memoryLimitMiB, latencyLimit, killMiB float64
	// firstStall adds so many times its latency to the first run.
	firstStall float64
}

type outcome struct{ joules, seconds, memoryMiB, latency, cycles, goalMiB, gcShare float64 }

const topMHz = 1800

// truth is a run without noise.
func (p synthetic) truth(a plan.Arm) (o outcome) {
	number := func(text, unit string, otherwise float64) float64 {
		if x, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64); err == nil {
			return x
		}
		return otherwise
	}
	percent, procs := number(a.Env["GOGC"], "", 100), number(a.Env["GOMAXPROCS"], "", 4)
	if a.Env["GOGC"] == "off" {
		percent = 1e5
	}
	limit, work, meanGoal := number(a.Env["GOMEMLIMIT"], "MiB", math.Inf(1)), 0.0, 0.0
	for _, live := range []float64{p.liveMiB * p.lowestLive, p.liveMiB * (1 + p.lowestLive) / 2, p.liveMiB} {
		goal := min(max(live*(1+percent/100), 4*percent/100), (limit-p.stacksMiB)/(1+p.runtimeShare))
		o.goalMiB = max(goal, 1.02*live)
		room := (o.goalMiB - live) / live
		work, meanGoal, o.cycles = work+math.Pow(room, -p.gcBend)/3, meanGoal+o.goalMiB/3, o.cycles+20/room
	}
	o.memoryMiB = o.goalMiB*(1+p.runtimeShare) + p.stacksMiB + p.codeMiB
	gc := p.gcShare * work
	app := (1 - p.gcShare) * (1 + p.cacheCost/(1+math.Pow(p.cacheMiB/meanGoal, 4)) + p.faultCost*meanGoal/p.liveMiB)

	kind, clock, _ := strings.Cut(a.Policy, ":")
	gcClock, appClock := number(clock, "MHz", topMHz)/topMHz, 1.0
	if kind == "always" {
		appClock = gcClock
	}
	gc, app = gc*(p.gcWaits+(1-p.gcWaits)/gcClock), app*(p.waiting+(1-p.waiting)/appClock)
	watts := func(clock float64) float64 { return 1.5 * clock * (0.45 + 0.55*clock*clock) }
	busy := (gc*watts(gcClock) + app*watts(appClock)) * (1 + p.spinning*(procs-1))
	o.seconds = app*(1-p.parallel+p.parallel/procs) + gc/math.Sqrt(procs)
	if p.isService {
		load := min(p.utilisation*o.seconds/(1-0.75*p.parallel), 0.999)
		o.latency, o.seconds = 0.01*o.seconds/(1-load), 1
	}
	o.joules = busy + p.idleW*o.seconds
	o.gcShare = gc / (gc + app) * busy / o.joules
	return o
}

func (p synthetic) limits() []plan.Limit {
	limits := []plan.Limit{{Name: plan.MemoryLimit,
		Quantity: quantity.Quantity{Value: p.memoryLimitMiB * mib, Unit: quantity.Bytes}}}
	if p.isService {
		most := quantity.Quantity{Value: p.latencyLimit, Unit: quantity.Seconds}
		limits = append(limits, plan.Limit{Name: "p99", Quantity: most})
	}
	return limits
}

const latencyNoise, memoryNoise, budget = 0.08, 0.004, 0.05

var steps = []int{600_000, 900_000, 1_200_000, 1_500_000, topMHz * 1000}

// tune runs a tuning that has time for so many runs.
func (p synthetic) tune(t *testing.T, seed uint64, runs int) (*analysis.Experiment, *plan.Plan) {
	t.Helper()
	g := Growth(p.limits(), time.Hour)
	planned := &plan.Plan{Format: plan.Format, Command: []string{"app"}, Rounds: 1, Seed: seed, Goal: &g.Goal,
		Arms: []plan.Arm{{Name: plan.Baseline}}, Budget: budget, Setup: map[string]string{"observers": "root=true"}}
	var board recording.Board
	if p.hasCPUFreq {
		board.Domains = []recording.Domain{{StepsKHz: steps}}
	}
	if p.isService {
		planned.Load, planned.Figures = "load", []plan.Figure{{Name: "p99"}}
	}
	if p.isLive {
		planned.Live = &plan.Live{BlockS: 1}
	}
	r, drift := rand.New(rand.NewPCG(seed, 2)), 0.0
	run := func(trial plan.Trial) (t analysis.Trial) {
		o := p.truth(planned.Arms[trial.Arm])
		if o.memoryMiB > p.killMiB {
			return analysis.Trial{LeftOutReason: "it was killed"}
		}
		drift += 0.003 * r.NormFloat64()
		luck := 1 + drift + p.noise*(0.7*r.NormFloat64()+0.7*(r.ExpFloat64()-1))
		if r.Float64() < 0.02 {
			luck += 5 * p.noise
		}
		if trial.Round == 1 {
			o.latency *= 1 + p.firstStall
		}
		if t.EnergyJ, t.TimeS = new(o.joules*luck), new(o.seconds*luck); p.isService {
			t.TimeS = &o.seconds
			t.LoadFigures = map[string]float64{"p99": o.latency * math.Exp(latencyNoise*r.NormFloat64())}
		}
		t.PeakMemoryBytes = new(o.memoryMiB * mib * (1 + memoryNoise*r.NormFloat64()))
		t.LiveHeapBytes, t.HeapGoalBytes, t.CycleCount = new(p.liveMiB*mib), new(o.goalMiB*mib), &o.cycles
		t.GCCost = &analysis.GCCost{EnergyJ: o.gcShare * o.joules * p.gcMisjudged}
		return t
	}
	e, err := analysistest.Grow(planned, run, func(e *analysis.Experiment) (plan.Round, error) {
		e.Tuning.Runtime, e.Source = "go", recording.Measured
		e.Tuning.Settings = map[string]string{"GOGC": "100", "GOMEMLIMIT": "off", "GOMAXPROCS": "4"}
		return g.Next(harness.ExperimentSoFar{Plan: planned, Results: e, Board: board, RunsLeft: runs - len(e.Trials)})
	})
	if err != nil {
		t.Fatal(err)
	}
	return e, planned
}

// checkSafety holds every setting that was tried to the rules for those that are proposed.
func checkSafety(t *testing.T, p synthetic, planned *plan.Plan) {
	t.Helper()
	for _, a := range planned.Arms {
		limit, err := quantity.Parse(a.Env["GOMEMLIMIT"])
		isSafe := err == nil && 1.3*p.liveMiB*mib <= limit.Value && limit.Value <= p.memoryLimitMiB*mib
		if a.Env["GOGC"] != "" && !isSafe {
			t.Errorf("%s was tried with %.0f MiB live, and a limit of %.0f", a.Name, p.liveMiB, p.memoryLimitMiB)
		}
	}
}
