package analysis

import (
	"leadfoot/analysis/internal/render"
	"leadfoot/analysis/internal/result"
)

// The parts of a [Report]. "go doc -all leadfoot/analysis/internal/result" describes their fields.
type (
	// Interval is the low and the high end of a 95% interval.
	Interval = result.Interval
	// Meter describes the meter and its samples.
	Meter = result.Meter
	// MeterClock says how well a meter's own clock was matched to the board's.
	MeterClock = result.MeterClock
	// Span is the time and the energy of a phase, or of many together.
	Span = result.Span
	// Phases divides a cycle into its phases.
	Phases = result.Phases
	// A Kind sums a JVM's pauses of one kind.
	Kind = result.Kind
	// Concurrent is the work of a JVM's collector between its pauses.
	Concurrent = result.Concurrent
	// HeapAfter is the heap as a JVM's pause left it.
	HeapAfter = result.HeapAfter
	// Cycle is one garbage collection.
	Cycle = result.Cycle
	// GCCost is what a run would have saved had collection been free.
	GCCost = result.GCCost
	// Process is one of a run's processes whose collections were observed.
	Process = result.Process
	// Split says where a run's energy went.
	Split = result.Split
	// Heap holds a cycle's heap sizes.
	Heap = result.Heap
	// Governor says what the clocks did, and what a policy did to them.
	Governor = result.Governor
	// Delay sums up how long a policy's limits took.
	Delay = result.Delay
	// Domain is a set of cores that share a clock.
	Domain = result.Domain
	// Residency is the time that a domain spent at one frequency.
	Residency = result.Residency
	// Health is the board's temperature and throttling.
	Health = result.Health
	// Allocator is a function that allocates, with its share of the bytes and of the cost of GC.
	Allocator = result.Allocator
	// Metric is the result of one MDL metric for one focus.
	Metric = result.Metric
	// MetricStretch is a metric's value over a part of the run.
	MetricStretch = result.MetricStretch
)

// The parts of an [Experiment].
type (
	// Basis names the energy that verdicts compare.
	Basis = result.Basis
	// Verdict says whether an arm saves energy, costs energy, or neither is shown.
	Verdict = result.Verdict
	// Change is a relative change with its interval: -0.03 is 3% less.
	Change = result.Change
	// Comparison sets one arm against another.
	Comparison = result.Comparison
	// Arm is one way to run the work, with the means of its trials.
	Arm = result.Arm
	// Program is one member of a suite.
	Program = result.Program
	// Method says with what an experiment's runs were made.
	Method = result.Method
	// TrialFigures are the figures of a trial, or their means for an arm.
	TrialFigures = result.TrialFigures
	// TrialMetric is a metric's value in a trial, or its mean for an arm.
	TrialMetric = result.TrialMetric
	// Trial is one run of an experiment.
	Trial = result.Trial
	// Choice is the setting that a tuning proposes.
	Choice = result.Choice
	// Tuning holds what a choice rests on.
	Tuning = result.Tuning
	// Limit is what a tuning's choice must keep to.
	Limit = result.Limit
	// SweepCost is the baseline's cost of collection, from arms that collect more or less often.
	SweepCost = result.SweepCost
	// EqualWindow compares an arm with the baseline over the same length of time.
	EqualWindow = result.EqualWindow
	// Sensitivity says how small a change the experiment can detect.
	Sensitivity = result.Sensitivity
	// Prediction says whether a simulated verdict depends on the model's main assumption.
	Prediction = result.Prediction
	// PredictionEnd is the comparison at one end of that assumption's range.
	PredictionEnd = result.PredictionEnd
	// Utilisation is the least share of the processors that the collector left to the application.
	Utilisation = result.Utilisation
	// FrequencyShare is the share of an arm's time that a domain spent at one frequency.
	FrequencyShare = result.FrequencyShare
)

// The values of [Basis], which is the energy that verdicts compare.
const (
	ToFinish        = result.ToFinish
	OverEqualWindow = result.OverEqualWindow
	PerOperation    = result.PerOperation
)

// The values of [Verdict].
const (
	Saves        = result.Saves
	Costs        = result.Costs
	Inconclusive = result.Inconclusive
)

// TextOptions chooses what a text report shows. AllCycles lists every cycle of a run, and
// Brief leaves the collector's figures and the clocks out of an experiment.
type TextOptions = render.TextOptions

// PlotOptions chooses one plot by its Name, and its Format, which is "svg" or "png". From and
// To narrow a timeline. The zero value is a run's timeline, or an experiment's changes, as SVG.
type PlotOptions = render.PlotOptions
