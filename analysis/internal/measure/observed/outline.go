// Package observed gathers what a recording says about a run: its span, its cycles and the stretches
// around it.
//
// An [Outline] holds what is known of the whole run. The cycles are too many for that, so the run is
// divided into parts, and [Outline.Parts] loads one at a time. Most recordings have only one part.
package observed

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"leadfoot/recording"
)

// PartCycles is the usual number of cycles in a part, which bounds the memory of a report.
const PartCycles = 4000

// An Outline is what is known of a whole run. It is not safe for concurrent use.
type Outline struct {
	File *recording.File
	// Program is the last one that was observed.
	Program recording.Program
	// Exit is nil for a recording that was cut short.
	Exit *recording.Exit
	// Start and End bound the run. Without an Exit, they bound the stretch of it
	// that the recording holds in full.
	Start, End recording.Time
	// Processes is in order of their starts. It is empty if no collector was observed.
	Processes []Process
	Idle      []recording.Idle
	// Clocks has the first use of each frequency in each domain, in order of time.
	Clocks []recording.Frequency
	// CycleCount counts the cycles that were seen, and CycleTime sums their lengths.
	CycleCount int64
	CycleTime  time.Duration

	// cycleReach covers all cycles. Those that end after endBy are left out.
	cycleReach reach
	endBy      recording.Time
	// owners maps threads to the IDs of their processes, and byPID those to indices into Processes.
	owners map[int32]int
	byPID  map[int][]int

	parts []bounds
	// allCycles is nil unless the run has one part.
	allCycles []recording.Cycle
	// loaded is the part that was loaded last, or nil.
	loaded *Run
}

// Load reads the outline of f, and divides it into parts of about so many cycles.
func Load(f *recording.File, partCycles int) (*Outline, error) {
	program, hasProgram, programErr := recording.Last[recording.Program](f)
	idle, idleErr := recording.All[recording.Idle](f)
	o := &Outline{File: f, Program: program, Idle: idle, endBy: recording.Latest}
	counter, processErr := o.loadProcesses()
	d := divider{partCycles: partCycles}
	if err := cmp.Or(programErr, idleErr, processErr, d.readOthers(f), o.loadClocks()); err != nil {
		return nil, err
	}
	var batches int
	for cycles, err := range sortedCycles(f, partCycles) {
		if err != nil {
			return nil, err
		}
		for i := range cycles {
			c := &cycles[i]
			o.CycleCount, o.CycleTime = o.CycleCount+1, o.CycleTime+c.End.Sub(c.Start())
			o.cycleReach.add(c.Start(), c.End)
			counter.add(c)
			d.add(c)
		}
		o.allCycles, batches = cycles, batches+1
	}
	counter.finish()
	if o.parts = d.parts(); len(o.parts) > 1 || batches > 1 {
		o.allCycles = nil
		if err := o.findInForce(); err != nil {
			return nil, err
		}
	}
	return o, o.loadSpan(hasProgram)
}

// Duration is the length of the run.
func (o *Outline) Duration() time.Duration { return o.End.Sub(o.Start) }

// FirstCycle returns the start of the first cycle, or zero.
func (o *Outline) FirstCycle() recording.Time { return o.cycleReach.first }

// MeanCycle returns the mean length of a cycle, or zero.
func (o *Outline) MeanCycle() time.Duration { return o.CycleTime / time.Duration(max(1, o.CycleCount)) }

func (o *Outline) loadClocks() error {
	first := map[[2]int]int{}
	for f, err := range recording.Events[recording.Frequency](o.File) {
		if err != nil {
			return err
		}
		key := [2]int{f.Domain, f.KHz}
		if i, seen := first[key]; seen {
			o.Clocks[i].At = min(o.Clocks[i].At, f.At)
		} else {
			first[key], o.Clocks = len(o.Clocks), append(o.Clocks, f)
		}
	}
	slices.SortStableFunc(o.Clocks, byInstant)
	return nil
}

func byInstant(a, b recording.Frequency) int { return cmp.Compare(a.At, b.At) }

// sortedCycles yields the cycles in order of their starts, in batches whose storage it reuses. They are
// recorded in order of their ends, so it holds so many back for those that started earlier.
func sortedCycles(f *recording.File, held int) iter.Seq2[[]recording.Cycle, error] {
	return func(yield func([]recording.Cycle, error) bool) {
		var cycles []recording.Cycle
		for c, err := range recording.Events[recording.Cycle](f) {
			if err != nil {
				yield(nil, err)
				return
			}
			if cycles = append(cycles, withOrderedStamps(c)); len(cycles) == 2*held {
				if !yield(sortByStart(cycles)[:held], nil) {
					return
				}
				cycles = slices.Delete(cycles, 0, held)
			}
		}
		yield(sortByStart(cycles), nil)
	}
}

func withOrderedStamps(c recording.Cycle) recording.Cycle {
	latest := c.Start()
	return c.Retimed(func(t recording.Time) recording.Time {
		latest = max(latest, t)
		return latest
	})
}

func sortByStart(cycles []recording.Cycle) []recording.Cycle {
	byStart := func(a, b recording.Cycle) int { return cmp.Compare(a.Start(), b.Start()) }
	if !slices.IsSortedFunc(cycles, byStart) {
		slices.SortStableFunc(cycles, byStart)
	}
	return cycles
}
