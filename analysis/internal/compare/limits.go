package compare

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
	"leadfoot/internal/stats"
	"leadfoot/internal/text/quantity"
	"leadfoot/recording"
)

// setLimits judges the baseline by the plan's limits. The budget of slowdown is one more, unless there is a limit on
// time. It does not hold if the baseline breaks a limit, since mending that may well take time.
func (e *builder) setLimits() {
	t := e.Tuning
	for _, planned := range e.plan.Goal.Limits {
		l := result.Limit{Limit: planned}
		unit, isFigure := e.FigureUnits[l.Name]
		switch mean := l.Of(&e.Arms[0].TrialFigures, e.Basis); {
		case e.Arms[0].Runs == 0:
		case mean == nil:
			t.Problem = fmt.Sprintf("the %s of the runs is not known; leave its limit out", l.Name)
		case isFigure && unit != l.Unit && l.Value != 0 && *mean != 0: // Zero is the same in every unit.
			t.Problem = fmt.Sprintf("the limit on %s is %s, but the figure is %s (%s); write the limit in the same way",
				l.Name, l.Unit.Words(), unit.Words(), result.InUnit(*mean, unit))
		case !l.IsSlowdown():
			l.Baseline = e.keeping(&l, 0)
		}
		t.Limits = append(t.Limits, l)
	}
	hasTime := slices.ContainsFunc(t.Limits, func(l result.Limit) bool { return l.Name == plan.TimeLimit })
	if !hasTime && t.BrokenByBaseline() == nil {
		budget := quantity.Quantity{Value: e.Budget, Unit: quantity.Fraction}
		t.Limits = append(t.Limits, result.Limit{Limit: plan.Limit{Name: plan.TimeLimit, Quantity: budget}})
	}
}

// runsPerMiss lets one run in so many break a limit other than memory's, provided that the bound keeps to it. Even a
// setting that keeps to it 95 times in 100 would otherwise fail a long confirmation.
const runsPerMiss = 10

// keeping holds an arm's runs to a limit. What matters to a user is the next run, so the bound is that of one run
// and not of the mean.
func (e *builder) keeping(l *result.Limit, arm int) *result.Keeping {
	k := &result.Keeping{State: result.Unsure}
	var values []float64
	for _, run := range e.grid[arm] {
		if run == nil || l.Of(run, e.Basis) == nil {
			continue
		}
		x := *l.Of(run, e.Basis)
		if values = append(values, x); !l.Allows(x) {
			k.Beyond++
		}
	}
	if k.Runs = len(values); k.Runs == 0 {
		return nil
	}
	if k.Mean = stat.Mean(values, nil); k.Runs >= plan.MinRounds {
		low, high := stats.NextValue(values)
		if k.Bound = &high; l.AtLeast {
			k.Bound = &low
		}
	}
	switch {
	case 2*k.Beyond > k.Runs, k.Beyond > 0 && l.Name == plan.MemoryLimit:
		k.State = result.Broken
	case k.Beyond <= k.Runs/runsPerMiss && k.Bound != nil && l.Allows(*k.Bound):
		k.State = result.Kept
	}
	return k
}

func slowdownKeeping(l *result.Limit, c *result.Comparison) *result.Keeping {
	t := c.TimeChange
	if t == nil {
		return nil
	}
	k := &result.Keeping{State: result.Unsure, Mean: t.Estimate, Bound: &t.High, Runs: c.Pairs}
	if l.Allows(t.High) {
		k.State = result.Kept
	} else if !l.Allows(t.Low) {
		k.State = result.Broken
	}
	return k
}

// addHeapSizes gives a trial its largest live heap and heap goal. They cover the whole run, as its peak memory does.
// Where cycles are pauses, the goal is the heap's capacity. Only a full pause shows what is live, and without one
// the heap after the others stands in, which is too much.
func addHeapSizes(f *recording.File, t *result.TrialFigures) error {
	var live, goal, used int64
	for c, err := range recording.Events[recording.Cycle](f) {
		if err != nil {
			return err
		}
		if c.Heap != nil {
			live, goal = max(live, c.Heap.LiveBytes), max(goal, c.Heap.GoalBytes)
		}
		if h := c.After; h != nil {
			if used, goal = max(used, h.UsedBytes), max(goal, h.CapacityBytes); c.Kind == recording.FullPause {
				live = max(live, h.UsedBytes)
			}
		}
	}
	if goal > 0 {
		t.LiveHeapBytes, t.HeapGoalBytes = new(float64(cmp.Or(live, used))), new(float64(goal))
	}
	return nil
}
