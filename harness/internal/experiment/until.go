package experiment

import (
	"slices"

	"leadfoot/analysis"
	"leadfoot/internal/plan"
)

// roundsWithoutVerdict is how long an arm runs while its verdict is withheld. The first rounds give no interval, and
// one lost run is a large share of them.
const roundsWithoutVerdict = 10

// Until returns the growth of an experiment in which each arm runs until it has a verdict, or until its change of
// energy is known within the given fraction either way. mostRounds, unless zero, ends it sooner.
func Until(within float64, mostRounds int) *Growth {
	return &Growth{Goal: plan.Goal{Command: "ab", AnyTime: true, Until: within, MostRounds: mostRounds}, Next: openArms}
}

// openArms returns both arms of each comparison that is still open.
func openArms(s SoFar) (next plan.Round, _ error) {
	e, open := s.Results, map[string]bool{}
	check := func(a, other analysis.Arm, c *analysis.Comparison, budget *float64) {
		if c != nil && isOpen(c, s.Plan.Goal.Until, budget, min(roundsOf(s, a), roundsOf(s, other))) {
			open[a.Name], open[other.Name] = true, true
		}
	}
	named := func(name string) analysis.Arm {
		return e.Arms[max(slices.IndexFunc(e.Arms, func(a analysis.Arm) bool { return a.Name == name }), 0)]
	}
	for _, a := range e.Arms[1:] {
		check(a, named(a.ComparedWith), &a.Comparison, nil)
		check(a, e.Arms[0], a.Overall(), &e.Budget)
		switch capped := named(a.ControlOf); a.Control {
		case plan.ControlAlways:
			check(capped, a, capped.VersusAlways, nil)
		case plan.ControlRandom:
			check(capped, a, capped.VersusRandom, nil)
		}
	}
	for _, a := range s.Plan.Arms {
		if open[a.Name] {
			next.Arms = append(next.Arms, a)
		}
	}
	return next, nil
}

func roundsOf(s SoFar, a analysis.Arm) int {
	return (a.Runs + a.LeftOut) / max(len(s.Plan.Programs), 1)
}

// isOpen reports whether a comparison needs more rounds. With a budget, an arm that saves also needs them until its
// slowdown is on one side of that or is known closely, since the choice of the best arm rests on it.
func isOpen(c *analysis.Comparison, within float64, budget *float64, rounds int) bool {
	isVague := func(c *analysis.Change) bool { return (c.High-c.Low)/2 > within }
	switch t := c.TimeChange; {
	case c.Withheld != "":
		return rounds < roundsWithoutVerdict
	case c.Verdict == analysis.Inconclusive:
		return isVague(c.EnergyChange)
	case c.Verdict == analysis.Saves && budget != nil && t != nil:
		return t.Low <= *budget && *budget < t.High && isVague(t)
	}
	return false
}
