package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
)

// summary tells of the best arm, or else of the one that comes nearest to it.
func (e *builder) summary(planned int) string {
	var judged []result.Arm
	withheld := ""
	for _, a := range e.Arms {
		if a.VersusBaseline != nil { // The prediction is about the arm's other comparison.
			a.Comparison, a.Prediction = *a.VersusBaseline, nil
		}
		withheld = cmp.Or(withheld, a.Withheld)
		if a.Withheld == "" && a.TimeChange != nil && a.Control != plan.ControlBaseline {
			judged = append(judged, a)
		}
	}
	switch {
	case !e.Complete && e.plan.Goal != nil && len(judged) == 0:
		return fmt.Sprintf("No verdict yet, after %s.", figure.Count(int64(len(e.Trials)), "run"))
	case !e.Complete && !e.AnyTime:
		return fmt.Sprintf("No verdict yet: %d of %d runs are done.", len(e.Trials), planned)
	case len(judged) == 0:
		return fmt.Sprintf("No verdict: %s.", cmp.Or(withheld, "no arm could be compared"))
	}
	rank := func(a result.Arm) float64 {
		switch {
		case a.Name == e.Best:
			return math.Inf(-1)
		case a.Verdict == result.Saves:
			return a.EnergyChange.Estimate - 1
		}
		return a.EnergyChange.Estimate
	}
	a := slices.MinFunc(judged, func(a, b result.Arm) int { return cmp.Compare(rank(a), rank(b)) })
	figures := fmt.Sprintf("%s %s, time %s", e.Basis.Words(), a.EnergyChange, a.TimeChange)
	if a.VersusBaseline != nil || e.base != 0 {
		figures += ", against " + e.Baseline
	}
	if len(e.programs) > 0 {
		figures += ", as geometric means"
	}
	var s string
	switch {
	case a.Name == e.Best:
		s = fmt.Sprintf("%s saves energy and is the best arm within a %.6g%% slowdown: %s.", a.Name, 100*e.Budget,
			figures)
	case a.Verdict == result.Saves:
		s = fmt.Sprintf("%s saves energy, but no arm that saves is surely within a %.6g%% slowdown: %s.", a.Name,
			100*e.Budget, figures)
	case slices.ContainsFunc(e.Arms, func(a result.Arm) bool { return a.VersusBaseline != nil }):
		s = fmt.Sprintf("No arm is shown to save energy against the baseline. The nearest is %s: %s.", a.Name, figures)
	case len(judged) > 1:
		s = fmt.Sprintf("No arm is shown to save energy. The nearest is %s: %s.", a.Name, figures)
	case a.Verdict == result.Costs:
		s = fmt.Sprintf("%s costs energy: %s.", a.Name, figures)
	default:
		s = fmt.Sprintf("%s is not shown to save or to cost energy: %s.", a.Name, figures)
	}
	if a.Prediction != nil {
		s += " " + a.Prediction.Sentence()
	}
	return result.OnBoard(e.Source) + s
}
