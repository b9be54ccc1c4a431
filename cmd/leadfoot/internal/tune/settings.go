package tune

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// A runtime lists all the settings of one language's collector that may be proposed for a program. The first is the
// program as it is. The search tries few of them, so a list of some hundreds is fine.
type runtime func(program) []setting

// runtimes has each by the name that reports give it.
var runtimes = map[string]runtime{"go": goSettings, "hotspot": hotspotSettings}

// A program is what the baseline's first run showed. So it is the same in every round, and so are the settings.
type program struct {
	// inForce has the runtime's settings by their variables.
	inForce map[string]string
	// versions are those of Go in the runs.
	versions []string
	// The heap's sizes are the largest of the run, and zero if it had no cycle.
	liveBytes, goalBytes, peakBytes float64
	// mostBytes is the memory that a setting may use.
	mostBytes float64
	// isLimited is set if the user gave that.
	isLimited bool
}

// A setting is one way to run the program, with what is expected of it.
type setting struct {
	arm plan.Arm
	// place says which settings are alike, as in [stats.Point].
	place []float64
	// collection and memory are the expected work of the collector and peak memory, over the baseline's.
	collection, memory float64
	// gcSlowness and slowness are the logarithm of how far a policy lowers the clock: during cycles, and always.
	gcSlowness, slowness float64
	// mostLiveBytes, unless zero, is the largest live heap with which the setting is safe.
	mostLiveBytes float64
}

// settingsOf crosses the runtime's settings with the board's policies.
func settingsOf(s harness.ExperimentSoFar, first *analysis.Trial) (all []setting) {
	own := []setting{{collection: 1, memory: 1}}
	if list := runtimes[s.Results.Tuning.Runtime]; list != nil {
		own = list(programOf(s.Results, first))
	}
	if s.Plan.Live != nil { // GOMAXPROCS cannot be written into a process, and few services have a control for it.
		own = slices.DeleteFunc(own, func(o setting) bool { return o.arm.Env["GOMAXPROCS"] != "" })
	}
	for _, p := range policiesOf(s, first) {
		for _, o := range own {
			o.arm.Policy, o.place = p.arm.Policy, slices.Concat(o.place, p.place)
			// A cap does little if there are few cycles.
			o.place[len(o.place)-len(p.place)] *= min(o.collection, 1)
			o.gcSlowness, o.slowness = p.gcSlowness, p.slowness
			o.arm.Name = strings.TrimSpace(strings.Join(o.arm.Environ(), " ") + " " + o.arm.Policy)
			all = append(all, o)
		}
	}
	all[0].arm = plan.Arm{Name: plan.Baseline}
	return all
}

// Without a limit on memory, a setting may use twice as much as the baseline, or this much more.
const freeBytes = 64 << 20

func programOf(e *analysis.Experiment, first *analysis.Trial) program {
	p := program{inForce: e.Tuning.Settings, versions: e.Method.Go, liveBytes: orZero(first.LiveHeapBytes),
		goalBytes: orZero(first.HeapGoalBytes), peakBytes: orZero(first.PeakMemoryBytes)}
	p.peakBytes = max(p.peakBytes, 1)
	p.mostBytes = p.peakBytes + max(p.peakBytes, freeBytes)
	for _, l := range e.Tuning.Limits {
		if l.Name == plan.MemoryLimit {
			p.mostBytes, p.isLimited = l.Value, true
		}
	}
	return p
}

func orZero(x *float64) float64 {
	if x == nil {
		return 0
	}
	return *x
}

// policiesOf returns no policy, and then a few clocks for during cycles and for all the time. A simulated board
// cannot show what a policy does to a service or to a printed figure, since the program ran at full speed.
func policiesOf(s harness.ExperimentSoFar, first *analysis.Trial) []setting {
	policies := []setting{{place: []float64{0, 0}}}
	steps := plan.FastestDomain(s.Board).StepsKHz
	isBlind := s.Results.Source == recording.Simulated && (isService(s.Plan) || len(s.Plan.Figures) > 0)
	if len(steps) < 2 || isBlind || lacksRoot(s) {
		return policies
	}
	const mostClocks = 4
	top, clocks := steps[len(steps)-1], min(len(steps)-1, mostClocks)
	for i := range clocks {
		kHz := steps[i*(len(steps)-1)/clocks]
		slowness, clock := math.Log(float64(top)/float64(kHz)), fmt.Sprintf("%gMHz", float64(kHz)/1000)
		policies = append(policies,
			setting{arm: plan.Arm{Policy: "always:" + clock}, place: []float64{0, 3 * slowness}, slowness: slowness})
		if orZero(first.CycleCount) > 0 && !hasObserver(s.Plan, "events=gctrace") { // A cap needs an exact source.
			policies = append(policies,
				setting{arm: plan.Arm{Policy: "cap:" + clock}, place: []float64{2 * slowness, 0}, gcSlowness: slowness})
		}
	}
	return policies
}

// isService reports whether a run is a stretch of a program that goes on, and not the whole of a job.
func isService(p *plan.Plan) bool { return p.Load != "" || p.Live != nil }

// lacksRoot reports whether the board has policies that these runs have no right to set.
func lacksRoot(s harness.ExperimentSoFar) bool {
	isReal := s.Results.Source != recording.Simulated
	return isReal && len(s.Board.Domains) > 0 && !hasObserver(s.Plan, "root=true")
}

func hasObserver(p *plan.Plan, setting string) bool {
	return slices.Contains(strings.Fields(p.Setup["observers"]), setting)
}
