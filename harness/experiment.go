package harness

import (
	"context"

	"leadfoot/harness/internal/experiment"
	"leadfoot/internal/linux/underway"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

type (
	// An Experiment describes rounds in which a baseline and each arm run once.
	Experiment = experiment.Experiment
	// An ExperimentPlan lists an experiment's programs and arms.
	ExperimentPlan = plan.Plan
	// ExperimentProgress tells of the run that is about to be made.
	ExperimentProgress = experiment.Progress
	// ExperimentGrowth makes an experiment choose its rounds as it goes.
	ExperimentGrowth = experiment.Growth
	// ExperimentSoFar is what a growing experiment knows when it chooses a round.
	ExperimentSoFar = experiment.SoFar
)

// Until returns the growth of an experiment in which each arm runs until it has a verdict, or until its change of
// energy is known within the given fraction either way. mostRounds, unless zero, ends it sooner.
func Until(within float64, mostRounds int) *ExperimentGrowth {
	return experiment.Until(within, mostRounds)
}

// CheckExperiment reports what is wrong with an experiment. It starts nothing.
func CheckExperiment(e Experiment) error { return experiment.Check(e) }

// ExperimentBoard describes the board on which an experiment would run. It needs no arms.
func ExperimentBoard(e Experiment) (recording.Board, error) { return experiment.Board(e) }

// PlanExperiment is like [CheckExperiment], and also returns what would be run, without credentials.
func PlanExperiment(e Experiment) (*ExperimentPlan, error) { return experiment.Plan(e) }

// RunExperiment makes the runs that the experiment's folder still lacks, and
// returns the folder.
func RunExperiment(ctx context.Context, e Experiment) (dir string, err error) {
	if e.On == nil {
		defer underway.Mark(e.Run.Root)() // The board also cools and rests between the runs.
	}
	return experiment.Run(ctx, e)
}
