package result

import (
	"strings"
)

// A Metric is the result of one MDL metric for one focus.
type Metric struct {
	Name  string   `json:"name"`
	Focus string   `json:"focus"`
	Value *float64 `json:"value"`
	Units string   `json:"units"`
	// DurationS is the time that Value covers. Removed is set when that was cut
	// short because the metric cost more than its budget.
	DurationS float64 `json:"duration_s"`
	Removed   bool    `json:"removed"`
	// Points counts the probed instructions. ObservedCostS is the CPU time that
	// they took from the program, and PredictedCostS what they were expected to.
	Points         int     `json:"points"`
	PredictedCostS float64 `json:"predicted_cost_s"`
	ObservedCostS  float64 `json:"observed_cost_s"`
	// Series divides Value over time.
	Series []MetricStretch `json:"series"`
}

// A MetricStretch is a metric's value over one stretch of the run.
type MetricStretch struct {
	StartS    float64 `json:"start_s"`
	DurationS float64 `json:"duration_s"`
	Value     float64 `json:"value"`
}

// Label tells a metric from those of the same name with another focus.
func (m Metric) Label() string { return strings.TrimSpace(m.Name + " " + m.Focus) }
