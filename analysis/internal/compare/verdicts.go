package compare

import (
	"errors"
	"fmt"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
	"leadfoot/internal/stats"
)

const (
	// mostLostPairs is the share of rounds that a comparison may lose. Beyond
	// it, what remains may be the lucky runs of an arm that overheats or fails.
	mostLostPairs = 0.25
	// sameWork is how far counts of operations may differ and be the same load.
	sameWork = 0.01
)

// A trialGrid holds each arm's runs by round, and nil for those that do not
// count.
type trialGrid [][]*result.TrialFigures

// A pairMeasure gives the quantity to compare for a run, which can depend on
// the run that it is paired with. Nil is not known.
type pairMeasure func(run, other *result.TrialFigures) *float64

// pairs returns the rounds' ratios of arm to base, and in how many rounds both
// runs count.
func (g trialGrid) pairs(base, arm int, quantity pairMeasure) (s stats.Ratios, both int) {
	for round, b := range g[base] {
		if a := g[arm][round]; a != nil && b != nil {
			both++
			if x, y := quantity(b, a), quantity(a, b); x != nil && y != nil {
				s.Add(*x, *y)
			}
		}
	}
	return s, both
}

func changeOf(s stats.Ratios, family int) *result.Change {
	if len(s) < plan.MinRounds {
		return nil
	}
	var c result.Change
	c.Estimate, c.Low, c.High = s.Change(family)
	return &c
}

func verdictOf(c *result.Change, withheld string) result.Verdict {
	switch {
	case withheld != "":
	case c.High < 0:
		return result.Saves
	case c.Low > 0:
		return result.Costs
	}
	return result.Inconclusive
}

// basisOf goes by the counts of operations and never by energy.
func basisOf(p *plan.Plan, g trialGrid) result.Basis {
	var counts []float64
	for _, run := range slices.Concat(g...) {
		if run != nil && run.Operations != nil {
			counts = append(counts, *run.Operations)
		}
	}
	switch {
	case len(counts) > 0 && slices.Max(counts) > (1+sameWork)*slices.Min(counts):
		return result.PerOperation
	case p.Load != "":
		return result.OverEqualWindow
	}
	return result.ToFinish
}

func (e *builder) energyMeasure(run, other *result.TrialFigures) *float64 {
	switch e.Basis {
	case result.PerOperation:
		return run.EnergyPerOperationJ
	case result.OverEqualWindow:
		return e.padded(run, other)
	}
	return run.EnergyJ
}

func (e *builder) timeMeasure(run, _ *result.TrialFigures) *float64 {
	if e.Basis == result.PerOperation {
		return result.Quotient(run.TimeS, run.Operations)
	}
	return run.TimeS
}

func (e *builder) energyDelayMeasure(run, _ *result.TrialFigures) *float64 {
	if e.Basis == result.PerOperation {
		return result.Quotient(result.Quotient(run.EnergyDelayJS, run.Operations), run.Operations)
	}
	return run.EnergyDelayJS
}

func (e *builder) padded(run, other *result.TrialFigures) *float64 {
	if e.IdlePowerW == nil || run.EnergyJ == nil {
		return nil
	}
	return new(*run.EnergyJ + *e.IdlePowerW*max(*other.TimeS-*run.TimeS, 0))
}

// compare sets arm against base, as one of a family of comparisons.
func (e *builder) compare(g trialGrid, base, arm, family int) result.Comparison {
	energy, both := g.pairs(base, arm, e.energyMeasure)
	times, _ := g.pairs(base, arm, e.timeMeasure)
	c := result.Comparison{EnergyChange: changeOf(energy, family), TimeChange: changeOf(times, family), Pairs: both}
	switch {
	case !e.Complete:
		c.Withheld = "the experiment is not finished"
	case both > 0 && len(energy) == 0:
		c.Withheld = "energy is not known"
	case c.EnergyChange == nil || float64(e.Rounds-len(energy)) > mostLostPairs*float64(e.Rounds):
		c.Withheld = fmt.Sprintf("only %d of %d rounds count", len(energy), e.Rounds)
	default:
		c.Withheld = e.whyUnfair(base, arm)
	}
	c.Verdict = verdictOf(c.EnergyChange, c.Withheld)
	return c
}

// judge fills in all that compares arms.
func (e *builder) judge() {
	p, g, replays := e.plan, e.grid, e.replays
	e.Basis = basisOf(p, g)
	family := len(e.Arms) - 1
	for i := 1; i < len(e.Arms); i++ {
		a := &e.Arms[i]
		a.Comparison = e.compare(g, 0, i, family)
		product, _ := g.pairs(0, i, e.energyDelayMeasure)
		each, _ := g.pairs(0, i, func(run, _ *result.TrialFigures) *float64 { return run.EnergyPerOperationJ })
		a.EnergyDelayChange, a.EnergyPerOperationChange = changeOf(product, family), changeOf(each, family)
		energy, _ := g.pairs(0, i, e.energyMeasure)
		if e.whyUnfair(0, i) == "" { // More rounds do not help an unfair comparison.
			a.Sensitivity = sensitivityOf(energy, family)
		}
		if e.Basis != result.PerOperation {
			a.EqualWindow = e.equalWindow(g, i, family)
		}
		if a.PolicyName != "" && a.Withheld == "" && len(replays) > 0 {
			a.Prediction = &result.Prediction{Holds: true}
			for end, replay := range replays {
				c := e.compare(replay, 0, i, family)
				a.Prediction.Ends = append(a.Prediction.Ends,
					result.PredictionEnd{CollectorWait: p.Waits[end], Comparison: c})
				a.Prediction.Holds = a.Prediction.Holds && c.Withheld == "" && c.Verdict == a.Verdict
			}
		}
	}
	e.compareWithControls(g)
	e.markFrontier()
	e.chooseBest()
}

