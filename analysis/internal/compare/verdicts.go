package compare

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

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
type pairMeasure func(e *builder, run, other *result.TrialFigures) *float64

// asRun stands for the runs themselves, where the index of a replay could stand.
const asRun = -1

// pairs returns the rounds' ratios of arm to base, and in how many rounds both runs count. In a suite, a round's
// ratio is the geometric mean of the programs' ratios, and the round needs them all.
func (e *builder) pairs(replay, base, arm int, quantity pairMeasure) (s stats.Ratios, both int) {
	return e.pairsIn(func(int) bool { return true }, replay, base, arm, quantity)
}

// pairsIn is like pairs for some of the grid's columns.
func (e *builder) pairsIn(
	isChosen func(column int) bool, replay, base, arm int, quantity pairMeasure,
) (s stats.Ratios, both int) {
	members := e.members()
	for round := range e.grid[base] {
		if !isChosen(round) {
			continue
		}
		var ratios stats.Ratios
		counted := 0
		for _, p := range members {
			g := p.grid
			if replay != asRun {
				g = p.replays[replay]
			}
			if a, b := g[arm][round], g[base][round]; a != nil && b != nil {
				counted++
				if x, y := quantity(p, b, a), quantity(p, a, b); x != nil && y != nil {
					ratios.Add(*x, *y)
				}
			}
		}
		if counted == len(members) {
			both++
		}
		if len(ratios) == len(members) {
			s = append(s, stat.Mean(ratios, nil)) // They are logarithms.
		}
	}
	return s, both
}

func (e *builder) changeOf(s stats.Ratios, family int) *result.Change {
	if len(s) < plan.MinRounds {
		return nil
	}
	c, bounded := result.Change{}, true
	if e.AnyTime {
		c.Estimate, c.Low, c.High, bounded = s.AnyTimeChange(family)
	} else {
		c.Estimate, c.Low, c.High = s.Change(family)
	}
	if !bounded {
		return nil
	}
	return &c
}

