// Package observed gathers what a recording says about the run as a whole:
// its span, its cycles and the stretches around it.
package observed

import (
	"cmp"
	"slices"
	"sort"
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
	// Skipped counts the recording's cycles that come before Cycles. It is zero for a whole run.
	Skipped int
	// Missed counts the cycles that happened and are not in Cycles.
	Missed      int64
	Idle        []recording.Idle
	Frequencies []recording.Frequency
}

// Load reads the outline of f.
func Load(f *recording.File) (*Run, error) {
	program, hasProgram, programErr := recording.Last[recording.Program](f)
	idle, idleErr := recording.All[recording.Idle](f)
	frequencies, frequenciesErr := recording.All[recording.Frequency](f)
	if err := cmp.Or(programErr, idleErr, frequenciesErr); err != nil {
		return nil, err
	}
	r := &Run{File: f, Program: program, Idle: idle, Frequencies: frequencies}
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

// Within returns the part of the run from start to end, with the cycles and sweeps that lie
// wholly in it. It returns r itself for the whole run, and never changes r.
func (r *Run) Within(start, end recording.Time) *Run {
	if start == r.Start && end == r.End {
		return r
	}
	part := *r
	part.Start = start
	part.Skipped = sort.Search(len(r.Cycles), func(i int) bool { return r.Cycles[i].Start() >= start })
	part.Cycles, part.SweepEnds = r.Cycles[part.Skipped:], slices.Clone(r.SweepEnds[part.Skipped:])
	part.endAt(end)
	part.End = end // endAt stops before a cycle that crosses the end, and a window does not.
	return &part
}

// Edges returns the start of each phase of a cycle, the end of the cycle, and the end of its
// sweep, which is zero when not known.
func (r *Run) Edges(cycle int) (edges [5]recording.Time) {
	for i, phase := range r.Cycles[cycle].Phases() {
		edges[i], edges[i+1] = phase.Start, phase.End
	}
	edges[4] = r.SweepEnds[cycle]
	return edges
}

func (r *Run) loadCycles() error {
	for c, err := range recording.Events[recording.Cycle](r.File) {
		if err != nil {
			return err
		}
		latest := c.Start()
		r.Cycles = append(r.Cycles, c.Retimed(func(t recording.Time) recording.Time {
			latest = max(latest, t)
			return latest
		}))
	}
	byStart := func(a, b recording.Cycle) int { return cmp.Compare(a.Start(), b.Start()) }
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

// Marking returns the phase in which the collector works beside the program.
func Marking(c recording.Cycle) recording.Phase {
	for _, phase := range c.Phases() {
		if !phase.Stopped {
			return phase
		}
	}
	return recording.Phase{Start: c.End, End: c.End}
}
