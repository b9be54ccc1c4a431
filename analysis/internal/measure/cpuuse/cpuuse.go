// Package cpuuse finds how much CPU time the collector and the application had in each cycle.
// It needs no meter. [Read] each part of a run and add it to [Sums], which give the [Survey] of the
// whole run. That in turn gives the [Use] of each part.
//
// The runtime times its mark workers by the wall clock, which runs on while a thread waits for a
// core. The kernel's slices show such waits, and the times are then reduced to match.
package cpuuse

import (
	"cmp"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// A Range is an estimate with its bounds.
type Range struct{ Low, Estimate, High float64 }

// Exactly returns a range without doubt.
func Exactly(x float64) Range { return Range{x, x, x} }

// Times multiplies each end by the same end of o.
func (r Range) Times(o Range) Range {
	return Range{r.Low * o.Low, r.Estimate * o.Estimate, r.High * o.High}
}

// Plus adds to each end the same end of o.
func (r Range) Plus(o Range) Range {
	return Range{r.Low + o.Low, r.Estimate + o.Estimate, r.High + o.High}
}

// A Use is the CPU use of one part of a run. All times are in seconds.
type Use struct {
	*Survey
	// Cycles is parallel to the part's.
	Cycles []Cycle
	// During has a stretch for each of the part's groups of cycles. Between has the one before each
	// group, and the one after the last. Both are nil without slices.
	During, Between []Stretch
}

// A Cycle is the CPU time of one process in one of its cycles.
type Cycle struct {
	// Collector is that of marking and pauses.
	Collector Range
	// Application is that of the rest of the process while it marked.
	Application float64
	// MarkShare is the collector's part of the CPU time that the process had while it marked.
	MarkShare float64
	// Unhindered is what Collector would be if no thread had waited for a core. It is zero without slices.
	Unhindered float64
}

// A Stretch is the CPU use of the whole command over some time.
type Stretch struct {
	Seconds, CPU float64
	// Awake is the time in which any thread ran.
	Awake float64
	// AtTop is CPU, with each second counted by its clock's part of the highest in the run.
	AtTop float64
}

// Plus returns the sum of two stretches.
func (s Stretch) Plus(o Stretch) Stretch {
	return Stretch{s.Seconds + o.Seconds, s.CPU + o.CPU, s.Awake + o.Awake, s.AtTop + o.AtTop}
}

// Limits past which the runtime's mark times say too little about CPU time.
const (
	// mostUntimed is the part of marking that may lack mark times.
	mostUntimed = 0.05
	// mostOverrun is by how much mark times may exceed all the CPU time that the process had while marking.
	mostOverrun = 0.10
	// mostShortfall is the limit of [Use.Shortfall].
	mostShortfall = 0.20
	// mostCrowded is the part of marking in which other processes may have competed for the cores.
	mostCrowded = 0.25
)

// backgroundShare is the part of GOMAXPROCS that the runtime aims to mark with.
const backgroundShare = 0.25

// Use returns the CPU use of a part, which [Read] has read.
func (v *Survey) Use(run *observed.Run, seen *Seen) *Use {
	if v.Last == 0 {
		return v.useByRuntime(run)
	}
	u := &Use{Survey: v, Cycles: make([]Cycle, len(run.Cycles)), During: seen.during, Between: seen.between}
	for i, c := range run.Cycles {
		s := &seen.cycles[i]
		mark := s.marking(c, Procs(run, c), u.Waited)
		u.Cycles[i] = Cycle{
			Collector: mark.Plus(Exactly(s.paused)), Application: s.used - mark.Estimate,
			MarkShare:  mark.Estimate / max(s.used, tiny),
			Unhindered: s.paused + s.marking(c, Procs(run, c), false).Estimate,
		}
	}
	return u
}

// tiny keeps a quotient of times finite.
const tiny = 1e-12

// Procs returns a cycle's GOMAXPROCS, or the best guess at it.
func Procs(run *observed.Run, c recording.Cycle) float64 {
	return float64(max(1, cmp.Or(c.Procs, run.File.Header.Board.Cores)))
}

// MarkSeconds returns the length of a cycle's mark phase.
func MarkSeconds(c recording.Cycle) float64 {
	mark := observed.Marking(c)
	return mark.End.Sub(mark.Start).Seconds()
}

// claimed is the runtime's time for marking, or zero if that is not known.
func claimed(c recording.Cycle) float64 {
	if c.Work == nil {
		return 0
	}
	return max(0, c.Work.Assist+c.Work.Background+c.Work.Idle).Seconds()
}

// wanted is the most time for which the process's threads can have wanted a core while it marked.
func (s *sliced) wanted(c recording.Cycle, procs float64) float64 {
	length := MarkSeconds(c)
	return max(claimed(c), s.used+length-s.awake, min(procs*length, s.used+s.absent), tiny)
}

// marking returns the CPU time of a cycle's mark workers and assists.
func (s *sliced) marking(c recording.Cycle, procs float64, waited bool) Range {
	length, most := MarkSeconds(c), min(claimed(c), s.used)
	switch {
	case c.Work == nil:
		// The collector has its usual share, or all that the process used beyond its use between cycles.
		// Assists can add to that, but the runtime limits them to about as much again.
		usual := backgroundShare * min(procs*length, s.used)
		estimate := max(usual, s.used-s.coresAround*length)
		return Range{usual, estimate, min(s.used, estimate+backgroundShare*procs*length)}
	case waited:
		// All threads are taken to have waited alike. In profiles of crowded runs that was right to a third.
		const doubt = 1.4
		estimate := claimed(c) * s.used / s.wanted(c, procs)
		return Range{estimate / doubt, estimate, min(most, estimate*doubt)}
	}
	return Exactly(most)
}
