// Package bench builds the Go benchmarks of a working tree and of a revision, and chooses the rounds in which they
// run. Call [Build], and give an experiment its binaries and the growth from [Growth].
//
// It changes nothing in the user's checkout. The revision is copied out of git into the cache, and the few lines
// that report each benchmark's timer reach the testing package through the go command's -overlay.
package bench

import (
	"cmp"
	"slices"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/plan"
)

const (
	// closeEnough is how closely, either way, the energy of a benchmark without a baseline is to be known.
	closeEnough = 0.05
	// roundsWithoutFigure ends the runs of a benchmark that gives no interval. Ten are enough for the largest family.
	roundsWithoutFigure = 15
)

// Growth runs each benchmark until it is decided, or for at most the given time in all.
func Growth(most time.Duration) *harness.ExperimentGrowth {
	return &harness.ExperimentGrowth{Time: most, Next: next}
}

// next runs the open benchmarks. If not all of them fit into the time, those with the fewest rounds go first.
func next(s harness.ExperimentSoFar) (round plan.Round, _ error) {
	sides, runs := len(s.Plan.CommonArms()), map[string]int{}
	for _, t := range s.Results.Trials {
		runs[t.Program]++
	}
	var open []int
	benchmarks := s.Results.Benchmarks
	for i, b := range benchmarks[:len(s.Plan.Programs)] {
		if isOpen(b, runs[b.Label]/sides) {
			open = append(open, i)
		}
	}
	slices.SortStableFunc(open, func(a, b int) int {
		return cmp.Compare(runs[benchmarks[a].Label], runs[benchmarks[b].Label])
	})
	for _, i := range open[:min(len(open), s.RunsLeft/sides)] {
		round.Arms = append(round.Arms, s.Plan.Arms[i*sides:(i+1)*sides]...)
	}
	return round, nil
}

func isOpen(b analysis.Benchmark, rounds int) bool {
	switch ci := b.EnergyPerOperationCIJ; {
	case b.Withheld != "", b.Verdict == analysis.NotCompared && ci == nil:
		return rounds < roundsWithoutFigure
	case b.Verdict == analysis.NotCompared:
		return (ci[1]-ci[0])/2 > closeEnough**b.EnergyPerOperationJ
	}
	return b.Verdict == analysis.Inconclusive
}
