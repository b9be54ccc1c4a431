package recording

import (
	"time"
)

const (
	kindMetric kind = 96 + iota
	kindMetricValue
)

// Metric announces one MDL metric for one focus.
type Metric struct {
	// ID is unique in the recording.
	ID    int    `json:"id"`
	Name  string `json:"name"`
	Focus string `json:"focus"`
	Units string `json:"units,omitempty"`
	// Kind is counter, wallTimer, processTimer, energyTimer or void. An energy
	// timer records CPU time, and joules are charged when a report is made.
	Kind string `json:"kind"`
	// Sampled is set for a counter that is a level, whose values Aggregate
	// combines: avg, min, max, or sum for the last one.
	Sampled   bool   `json:"sampled,omitempty"`
	Aggregate string `json:"aggregate,omitempty"`
	// PerSecond asks for a rate in place of a total.
	PerSecond bool `json:"per_second,omitempty"`
	// Points counts the instructions that were probed, and PredictedCost is the
	// share of one core that they were expected to take.
	Points        int     `json:"points"`
	PredictedCost float64 `json:"predicted_cost"`
}

func (Metric) kind() kind { return kindMetric }

// A MetricValue is what a metric gained over a stretch, or a sampled one's level
// at its end. A metric's stretches touch.
type MetricValue struct {
	ID    int   `json:"id"`
	Start Time  `json:"start_ns"`
	End   Time  `json:"end_ns"`
	Value int64 `json:"value,omitempty"`
	// Timer is set when Value is in nanoseconds.
	Timer bool `json:"timer,omitempty"`
	// Cost is the CPU time that the metric's probes took from the program.
	Cost time.Duration `json:"cost_ns,omitempty"`
	// Removed is set on the last value of a metric that was taken out early.
	Removed bool `json:"removed,omitempty"`
}

func (MetricValue) kind() kind { return kindMetricValue }
