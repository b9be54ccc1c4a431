package recording

import "time"

const (
	kindCycle kind = 16 + iota
	kindSweep
	kindMissed
	kindSettings
)

// A Cycle is one finished garbage collection. The cycles of a process are recorded
// in order. Those of different processes can overlap.
type Cycle struct {
	// PID names its [Process].
	PID int `json:"pid,omitempty"`
	// Number is the runtime's own count, from 1.
	Number int64 `json:"number"`
	// Kind is set for a cycle that is one pause, as a JVM's are. It is a word such as "young".
	Kind string `json:"kind,omitempty"`
	// The start of each phase, and the end of mark termination. [Pause] sets them for a cycle with a kind.
	SweepTermination Time `json:"sweep_termination_ns"`
	Mark             Time `json:"mark_ns"`
	MarkTermination  Time `json:"mark_termination_ns"`
	End              Time `json:"end_ns"`
	// StartError and DurationError are the standard errors of the cycle's
	// position and of its length. Both are zero for the runtime's own stamps.
	StartError    time.Duration `json:"start_error_ns,omitempty"`
	DurationError time.Duration `json:"duration_error_ns,omitempty"`
	// Late is set when the reader woke after the next cycle had overwritten a
	// stamp, so that the time of the wake-up stands in for it.
	Late bool `json:"late,omitempty"`
	// Forced says whether the program asked for it, as with runtime.GC. Nil is not known.
	Forced *bool `json:"forced,omitempty"`
	// Procs is GOMAXPROCS, or zero when not known.
	Procs int `json:"procs,omitempty"`
	// Work and Heap are nil when not known.
	Work *MarkWork `json:"work,omitempty"`
	Heap *Heap     `json:"heap,omitempty"`
	// CPU and After are for a cycle with a kind, and are nil when not known. CPU is the time of the
	// collector's threads in it.
	CPU   *time.Duration `json:"cpu_ns,omitempty"`
	After *HeapAfter     `json:"heap_after,omitempty"`
}

func (Cycle) kind() kind { return kindCycle }

// A Phase is a part of a cycle.
type Phase struct {
	// Name is the runtime's own, such as "mark".
	Name string
	// Stopped says that the program stood still. Otherwise it ran beside the collector.
	Stopped    bool
	Start, End Time
}

// Start returns when the cycle began.
func (c Cycle) Start() Time { return c.SweepTermination }

// Phases lists the cycle's phases in order. Each ends where the next starts.
func (c Cycle) Phases() []Phase {
	phases := []Phase{
		{"sweep termination", true, c.SweepTermination, c.Mark},
		{"mark", false, c.Mark, c.MarkTermination},
		{"mark termination", true, c.MarkTermination, c.End},
	}
	if c.Kind != "" {
		phases[0].Name = "pause"
		return phases[:1]
	}
	return phases
}

// Retimed returns the cycle with each of its instants passed through move, in order.
func (c Cycle) Retimed(move func(Time) Time) Cycle {
	for _, t := range []*Time{&c.SweepTermination, &c.Mark, &c.MarkTermination, &c.End} {
		*t = move(*t)
	}
	return c
}

// MarkWork is the time that threads spent marking, summed over threads. The
// runtime measures wall time, which exceeds CPU time when cores are
// oversubscribed.
type MarkWork struct {
	Assist time.Duration `json:"assist_ns"`
	// Background covers dedicated and fractional workers.
	Background time.Duration `json:"background_ns"`
	Idle       time.Duration `json:"idle_ns"`
}

// Heap holds a cycle's heap sizes. From gctrace they are whole mebibytes.
type Heap struct {
	StartBytes int64 `json:"start_bytes"`
	EndBytes   int64 `json:"end_bytes"`
	LiveBytes  int64 `json:"live_bytes"`
	// GoalBytes is zero when not known.
	GoalBytes int64 `json:"goal_bytes,omitempty"`
}

// Sweep says when the sweep that follows a cycle ended. Only eBPF sees it.
type Sweep struct {
	PID    int   `json:"pid,omitempty"`
	Number int64 `json:"number"`
	End    Time  `json:"end_ns"`
}

func (Sweep) kind() kind { return kindSweep }

// Missed stands for Count cycles from number First on that happened and were
// not seen. No [Cycle] has one of these numbers.
type Missed struct {
	PID   int   `json:"pid,omitempty"`
	First int64 `json:"first"`
	Count int64 `json:"count"`
	// Paused is their length in all, for cycles that are one pause. It is zero when not known.
	Paused time.Duration `json:"paused_ns,omitempty"`
}

func (Missed) kind() kind { return kindMissed }
