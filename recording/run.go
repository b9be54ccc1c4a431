package recording

import "time"

const (
	kindHeader kind = 1 + iota
	kindProgram
	kindExit
	kindIdle
	kindWarning
	kindProcess
)

// Source says where a recording's power readings came from.
type Source string

// The sources of power readings.
const (
	Measured  Source = "measured"
	Simulated Source = "simulated"
	NoSource  Source = "none"
)

// Header opens every recording with what was known before the program started.
type Header struct {
	// Leadfoot is the version that made the recording.
	Leadfoot string `json:"leadfoot"`
	// Created is the wall-clock time at the instant CreatedAt. It is zero for
	// an import of logs without dates.
	Created   time.Time `json:"created,omitzero"`
	CreatedAt Time      `json:"created_at_ns,omitzero"`
	Source    Source    `json:"source"`
	Board     Board     `json:"board,omitzero"`
	// Meter is nil when Source is NoSource.
	Meter   *Meter   `json:"meter,omitempty"`
	Command []string `json:"command,omitempty"`
	// GCSettings holds those of GOGC, GOMEMLIMIT, GOMAXPROCS and GODEBUG that
	// were set. No other environment variable is recorded.
	GCSettings map[string]string `json:"gc_settings,omitempty"`
	// Policy is the frequency policy as the user wrote it, such as "cap:900MHz".
	Policy string `json:"policy,omitempty"`
	// Seed drove whatever was random: a simulated sensor's faults, or a policy.
	Seed uint64 `json:"seed,omitempty"`
	// Piece is set for a [Piece] of a longer observation.
	Piece bool `json:"piece,omitempty"`
}

func (Header) kind() kind { return kindHeader }

// Board describes the machine whose power was recorded.
type Board struct {
	// Name is a profile's name, such as "pi4", or "sim:pi4" for its model. It
	// is empty for a machine without a profile.
	Name  string `json:"name,omitempty"`
	Model string `json:"model,omitempty"`
	// Kernel and CPU are those that ran the program. For a model they are the host's.
	Kernel string `json:"kernel,omitempty"`
	CPU    string `json:"cpu,omitempty"`
	Cores  int    `json:"cores,omitempty"`
	// Domains is empty without cpufreq.
	Domains []Domain `json:"domains,omitempty"`
}

// A Domain is a set of CPUs that share one clock: a cpufreq policy.
type Domain struct {
	// ID is the N of the kernel's policyN.
	ID   int   `json:"id"`
	CPUs []int `json:"cpus"`
	// StepsKHz lists the frequencies on offer in rising order.
	StepsKHz []int  `json:"steps_khz"`
	Governor string `json:"governor,omitempty"`
}

// Program says what was observed, and how. When a wrapper is followed or a
// program replaces itself there are several; the last one describes the run.
type Program struct {
	// Start is when the command started, or when observation of a running
	// process began. Reports count time from it.
	Start Time `json:"start_ns"`
	// SeenFrom, unless zero, is when a log of the program begins, if that is later. The run is then the time from
	// there on.
	SeenFrom Time   `json:"seen_from_ns,omitzero"`
	PID      int    `json:"pid,omitempty"`
	Path     string `json:"path,omitempty"`
	// Runtime names the collector's runtime, such as "hotspot". It is empty for Go's, and for none.
	// RuntimeVersion goes with it, and is a text such as "Java 17.0.15".
	Runtime        string `json:"runtime,omitempty"`
	RuntimeVersion string `json:"runtime_version,omitempty"`
	// GoVersion is empty for a program that is not Go, or for an import.
	GoVersion string `json:"go_version,omitempty"`
	Arch      string `json:"arch,omitempty"`
	// Digest tells one build of a Go program from another. It is empty if unknown.
	Digest string `json:"digest,omitempty"`
	// Events names the source of cycles: ebpf, watch, poll, gctrace or none.
	Events string `json:"events"`
	// EventsNote says why a better source was passed over, and how to get it.
	EventsNote string `json:"events_note,omitempty"`
	// Attached is set for a process that was already running.
	Attached bool `json:"attached,omitempty"`
}

func (Program) kind() kind { return kindProgram }

// Exit ends the observed span. A recording without one was cut short.
type Exit struct {
	At Time `json:"at_ns"`
	// Status is the exit status, or 128 plus the signal's number. It is nil
	// for a process that was left running or is not our child, and for an
	// import.
	Status *int   `json:"status,omitempty"`
	Signal string `json:"signal,omitempty"`
	// Usage is nil where it is not known.
	Usage *Usage `json:"usage,omitempty"`
	// OwnCPU is the CPU time that Leadfoot's processes used during the span.
	OwnCPU time.Duration `json:"own_cpu_ns,omitempty"`
}

func (Exit) kind() kind { return kindExit }

// Usage is what the kernel accounted to the program.
type Usage struct {
	CPU time.Duration `json:"cpu_ns"`
	// PeakMemoryBytes is zero when not known.
	PeakMemoryBytes int64 `json:"peak_memory_bytes,omitempty"`
	ContextSwitches int64 `json:"context_switches"`
}

// Idle marks a stretch before or after the program in which the meter ran and
// Leadfoot started nothing. It anchors the board's idle power.
type Idle struct {
	Start Time `json:"start_ns"`
	End   Time `json:"end_ns"`
}

func (Idle) kind() kind { return kindIdle }

// A Warning is something that a reader of the figures must know.
type Warning struct {
	// Code is a stable lower_snake_case name for programs to test.
	Code string `json:"code"`
	// Message names the cause and the way out.
	Message string `json:"message"`
}

func (Warning) kind() kind { return kindWarning }

// These are the codes that this package needs. Package warning, which imports it, has all.
const (
	codeDamaged           = "recording_damaged"
	codeCut               = "recording_cut"
	codeGCTraceUnreadable = "gctrace_unreadable"
)
