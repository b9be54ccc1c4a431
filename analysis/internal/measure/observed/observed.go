// Package observed gathers what a recording says about the run as a whole:
// its span, its cycles and the stretches around it.
package observed

import (
	"cmp"
	"slices"
	"time"

	"leadfoot/recording"
)

// A Run is the outline of a recording.
type Run struct {
	File *recording.File
	// Program is the last one that was observed.
	Program recording.Program
	// Exit is nil for a recording that was cut short.
	Exit *recording.Exit
	// Start and End bound the run. Without an Exit, they bound the part of it
	// that the recording holds in full.
	Start, End recording.Time
	// Cycles is in order of time, and each one's stamps are in order.
	Cycles []recording.Cycle
	// SweepEnds is parallel to Cycles, with zero for not known.
	SweepEnds []recording.Time
	// Missed counts the cycles that happened and are not in Cycles.
	Missed      int64
	Idle        []recording.Idle
	Frequencies []recording.Frequency
}

// Load reads the outline of f.
func Load(f *recording.File) (*Run, error) {
	r := &Run{File: f}
	program, hasProgram, err := recording.Last[recording.Program](f)
	if err != nil {
		return nil, err
	}
	r.Program = program
	if r.Idle, err = recording.All[recording.Idle](f); err != nil {
		return nil, err
	}
	if r.Frequencies, err = recording.All[recording.Frequency](f); err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Frequencies, func(a, b recording.Frequency) int { return cmp.Compare(a.At, b.At) })
	if err := r.loadCycles(); err != nil {
		return nil, err
	}
	return r, r.loadSpan(hasProgram)
}

// Duration is the length of the run.
func (r *Run) Duration() time.Duration { return r.End.Sub(r.Start) }

// Seconds gives an instant as reports do: in seconds since the start.
func (r *Run) Seconds(t recording.Time) float64 { return t.Sub(r.Start).Seconds() }

func (r *Run) loadCycles() error {
	for c, err := range recording.Events[recording.Cycle](r.File) {
		if err != nil {
			return err
		}
		c.Mark = max(c.Mark, c.SweepTermination)
		c.MarkTermination = max(c.MarkTermination, c.Mark)
		c.End = max(c.End, c.MarkTermination)
		r.Cycles = append(r.Cycles, c)
	}
	byStart := func(a, b recording.Cycle) int { return cmp.Compare(a.SweepTermination, b.SweepTermination) }
	if !slices.IsSortedFunc(r.Cycles, byStart) {
		slices.SortStableFunc(r.Cycles, byStart)
	}
	for m, err := range recording.Events[recording.Missed](r.File) {
		if err != nil {
			return err
		}
		r.Missed += m.Count
	}
	r.Missed = max(r.Missed, r.skippedNumbers())
	return r.loadSweeps()
}

// skippedNumbers finds cycles that were lost without a note, as with a damaged
// block.
func (r *Run) skippedNumbers() (n int64) {
	for i := 1; i < len(r.Cycles); i++ {
		n += max(0, r.Cycles[i].Number-r.Cycles[i-1].Number-1)
	}
	return n
}

func (r *Run) loadSweeps() error {
	sweeps, err := recording.All[recording.Sweep](r.File)
	if err != nil {
		return err
	}
	slices.SortStableFunc(sweeps, func(a, b recording.Sweep) int { return cmp.Compare(a.End, b.End) })
	r.SweepEnds = make([]recording.Time, len(r.Cycles))
	// Numbers start again when a program replaces itself, so time finds the
	// cycle and the number confirms it. Sweep termination may finish a sweep,
	// so the next cycle can have begun.
	i := 0
	for _, s := range sweeps {
		for i+1 < len(r.Cycles) && r.Cycles[i+1].End <= s.End {
			i++
		}
		if i < len(r.Cycles) && r.Cycles[i].Number == s.Number && r.Cycles[i].End <= s.End {
			r.SweepEnds[i] = s.End
		}
	}
	return nil
}
