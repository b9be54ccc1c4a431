package result

import (
	"cmp"
	"iter"
	"time"

	"leadfoot/internal/runtimes"
	"leadfoot/recording"
)

// A Run holds the figures of one window of a recording, which is usually a whole run.
// Its fields are those of the JSON report, whose names carry their unit. Nil is not known.
type Run struct {
	Format int              `json:"format"`
	Source recording.Source `json:"source"`
	// Rail says what the meter feeds.
	Rail *string `json:"rail"`
	// Events names the source of cycles, and EventsNote says why a better one
	// was passed over.
	Events     string  `json:"events"`
	EventsNote string  `json:"events_note,omitempty"`
	Board      *string `json:"board"`
	Meter      *Meter  `json:"meter"`
	// MeterClock is nil unless the meter has a clock of its own.
	MeterClock *MeterClock `json:"meter_clock"`
	Command    []string    `json:"command"`
	// Runtime is "go" or "hotspot", or nil if no collector was observed.
	Runtime   *string `json:"runtime"`
	GoVersion *string `json:"go_version"`
	// RuntimeVersion is for other runtimes than Go's, and is a text such as "Java 17.0.15".
	RuntimeVersion string `json:"runtime_version,omitempty"`
	// GCSettings holds those of GOGC, GOMEMLIMIT, GOMAXPROCS and GODEBUG that
	// were set.
	GCSettings map[string]string `json:"gc_settings,omitempty"`
	// GCSettingsInForce holds GOGC, GOMEMLIMIT and GOMAXPROCS as the runtime had
	// them for most of the run, in the process with the most cycles. It is empty if the
	// recording does not say.
	GCSettingsInForce map[string]string `json:"gc_settings_in_force,omitempty"`
	ExitStatus        *int              `json:"exit_status"`

	// Stretch is nil for the whole of a single recording.
	Stretch   *Stretch `json:"stretch,omitempty"`
	DurationS float64  `json:"duration_s"`
	// EnergyJ is all that the rail drew in the run.
	EnergyJ   *float64  `json:"energy_j"`
	EnergyCIJ *Interval `json:"energy_ci_j"`
	// CalibrationErrorJ bounds the error of EnergyJ that is common to all
	// readings. No interval includes it.
	CalibrationErrorJ *float64 `json:"calibration_error_j"`
	// MeanPowerW is over the time that has readings, and GapS is the rest.
	MeanPowerW *float64 `json:"mean_power_w"`
	GapS       *float64 `json:"gap_s"`
	ClippedS   *float64 `json:"clipped_s"`
	IdlePowerW *float64 `json:"idle_power_w"`

	// GCCost is nil only if the energy is not known, or if no collector was observed.
	GCCost *GCCost `json:"gc_cost"`
	// CollectorJ is the energy above idle of mark workers, assists and pauses.
	CollectorJ   *float64  `json:"collector_j"`
	CollectorCIJ *Interval `json:"collector_ci_j"`
	// CollectorFullJ adds sweeping, write barriers and scavenging. It needs a
	// profile.
	CollectorFullJ *float64 `json:"collector_full_j"`
	Split          *Split   `json:"split"`
	// OwnCPUS is the CPU time that Leadfoot used, and OwnJ its estimated part of
	// EnergyJ.
	OwnCPUS *float64 `json:"own_cpu_s"`
	OwnJ    *float64 `json:"own_j"`

	// DuringGC is the time in which any process was in a cycle. Phases are sums over Cycles.
	DuringGC Span   `json:"during_gc"`
	Phases   Phases `json:"phases"`
	// Kinds takes the place of Phases for cycles that are one pause, as a JVM's are. Concurrent is
	// what such a collector did between them.
	Kinds      []Kind      `json:"kinds,omitempty"`
	Concurrent *Concurrent `json:"concurrent,omitempty"`
	// MissedCycles counts the cycles that happened and are not in Cycles.
	MissedCycles int64 `json:"missed_cycles"`

	Health   *Health   `json:"health"`
	Governor *Governor `json:"governor"`

	// Allocators is ranked by bytes. It is nil unless allocations were sampled.
	Allocators []Allocator `json:"allocators"`

	Processes []Process           `json:"processes"`
	Metrics   []Metric            `json:"metrics"`
	Warnings  []recording.Warning `json:"warnings"`
	Cycles    []Cycle             `json:"cycles"`

	// Origin is for the writers, and is not in the JSON.
	Origin Origin `json:"-"`
}

