package warning

// Warnings about an experiment's verdicts.
const (
	ExperimentUnfinished Code = "experiment_unfinished"
	BaselinesDiffer      Code = "baselines_differ"
	VerdictWithheld      Code = "verdict_withheld"
	ControlWithheld      Code = "control_withheld"
	RunsLeftOut          Code = "runs_left_out"
	BenchmarksMixed      Code = "benchmarks_mixed"
	BoardsDiffer         Code = "boards_differ"
	WorkDiffers          Code = "work_differs"
)
