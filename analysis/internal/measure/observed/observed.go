// Package observed gathers what a recording says about the run as a whole:
// its span, its cycles and the stretches around it.
package observed

import (
	"cmp"
	"iter"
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
	// Processes is in order of their starts. It is empty if no collector was observed.
	Processes []Process
	// Cycles is in order of their starts, and each one's stamps are in order. Those of
	// different processes can overlap.
	Cycles []recording.Cycle
	// SweepEnds is parallel to Cycles, with zero for not known.
	SweepEnds []recording.Time
	// ProcessOf is parallel to Cycles, and holds indices into Processes.
	ProcessOf   []int
	Concurrent  []recording.Concurrent
	Idle        []recording.Idle
	Frequencies []recording.Frequency

	// wholeIndex is parallel to Cycles for a part of a run, and nil for a whole one.
	wholeIndex []int
	// owners maps threads to the IDs of their processes.
	owners map[int32]int
}

// Load reads the outline of f.
func Load(f *recording.File) (*Run, error) {
	program, hasProgram, programErr := recording.Last[recording.Program](f)
	idle, idleErr := recording.All[recording.Idle](f)
	frequencies, frequenciesErr := recording.All[recording.Frequency](f)
	concurrent, concurrentErr := recording.All[recording.Concurrent](f)
	if err := cmp.Or(programErr, idleErr, frequenciesErr, concurrentErr); err != nil {
		return nil, err
	}
	r := &Run{File: f, Program: program, Idle: idle, Frequencies: frequencies, Concurrent: concurrent}
	slices.SortStableFunc(r.Frequencies, func(a, b recording.Frequency) int { return cmp.Compare(a.At, b.At) })
	for _, load := range []func() error{r.loadCycles, r.loadProcesses, r.loadSweeps} {
		if err := load(); err != nil {
			return nil, err
		}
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
	part.Start, part.End = start, end
	part.keepCycles(start, end)
	// A missed cycle has no time, so only the cycles around it can place it in the part.
	part.Processes = slices.Clone(r.Processes)
	for p, n := range part.skippedNumbers() {
		part.Processes[p].Missed = n
	}
	return &part
}

// keepCycles drops the cycles and sweeps that do not lie wholly between start and end. It leaves the old
// slices unchanged.
func (r *Run) keepCycles(start, end recording.Time) {
	all := *r
	r.Cycles, r.SweepEnds, r.ProcessOf, r.wholeIndex = nil, nil, nil, nil
	for i, c := range all.Cycles {
		if c.Start() < start || c.End > end {
			continue
		}
		swept := all.SweepEnds[i]
		if swept > end {
			swept = 0
		}
		r.Cycles, r.SweepEnds = append(r.Cycles, c), append(r.SweepEnds, swept)
		r.ProcessOf, r.wholeIndex = append(r.ProcessOf, all.ProcessOf[i]), append(r.wholeIndex, i)
	}
}

// WholeIndex returns the index that one of the cycles has in the whole run.
func (r *Run) WholeIndex(cycle int) int {
	if r.wholeIndex == nil {
		return cycle
	}
	return r.wholeIndex[cycle]
}

// A Group is a stretch in which some process is always in a cycle. It is one cycle, unless
// those of several processes overlap.
type Group struct {
	Start, End recording.Time
	// The group's cycles are Cycles[From:To], and Cycles[Last] ends it.
	From, To, Last int
}

// Groups yields the groups in order of time.
func (r *Run) Groups() iter.Seq[Group] {
	return func(yield func(Group) bool) {
		for i := 0; i < len(r.Cycles); {
			g := Group{Start: r.Cycles[i].Start(), End: r.Cycles[i].End, From: i, Last: i}
			for i++; i < len(r.Cycles) && r.Cycles[i].Start() < g.End; i++ {
				if r.Cycles[i].End > g.End {
					g.End, g.Last = r.Cycles[i].End, i
				}
			}
			if g.To = i; !yield(g) {
				return
			}
		}
	}
}

// Edges returns the start of each phase of a cycle, the end of the cycle, and the end of its
// sweep, which is zero when not known. A cycle that is one pause has the later phases empty.
func (r *Run) Edges(cycle int) (edges [5]recording.Time) {
	c := &r.Cycles[cycle]
	edges = [5]recording.Time{c.End, c.End, c.End, c.End, r.SweepEnds[cycle]}
	for i, phase := range c.Phases() {
		edges[i] = phase.Start
	}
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
	return nil
}

func (r *Run) loadSweeps() error {
	sweeps, err := recording.All[recording.Sweep](r.File)
	if err != nil {
		return err
	}
	slices.SortStableFunc(sweeps, func(a, b recording.Sweep) int { return cmp.Compare(a.End, b.End) })
	if r.SweepEnds = make([]recording.Time, len(r.Cycles)); len(sweeps) == 0 {
		return nil
	}
	// Numbers start again when a program replaces itself, so a sweep belongs to the latest cycle
	// of its process that has ended, and the number confirms it.
	latest := map[int]int{}
	byPID := map[int][]int{}
	for i, c := range r.Cycles {
		byPID[c.PID] = append(byPID[c.PID], i)
	}
	for _, s := range sweeps {
		own, n := byPID[s.PID], latest[s.PID]
		for n < len(own) && r.Cycles[own[n]].End <= s.End {
			n++
		}
		if latest[s.PID] = n; n > 0 && r.Cycles[own[n-1]].Number == s.Number {
			r.SweepEnds[own[n-1]] = s.End
		}
	}
	return nil
}

// Working returns the phase in which the collector does most of its work.
func Working(c recording.Cycle) recording.Phase {
	if c.Kind != "" {
		return c.Phases()[0]
	}
	return Marking(c)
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
