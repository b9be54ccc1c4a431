package result

import (
	"time"
)

// A Trial is one run of an experiment.
type Trial struct {
	Round int    `json:"round"`
	Arm   string `json:"arm"`
	// Program is empty unless the experiment is a suite.
	Program string `json:"program,omitempty"`
	// File is the recording's name within the experiment's folder.
	File    string    `json:"file"`
	Started time.Time `json:"started,omitzero"`
	// ProgramDigest is a digest of the command's file, or of the jar of java -jar, if it could be read.
	ProgramDigest string `json:"program_digest,omitempty"`
	// LeftOutReason says why the run does not count, and is empty if it does.
	LeftOutReason string `json:"left_out_reason,omitempty"`
	// OutputFile names the private file, within the experiment's folder, that holds
	// the end of what a failed run printed.
	OutputFile string `json:"output_file,omitempty"`
	// Deprecated: Output is always empty, because it can hold secrets. Read OutputFile.
	Output string `json:"output,omitempty"`
	// PeakTemperatureC and Throttled are as in [Health].
	PeakTemperatureC *float64 `json:"peak_temperature_c"`
	Throttled        *bool    `json:"throttled"`
	TrialFigures

	// ShownFile stands for File in reports. An earlier release put an arm's
	// credentials into the names of its files.
	ShownFile string `json:"-"`
}

// TrialFigures are those of one run of an experiment, or their means for an arm.
type TrialFigures struct {
	EnergyJ             *float64 `json:"energy_j"`
	TimeS               *float64 `json:"time_s"`
	EnergyDelayJS       *float64 `json:"energy_delay_js"`
	Operations          *float64 `json:"operations"`
	EnergyPerOperationJ *float64 `json:"energy_per_operation_j"`

	// GCCost is the estimate from the run itself. An arm has the means of the figures and of their bounds.
	GCCost *GCCost `json:"gc_cost"`
	// CycleCount counts garbage collections, missed ones included.
	CycleCount    *float64 `json:"cycle_count"`
	PausedS       *float64 `json:"paused_s"`
	LongestPauseS *float64 `json:"longest_pause_s"`
	// HeapVolumeMiB2 is the heap goal integrated over the bytes allocated.
	HeapVolumeMiB2 *float64 `json:"heap_volume_mib2"`
	// MarkKHz and BelowCapShare are as in [Governor], and LiftS is the median of its LiftDelay.
	MarkKHz       *float64 `json:"mark_khz"`
	LiftS         *float64 `json:"lift_s"`
	BelowCapShare *float64 `json:"below_cap_share"`

	// These cover the whole process, a service's start included.
	PeakMemoryBytes *float64 `json:"peak_memory_bytes"`
	Migrations      *float64 `json:"migrations"`
	ContextSwitches *float64 `json:"context_switches"`
	// CollectorCPI is the program's cycles per instruction while it collected.
	CollectorCPI *float64 `json:"collector_cpi"`
	// LiveHeapBytes and HeapGoalBytes are the largest of the whole process. Only a tuning has them.
	LiveHeapBytes *float64 `json:"live_heap_bytes,omitempty"`
	HeapGoalBytes *float64 `json:"heap_goal_bytes,omitempty"`
	// LoadFigures are those that the load printed, by name. The experiment has their units.
	LoadFigures map[string]float64 `json:"figures,omitempty"`
	// Metrics are those of an MDL file.
	Metrics []TrialMetric `json:"metrics,omitempty"`
}

// A TrialMetric is a [Metric] over a whole run, or its mean for an arm. Value is
// nil for one that was removed before the end.
type TrialMetric struct {
	Name  string   `json:"name"`
	Focus string   `json:"focus"`
	Value *float64 `json:"value"`
	Units string   `json:"units"`
}

// All lists the plain numbers in the order of TrialColumns.
func (f *TrialFigures) All() []**float64 {
	return []**float64{
		&f.EnergyJ, &f.TimeS, &f.EnergyDelayJS, &f.Operations, &f.EnergyPerOperationJ, &f.CycleCount, &f.PausedS,
		&f.LongestPauseS, &f.HeapVolumeMiB2, &f.PeakMemoryBytes, &f.Migrations, &f.ContextSwitches, &f.CollectorCPI,
		&f.MarkKHz, &f.LiftS, &f.BelowCapShare,
	}
}

// TrialColumns has the JSON name of each number in [TrialFigures].
var TrialColumns = []string{
	"energy_j", "time_s", "energy_delay_js", "operations", "energy_per_operation_j", "cycle_count", "paused_s",
	"longest_pause_s", "heap_volume_mib2", "peak_memory_bytes", "migrations", "context_switches", "collector_cpi",
	"mark_khz", "lift_s", "below_cap_share",
}

// Key is the metric without its value, and so is equal for the same metric of another run.
func (m TrialMetric) Key() TrialMetric {
	m.Value = nil
	return m
}

// Quotient returns x over y, or nil if that is not known.
func Quotient(x, y *float64) *float64 {
	if x == nil || y == nil || *y == 0 {
		return nil
	}
	return new(*x / *y)
}
