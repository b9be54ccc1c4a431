// Package analysistest judges made-up trials, so that a test can run thousands of experiments without recordings.
// It is for Leadfoot's own tests.
package analysistest

import (
	"leadfoot/analysis"
	"leadfoot/analysis/internal/compare"
	"leadfoot/internal/plan"
)

// Grow runs a plan that has a goal to its end, and returns its results. It calls run once for each trial, and next
// after each round. A trial with a LeftOutReason has failed.
func Grow(p *plan.Plan, run func(plan.Trial) analysis.Trial,
	next func(*analysis.Experiment) (plan.Round, error),
) (*analysis.Experiment, error) {
	var made []analysis.Trial
	for {
		for _, t := range p.Trials()[len(made):] {
			made = append(made, run(t))
		}
		results := (*analysis.Experiment)(compare.Trials(p, made))
		if !p.MayGrow() {
			return results, nil
		}
		round, err := next(results)
		if err == nil {
			err = p.Grow(round)
		}
		if err != nil {
			return results, err
		}
	}
}
