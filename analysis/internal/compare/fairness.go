package compare

import (
	"fmt"
	"math"
	"slices"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// sameLimitedTime is how far the random control's time under the cap may be
// from the capped arm's, as a share of the latter.
const sameLimitedTime = 0.2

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