func sensitivityOf(energy stats.Ratios, family int) *result.Sensitivity {
	if len(energy) < plan.MinRounds {
		return nil
	}
	s := &result.Sensitivity{DetectableSaving: energy.Detectable(len(energy), family)}
	s.SmallerSaving = s.DetectableSaving / 2
	for _, round := range []float64{0.005, 0.01, 0.02, 0.05, 0.1} {
		if round < 0.75*s.DetectableSaving {
			s.SmallerSaving = round
		}
	}
	s.RoundsNeeded = max(energy.Rounds(s.SmallerSaving, family), len(energy))
	return s
}

func (e *builder) equalWindow(g trialGrid, arm, family int) *result.EqualWindow {
	s, _ := g.pairs(0, arm, e.padded)
	c := changeOf(s, family)
	if c == nil {
		return nil
	}
	var window, energy, baseline []*float64
	for round, b := range g[0] {
		if a := g[arm][round]; a != nil && b != nil {
			window = append(window, new(max(*a.TimeS, *b.TimeS)))
			energy, baseline = append(energy, e.padded(a, b)), append(baseline, e.padded(b, a))
		}
	}
	return &result.EqualWindow{
		WindowS: *meanOfKnown(window), EnergyJ: *meanOfKnown(energy), BaselineEnergyJ: *meanOfKnown(baseline),
		EnergyChange: *c, Verdict: verdictOf(c, e.Arms[arm].Withheld),
	}
}

// compareWithControls treats all comparisons of caps with their controls as one
// family.
func (e *builder) compareWithControls(g trialGrid) {
	var controls []int
	for i, a := range e.Arms {
		if a.ControlOf != "" {
			controls = append(controls, i)
		}
	}
	for _, control := range controls {
		capped := slices.IndexFunc(e.Arms, func(a result.Arm) bool { return a.Name == e.Arms[control].ControlOf })
		if capped < 0 {
			continue
		}
		c := e.compare(g, control, capped, len(controls))
		if e.Arms[control].Control == plan.ControlAlways {
			e.Arms[capped].VersusAlways = &c
			continue
		}
		if c.Withheld == "" {
			c.Withheld = e.whyUnmatched(control, capped)
			c.Verdict = verdictOf(c.EnergyChange, c.Withheld)
		}
		e.Arms[capped].VersusRandom = &c
	}
}

// markFrontier passes over the second baseline, which is no choice of its own.
func (e *builder) markFrontier() {
	type point struct{ energy, time float64 }
	points := map[int]point{}
	for i, a := range e.Arms {
		if a.EnergyChange != nil && a.TimeChange != nil && a.Withheld == "" && a.Control != plan.ControlBaseline {
			points[0], points[i] = point{}, point{a.EnergyChange.Estimate, a.TimeChange.Estimate}
		}
	}
	for i, p := range points {
		e.Arms[i].Frontier = true
		for _, q := range points {
			if q != p && q.energy <= p.energy && q.time <= p.time {
				e.Arms[i].Frontier = false
			}
		}
	}
}

func (e *builder) chooseBest() {
	e.Best = plan.Baseline
	least := 0.0
	for _, a := range e.Arms {
		withinBudget := a.TimeChange != nil && a.TimeChange.High <= e.Budget
		saves := a.Verdict == result.Saves && a.Control != plan.ControlBaseline
		if saves && withinBudget && a.EnergyChange.Estimate < least {
			e.Best, least = a.Name, a.EnergyChange.Estimate
		}
	}
}

// CheckCost returns an error that names each arm which has the verdict Costs
// and an estimate above limit, a fraction. An arm whose verdict was withheld
// fails too, so that a broken meter cannot pass a check. Controls are exempt.
func CheckCost(e *result.Experiment, limit float64) error {
	var problems []error
	for _, a := range e.Arms {
		switch {
		case a.Control != "":
		case a.Withheld != "":
			problems = append(problems,
				fmt.Errorf("%q cannot be held to the limit of %.3g%%: %s", a.Name, 100*limit, a.Withheld))
		case a.Verdict == result.Costs && a.EnergyChange.Estimate > limit:
			problems = append(problems,
				fmt.Errorf("%q changes energy by %s, above the limit of %.3g%%", a.Name, a.EnergyChange, 100*limit))
		}
	}
	return errors.Join(problems...)
}
