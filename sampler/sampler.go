// Package sampler holds what its sub-packages share. Each of them observes one
// thing, such as power, collections or CPU use, and writes events to a
// [recording.Sink] at least every [Interval].
package sampler

import (
	"time"

	"leadfoot/recording"
)

// Interval is the longest that an observer holds an event back.
const Interval = 100 * time.Millisecond

// A Target is a process to observe.
type Target struct {
	PID int
	// Held is set when the process is stopped just after exec: its executable
	// is mapped, it has one thread, and it has not run an instruction.
	// Otherwise it is already running, with any number of threads.
	Held bool
}

// An Observer is at work until it is stopped.
type Observer interface {
	// Settled returns an instant up to which every event has been written. It
	// may be called from any goroutine.
	Settled() recording.Time
	// Stop writes what remains and releases everything, leaving the target as
	// it was. A target that has exited is not yet reaped when Stop is called,
	// but its memory is gone. Call it once.
	Stop() error
}