// A Stretch says which time a report covers.
type Stretch struct {
	// FromS and ToS count from the start of the program, or of the first piece.
	FromS float64 `json:"from_s"`
	ToS   float64 `json:"to_s"`
	// Started is FromS on the wall clock, if that is known.
	Started time.Time `json:"started,omitzero"`
	// Pieces counts those that the figures are sums over.
	Pieces int `json:"pieces,omitempty"`
}

// An Origin says where a run's figures come from.
type Origin struct {
	Window  Window
	Header  recording.Header
	Program recording.Program
	// Service says that the program waited for work, or was already running, or was under a load
	// command. Its cost is then best given for each day.
	Service bool
	// IdleW is the idle power that GCCost rests on. It is an estimate where IdlePowerW is nil.
	IdleW float64
	// RuntimeName is that of the process with the most cycles, as the recording has it.
	RuntimeName string
	// UnmeteredS is the time of pieces that the joules leave out, because the meter was away.
	UnmeteredS float64
	// UnloggedS is the time of the stretches that are missing from the middle of an imported log.
	UnloggedS float64
	// Listed and Replay stand in for Cycles in a run that has too many to hold. Otherwise they are nil.
	Listed *CycleSummary
	Replay iter.Seq2[*Cycle, error]
}

// Runtime returns the runtime in whose words the run is reported.
func (o *Origin) Runtime() runtimes.Runtime { return runtimes.Named(o.RuntimeName) }

// A Window is a labelled stretch of a recording, and is the unit of analysis.
type Window struct {
	Label      string
	Start, End recording.Time
	// Zero is the instant from which reports count time, unless that is Start.
	Zero recording.Time
}

// Origin returns the instant from which reports count time.
func (w Window) Origin() recording.Time { return cmp.Or(w.Zero, w.Start) }

// Instant is the inverse of Seconds.
func (w Window) Instant(seconds float64) recording.Time {
	return w.Origin().Add(time.Duration(seconds * float64(time.Second)))
}

// Seconds gives an instant as reports do: in seconds since the window's origin.
func (w Window) Seconds(t recording.Time) float64 { return t.Sub(w.Origin()).Seconds() }

// An Interval holds the low and high ends of a 95% interval, from noise and
// timing.
type Interval [2]float64

// Meter describes the readings.
type Meter struct {
	Name string `json:"name"`
	Spec string `json:"spec"`
	// SamplePeriodS and NoiseW are as found in the recording.
	SamplePeriodS *float64 `json:"sample_period_s"`
	NoiseW        *float64 `json:"noise_w"`
	// ResolvesS is the shortest span that is measured by itself.
	ResolvesS  *float64 `json:"resolves_s"`
	LagS       float64  `json:"lag_s"`
	Calibrated bool     `json:"calibrated"`
	// GainError, a fraction, and OffsetErrorW bound the calibration's error.
	GainError    *float64 `json:"gain_error"`
	OffsetErrorW *float64 `json:"offset_error_w"`
}

// MeterClock says how well a meter's own clock was matched to ours.
type MeterClock struct {
	OffsetS  float64 `json:"offset_s"`
	DriftPPM float64 `json:"drift_ppm"`
	ErrorS   float64 `json:"error_s"`
}

// A Span is the time and the energy of a phase, or of many together.
type Span struct {
	DurationS *float64  `json:"duration_s"`
	EnergyJ   *float64  `json:"energy_j"`
	EnergyCIJ *Interval `json:"energy_ci_j"`
	// Resolved is false when the meter is too slow to measure the span by
	// itself, so that its energy comes from a fit pooled over many. For a sum
	// it says whether most of the time was resolved.
	Resolved bool `json:"resolved"`
	// UnmeteredS is as in [Origin].
	UnmeteredS float64 `json:"-"`
}

// Phases divides a cycle. Sweep follows the cycle and is no part of it.
type Phases struct {
	SweepTermination Span `json:"sweep_termination"`
	Mark             Span `json:"mark"`
	MarkTermination  Span `json:"mark_termination"`
	Sweep            Span `json:"sweep"`
}

