package compare

import (
	"fmt"
	"math"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/stats"
	"leadfoot/recording"
)

// sameLimitedTime is how far the random control's time under the cap may be
// from the capped arm's, as a share of the latter.
const sameLimitedTime = 0.2

// leastReadings is how many of the meter's readings a run must span. With fewer, its energy is largely that of the idle
// board around it.
const leastReadings = 4

// trialFacts say whether a run is like the others. They are zero for a run that
// was not made.
type trialFacts struct {
	recording.Trial
	made     bool
	counts   bool
	limited  float64
	settings map[string]string
	// build is the digest of the executable that was observed.
	build string
	// builds is as in [processFacts].
	builds map[string]string
	// slowMeterS is the time between the meter's readings if the run was too short for it, and otherwise zero.
	slowMeterS float64
}

func slowMeterS(r *result.Run) float64 {
	if r.Meter == nil || r.Meter.SamplePeriodS == nil || r.DurationS >= leastReadings**r.Meter.SamplePeriodS {
		return 0
	}
	return *r.Meter.SamplePeriodS
}

// whyTooShort says so if most of an arm's runs were too short for the meter.
func (e *builder) whyTooShort(arm int) string {
	var periods []float64
	for _, run := range e.facts[arm] {
		if run.counts {
			periods = append(periods, run.slowMeterS)
		}
	}
	period := stats.Quantile(periods, 0.5)
	if period == 0 {
		return ""
	}
	work := "each run"
	if e.plan.Bench != nil {
		work = "--benchtime"
	}
	return fmt.Sprintf("the meter reads only every %s, so %s must last well over %s",
		figure.Seconds(period), work, figure.Seconds(leastReadings*period))
}

// whyUnfair says why the runs that count do not stand for the two arms, and is
// empty if they do.
func (e *builder) whyUnfair(base, arm int) string {
	for _, i := range []int{arm, base} {
		if reason, _ := e.whyIgnored(i); reason != "" {
			return reason
		}
		if builds := mostBuilds(e.facts[i]); builds > 1 {
			return fmt.Sprintf("the runs of %s are of %d different builds of the program", e.Arms[i].Name, builds)
		}
	}
	var failed, timedOut int64
	for round, b := range e.facts[base] {
		switch a := e.facts[arm][round]; {
		case e.plan.Goal != nil && (!a.made || !b.made): // One of them had no trial in this round.
		case a.Failure != "" && b.Failure == "":
			failed++
		case b.TimedOut && a.Failure == "":
			timedOut++
		}
	}
	switch name, baseName := e.Arms[arm].Name, e.Arms[base].Name; {
	case failed > 0:
		return fmt.Sprintf("%s failed or timed out in %s in which %s did not", name, figure.Count(failed, "round"),
			baseName)
	case timedOut > 0:
		return fmt.Sprintf("%s timed out in %s in which %s did not", baseName, figure.Count(timedOut, "round"), name)
	case e.mixedWork:
		return "the runs did different mixes of benchmarks"
	// If only one is too short, it has nearly enough readings, or else it differs by more than they can mislead.
	case e.whyTooShort(base) != "":
		return e.whyTooShort(arm)
	}
	return ""
}

// whyUnmatched says so if the random control was not capped for about as long
// as its arm. Their difference is then not one of timing alone. It goes by
// shares of each run, so that a slow run is no mismatch.
func (e *builder) whyUnmatched(control, capped int) string {
	var ofControl, ofCapped, rounds float64
	for round, c := range e.facts[control] {
		if a := e.facts[capped][round]; a.counts && c.counts {
			ofControl, ofCapped, rounds = ofControl+c.limited, ofCapped+a.limited, rounds+1
		}
	}
	if math.Abs(ofControl-ofCapped) <= sameLimitedTime*ofCapped {
		return ""
	}
	return fmt.Sprintf("the control was capped for %s of its time and the arm for %s, so more than the timing differs",
		figure.Percent(ofControl/rounds), figure.Percent(ofCapped/rounds))
}

// dropMixedCounts forgets counts of operations that are sums over several
// benchmarks in changing numbers, since one's iteration is not another's.
func (e *builder) dropMixedCounts() {
	runs := slices.DeleteFunc(slices.Concat(e.facts...), func(run trialFacts) bool { return !run.counts })
	e.mixedWork = slices.ContainsFunc(runs, func(run trialFacts) bool {
		return !slices.Equal(run.Iterations, runs[0].Iterations)
	})
	if !e.mixedWork {
		return
	}
	all := slices.Concat(e.grid...)
	for i := range e.Trials {
		all = append(all, &e.Trials[i].TrialFigures)
	}
	for _, run := range all {
		if run != nil {
			run.Operations, run.EnergyPerOperationJ = nil, nil
		}
	}
}
