// Package tune chooses the rounds of a tuning. Give an experiment that has no arms the growth from [Growth].
//
// It runs the baseline, searches for the setting that uses least energy within the limits, and then runs that beside
// the baseline for the rest of the time. The package analysis makes the choice from those last rounds. What belongs
// to one language is behind the type runtime.
package tune

import (
	"fmt"
	"strings"
	"time"

	"leadfoot/harness"
	"leadfoot/internal/plan"
)

const (
	// searchShare is the part of the runs that the search may use. The rest confirm its result.
	searchShare = 0.55
	// The search makes at least leastSearchRuns even if it expects nothing from them, unless time is short.
	leastSearchRuns, mostSearchRuns = 12, 80
	mostConfirmRounds               = 30
	// leastRuns allows for the baseline, three other settings, and the fewest rounds that confirm anything.
	leastRuns = 4 + 2*plan.MinRounds
)

// Growth returns the growth of a tuning that keeps to the limits, and takes at most the given time.
func Growth(limits []plan.Limit, most time.Duration) *harness.ExperimentGrowth {
	return &harness.ExperimentGrowth{Goal: plan.Goal{Command: plan.TuneCommand, Limits: limits}, Time: most, Next: next}
}

func next(s harness.ExperimentSoFar) (round plan.Round, err error) {
	e, stage := s.Results, s.Plan.StageOf(s.Plan.Rounds)
	made := len(e.Trials)
	switch {
	case e.Tuning.Problem != "":
		return round, nil
	case e.Arms[0].Runs == 0:
		return plan.Round{Arms: s.Plan.Arms[:1], Purpose: plan.Search}, nil
	case stage.Purpose == plan.Confirm:
		return keepConfirming(s, stage), nil
	case len(e.Arms) == 1 && made+s.RunsLeft < leastRuns:
		each := s.RunTime.Round(time.Millisecond)
		return round, fmt.Errorf("--time %s is too short for runs that take %v each; "+
			"give at least %v, and %v for a good search",
			s.Plan.Time, each, roundUp((leastRuns+2)*each), roundUp(40*each))
	}
	search := newSearch(s)
	if mayUse := min(int(searchShare*float64(made+s.RunsLeft)), mostSearchRuns); made < mayUse {
		round = plan.Round{Arms: search.next(made < leastSearchRuns), Purpose: plan.Search}
		round.Arms = round.Arms[:max(min(len(round.Arms), s.RunsLeft-2*plan.MinRounds), 0)]
	}
	if len(round.Arms) == 0 {
		round = search.confirmation()
	}
	if len(e.Arms) == 1 {
		round.Note = firstNote(s)
	}
	return round, nil
}

// firstNote says what the user should know before the search begins.
func firstNote(s harness.ExperimentSoFar) string {
	var sentences []string
	if broken := s.Results.Tuning.BrokenByBaseline(); broken != nil {
		sentences = append(sentences, broken.BaselineSentence(), "The search looks for a setting that keeps to it.")
	}
	if lacksRoot(s) {
		sentences = append(sentences, "No frequency policy is tried, because that needs sudo.")
	}
	return strings.Join(sentences, " ")
}

func roundUp(d time.Duration) time.Duration { return d.Truncate(time.Second) + time.Second }

// keepConfirming never looks at the candidate's energy. So the number of its rounds does not depend on that, and an
// ordinary interval holds. A candidate that has failed or broken a limit makes way for the next best.
func keepConfirming(s harness.ExperimentSoFar, stage plan.Stage) plan.Round {
	t := s.Results.Tuning
	switch {
	case t.Rejected != "" && s.RunsLeft >= 2*plan.MinRounds && len(rejected(s.Plan)) < mostCandidates:
		round := newSearch(s).confirmation()
		round.Note = fmt.Sprintf("%s is dropped: %s.", t.Candidate, t.Rejected)
		return round
	case t.Rejected != "" && t.Rounds >= plan.MinRounds:
		return plan.Round{}
	case t.Rounds >= plan.MinRounds && (s.RunsLeft < 2 || t.Rounds >= mostConfirmRounds):
		return plan.Round{}
	}
	candidate := s.Plan.Arms[stage.Arms[len(stage.Arms)-1]]
	return plan.Round{Arms: []plan.Arm{s.Plan.Arms[0], candidate}, Purpose: plan.Confirm}
}

// mostCandidates ends a tuning in which one candidate after another is rejected.
const mostCandidates = 4

// rejected names the arms that have had their chance to be confirmed.
func rejected(p *plan.Plan) map[string]bool {
	names := map[string]bool{}
	for round := 1; round <= p.Rounds; round++ {
		if stage := p.StageOf(round); stage.Purpose == plan.Confirm {
			names[p.Arms[stage.Arms[len(stage.Arms)-1]].Name] = true
		}
	}
	return names
}