// PhaseNames has the name of each field of [Phases].
var PhaseNames = [4]string{"sweep termination", "mark", "mark termination", "sweep"}

// All lists the phases in the order of PhaseNames.
func (p *Phases) All() [4]*Span {
	return [4]*Span{&p.SweepTermination, &p.Mark, &p.MarkTermination, &p.Sweep}
}

// A Cycle is one garbage collection, from the start of sweep termination to the
// end of mark termination. In a JVM it is one pause.
type Cycle struct {
	// PID names its [Process], and Number is that process's own count.
	PID    *int  `json:"pid"`
	Number int64 `json:"number"`
	// Kind is set for a cycle that is one pause, such as "young". It has HeapAfter, and no Phases or Heap.
	Kind      string     `json:"kind,omitempty"`
	HeapAfter *HeapAfter `json:"heap_after,omitempty"`
	// StartS counts from the start of the program.
	StartS    float64 `json:"start_s"`
	DurationS float64 `json:"duration_s"`
	// EnergyJ is all that the rail drew during the cycle.
	EnergyJ   *float64  `json:"energy_j"`
	EnergyCIJ *Interval `json:"energy_ci_j"`
	// GCCostJ is the cycle's part of the run's [GCCost], with the sweep that follows it.
	GCCostJ *float64 `json:"gc_cost_j"`
	// CPUS is the CPU time of its marking and its pauses.
	CPUS *float64 `json:"cpu_s"`
	// CollectorJ is what the cycle caused, as in [Run].
	CollectorJ   *float64  `json:"collector_j"`
	CollectorCIJ *Interval `json:"collector_ci_j"`
	// Resolved is as in [Span].
	Resolved bool  `json:"resolved"`
	Forced   *bool `json:"forced"`
	// GapS and ClippedS are the time in or beside the cycle without sound
	// readings.
	GapS     float64 `json:"gap_s,omitempty"`
	ClippedS float64 `json:"clipped_s,omitempty"`
	// Late is set when a wake-up's time stands in for one of the runtime's stamps.
	Late bool `json:"late,omitempty"`
	// MarkCPUS is the time of mark workers and assists, summed over threads.
	MarkCPUS *float64 `json:"mark_cpu_s"`
	Heap     *Heap    `json:"heap"`
	Phases   Phases   `json:"phases"`

	// Edges is for the writers. It has the start of each phase, the end of the cycle, and the end of its
	// sweep, which is zero when not known.
	Edges [5]recording.Time `json:"-"`
}

// Split says where a run's joules went. Its fields add up to the run's energy.
type Split struct {
	IdleJ        float64 `json:"idle_j"`
	ApplicationJ float64 `json:"application_j"`
	// The collector, by phase.
	SweepTerminationJ float64 `json:"sweep_termination_j"`
	MarkJ             float64 `json:"mark_j"`
	MarkTerminationJ  float64 `json:"mark_termination_j"`
	// PauseJ is the collector in the cycles that are one pause.
	PauseJ float64 `json:"pause_j,omitempty"`
	// OtherJ is other processes and what the fit leaves over. It can be a
	// little below zero.
	OtherJ float64 `json:"other_j"`
}

// Heap holds a cycle's heap sizes. From gctrace they are whole mebibytes.
type Heap struct {
	StartBytes int64  `json:"start_bytes"`
	EndBytes   int64  `json:"end_bytes"`
	LiveBytes  int64  `json:"live_bytes"`
	GoalBytes  *int64 `json:"goal_bytes"`
}

// Health is the state of the board through a run.
type Health struct {
	StartTemperatureC *float64 `json:"start_temperature_c"`
	PeakTemperatureC  *float64 `json:"peak_temperature_c"`
	// Throttled and UnderVoltage say whether that was ever so in the run.
	Throttled    bool `json:"throttled"`
	UnderVoltage bool `json:"under_voltage"`
}

// Half is the distance from the middle of the interval to either end.
func (i *Interval) Half() float64 { return (i[1] - i[0]) / 2 }

// PausedS is the time for which the cycle stopped the program.
func (c *Cycle) PausedS() float64 {
	if c.Kind != "" {
		return c.DurationS
	}
	return *c.Phases.SweepTermination.DurationS + *c.Phases.MarkTermination.DurationS
}
