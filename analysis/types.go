package analysis

import (
	"leadfoot/analysis/internal/render"
	"leadfoot/analysis/internal/result"
)

// The parts of a [Report]. "go doc -all leadfoot/analysis/internal/result" describes their fields.
type (
	Interval      = result.Interval
	Meter         = result.Meter
	MeterClock    = result.MeterClock
	Span          = result.Span
	Phases        = result.Phases
	Cycle         = result.Cycle
	Split         = result.Split
	Heap          = result.Heap
	Governor      = result.Governor
	Delay         = result.Delay
	Domain        = result.Domain
	Residency     = result.Residency
	Health        = result.Health
	Metric        = result.Metric
	MetricStretch = result.MetricStretch
)

// The parts of an [Experiment].
type (
	Basis          = result.Basis
	Verdict        = result.Verdict
	Change         = result.Change
	Comparison     = result.Comparison
	Arm            = result.Arm
	TrialFigures   = result.TrialFigures
	TrialMetric    = result.TrialMetric
	Trial          = result.Trial
	EqualWindow    = result.EqualWindow
	Sensitivity    = result.Sensitivity
	Prediction     = result.Prediction
	PredictionEnd  = result.PredictionEnd
	Utilisation    = result.Utilisation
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