// roundsOfBoth returns the number of rounds that were meant to compare two arms.
func (e *builder) roundsOfBoth(base, arm int) (rounds int) {
	if e.plan.Goal == nil {
		return e.Rounds
	}
	for round := range e.facts[base] {
		lacks := func(p *builder) bool { return !p.facts[base][round].made || !p.facts[arm][round].made }
		if !slices.ContainsFunc(e.members(), lacks) {
			rounds++
		}
	}
	return rounds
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

func (*builder) perOperationMeasure(run, _ *result.TrialFigures) *float64 {
	return run.EnergyPerOperationJ
}

func (e *builder) padded(run, other *result.TrialFigures) *float64 {
	if e.OwnTraffic() && e.IdlePowerW == nil && run.EnergyJ != nil { // The service went on as it was.
		return new(*run.EnergyJ * max(*other.TimeS / *run.TimeS, 1))
	}
	if e.IdlePowerW == nil || run.EnergyJ == nil {
		return nil
	}
	return new(*run.EnergyJ + *e.IdlePowerW*max(*other.TimeS-*run.TimeS, 0))
}

// compare sets arm against base, as one of a family of comparisons.
func (e *builder) compare(replay, base, arm, family int) result.Comparison {
	energy, both := e.pairs(replay, base, arm, (*builder).energyMeasure)
	times, _ := e.pairs(replay, base, arm, (*builder).timeMeasure)
	c := result.Comparison{EnergyChange: e.changeOf(energy, family), TimeChange: e.changeOf(times, family), Pairs: both}
	switch rounds := e.roundsOfBoth(base, arm); {
	case !e.Complete && !e.AnyTime:
		c.Withheld = "the experiment is not finished"
	case both > 0 && len(energy) == 0:
		c.Withheld = "energy is not known"
	case c.EnergyChange == nil && len(energy) == rounds:
		c.Withheld = tooFewRounds
	case c.EnergyChange == nil || float64(rounds-len(energy)) > mostLostPairs*float64(rounds):
		c.Withheld = fmt.Sprintf("only %d of %d rounds count", len(energy), rounds)
	default:
		c.Withheld = e.whyAnyUnfair(base, arm)
	}
	c.Verdict = verdictOf(c.EnergyChange, c.Withheld)
	return c
}

const tooFewRounds = "there are too few rounds for an interval"

func (e *builder) whyAnyUnfair(base, arm int) string {
	return e.firstReason(func(p *builder) string { return p.whyUnfair(base, arm) })
}

// judge fills in all that compares arms.
func (e *builder) judge() {
	family := len(e.Arms) - 1
	for i, base := range e.against {
		if i == base {
			continue
		}
		a := &e.Arms[i]
		a.Comparison, a.ComparedWith = e.compare(asRun, base, i, family), e.Arms[base].Name
		if base != e.base {
			a.VersusBaseline = new(e.compare(asRun, e.base, i, family))
		}
		a.FigureChanges = e.figureChanges(base, i, family)
		product, _ := e.pairs(asRun, base, i, (*builder).energyDelayMeasure)
		each, _ := e.pairs(asRun, base, i, (*builder).perOperationMeasure)
		a.EnergyDelayChange, a.EnergyPerOperationChange = e.changeOf(product, family), e.changeOf(each, family)
		energy, _ := e.pairs(asRun, base, i, (*builder).energyMeasure)
		if !e.AnyTime && e.whyAnyUnfair(base, i) == "" { // More rounds do not help an unfair comparison.
			a.Sensitivity = sensitivityOf(energy, family)
		}
		if e.Basis != result.PerOperation {
			a.EqualWindow = e.equalWindow(base, i, family)
		}
		if a.PolicyName != "" && a.Withheld == "" && len(e.replays) > 0 {
			a.Prediction = &result.Prediction{Holds: true}
			for end, wait := range e.plan.Waits {
				c := e.compare(end, base, i, family)
				a.Prediction.Ends = append(a.Prediction.Ends,
					result.PredictionEnd{CollectorWait: wait, Comparison: c})
				a.Prediction.Holds = a.Prediction.Holds && c.Withheld == "" && c.Verdict == a.Verdict
			}
		}
	}
	e.compareWithControls()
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

func (e *builder) equalWindow(base, arm, family int) *result.EqualWindow {
	s, _ := e.pairs(asRun, base, arm, (*builder).padded)
	c := e.changeOf(s, family)
	if c == nil {
		return nil
	}
	mean := func(quantity pairMeasure, of, beside int) float64 {
		return *e.geometricMean(func(p *builder) *float64 {
			var values []*float64
			for round, other := range p.grid[beside] {
				if run := p.grid[of][round]; run != nil && other != nil {
					values = append(values, quantity(p, run, other))
				}
			}
			return meanOfKnown(values)
		})
	}
	longer := func(_ *builder, a, b *result.TrialFigures) *float64 { return new(max(*a.TimeS, *b.TimeS)) }
	return &result.EqualWindow{
		WindowS: mean(longer, arm, base), EnergyJ: mean((*builder).padded, arm, base),
		BaselineEnergyJ: mean((*builder).padded, base, arm),
		EnergyChange:    *c, Verdict: verdictOf(c, e.Arms[arm].Withheld),
	}
}

// compareWithControls treats all comparisons of caps with their controls as one
// family.
func (e *builder) compareWithControls() {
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
		c := e.compare(asRun, control, capped, len(controls))
		if e.Arms[control].Control == plan.ControlAlways {
			e.Arms[capped].VersusAlways = &c
			continue
		}
		if c.Withheld == "" {
			c.Withheld = e.firstReason(func(p *builder) string { return p.whyUnmatched(control, capped) })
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
		c := a.Overall()
		if c.EnergyChange != nil && c.TimeChange != nil && c.Withheld == "" && a.Control != plan.ControlBaseline {
			points[e.base], points[i] = point{}, point{c.EnergyChange.Estimate, c.TimeChange.Estimate}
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
	e.Best = e.Baseline
	least := 0.0
	for _, a := range e.Arms {
		a.Comparison = *a.Overall()
		withinBudget := a.TimeChange != nil && a.TimeChange.High <= e.Budget
		saves := a.Verdict == result.Saves && a.Control != plan.ControlBaseline
		if saves && withinBudget && a.EnergyChange.Estimate < least {
			e.Best, least = a.Name, a.EnergyChange.Estimate
		}
	}
}

func exceeds(c *result.Comparison, limit float64) bool {
	return c.Verdict == result.Costs && c.EnergyChange.Estimate > limit
}

// CheckCost returns an error that names each arm which has the verdict Costs
// and an estimate above limit, a fraction. An arm whose verdict was withheld
// fails too, so that a broken meter cannot pass a check. Controls are exempt.
func CheckCost(e *result.Experiment, limit float64) error {
	var problems []error
	for _, a := range e.Arms {
		// An arm of a grid must pass against the baseline too.
		if overall := a.Overall(); overall.Withheld != "" || exceeds(overall, limit) {
			a.Comparison = *overall
		}
		switch {
		case a.Control != "":
		case a.Withheld != "":
			problems = append(problems,
				fmt.Errorf("%q cannot be held to the limit of %.6g%%: %s", a.Name, 100*limit, a.Withheld))
		case exceeds(&a.Comparison, limit):
			problems = append(problems,
				fmt.Errorf("%q changes energy by %s, above the limit of %.6g%%", a.Name, a.EnergyChange, 100*limit))
		}
	}
	return errors.Join(problems...)
}
