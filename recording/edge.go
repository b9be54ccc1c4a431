package recording

import (
	"errors"
	"os"
	"time"
)

// EdgeKind says what an [Edge] announces.
type EdgeKind uint8

// The inputs of a frequency policy. Every source that can drive a governor
// gives CycleStart and CycleEnd. The edges of sweep and of workers need eBPF.
const (
	// CycleStart is the start of sweep termination.
	CycleStart EdgeKind = 1 + iota
	// CycleEnd is the end of mark termination.
	CycleEnd
	// SweepEnd is when the last span has been swept.
	SweepEnd
	// WorkerStart and WorkerStop bracket a dedicated mark worker's turn on a
	// thread.
	WorkerStart
	WorkerStop
	// Tick is the wake-up that a policy asked for.
	Tick
)

// An Edge is the input of a frequency policy: something that the collector is
// doing now. Edges go straight from the source to the governor and are not
// stored. They hold no pointer, so that the path does not allocate.
type Edge struct {
	Kind EdgeKind
	At   Time
	// Number is the cycle's number, or zero when not known.
	Number int64
	// Thread is the worker's thread, for WorkerStart and WorkerStop.
	Thread int32
	// Procs is GOMAXPROCS, or zero when not known.
	Procs int32
	// Work is the marking done in this cycle so far, for Tick and CycleEnd.
	Work MarkWork
	// CPU is the program's CPU time so far, for CycleStart and CycleEnd, or
	// zero when not known.
	CPU time.Duration
}

// An EdgeFeed lets a governor's process wait for a source's edges itself, so
// that nothing is relayed. Package sampler/gc makes one, and package governor
// takes it.
type EdgeFeed struct {
	// Plan describes Files. Its form is private to the running executable: pass it
	// on unchanged, and do not store it.
	Plan  []byte
	Files []*os.File
}

// Close closes the files.
func (f *EdgeFeed) Close() (err error) {
	for _, file := range f.Files {
		err = errors.Join(err, file.Close())
	}
	f.Files = nil
	return err
}
