// Package gccost estimates what a run would have saved had collection been free.
//
// A [Survey] of the whole run finds what each cycle took in CPU time, and by how much it delayed the
// program. A [Sum] adds cycles up, and gives their cost at a board's [Power]. docs/method.md gives
// the reasoning, and the evidence for each constant.
package gccost

import (
	"cmp"
	"iter"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// A Range is an estimate with its bounds.
type Range = cpuuse.Range

// A Cycle is what one collection took, in seconds.
type Cycle struct {
	// Marking is the CPU time of marking and pauses. Other is that of write barriers, sweeping and scavenging.
	Marking, Other Range
	// Delay is how much later the command's work ended.
	Delay Range
}

// The runtime does not time barriers or sweeping. In profiles of six programs, the median was near
// each estimate here, and all lay within its bounds.
var (
	// barrierShare is the part of the application's CPU time during marking that goes to write barriers.
	barrierShare = Range{Low: 0.05, Estimate: 0.2, High: 0.45}
	// sweepRate is the time to sweep and scavenge a byte of the heap, over the time to mark a live one.
	sweepRate = Range{Low: 0, Estimate: 0.08, High: 0.3}
)

// A Profile is the CPU time that stack samples show for barriers, sweeping and scavenging in one process.
type Profile struct {
	PID     int
	Seconds float64
}

// A Survey sums what the cycles of a whole run took. Add each part to it before asking anything else.
type Survey struct {
	// Profile, unless nil, replaces the usual rates.
	Profile *Profile

	// usual is the time at the usual rates for what the profile shows.
	usual float64
	// caughtUp is the part of cpu that was spent while the program had time to spare.
	cpu, caughtUp float64
	// wanted is the CPU time that the application wanted during so many seconds of marking.
	wanted, seconds float64
	cores           float64
}

// Add takes the next part.
func (s *Survey) Add(run *observed.Run, use *cpuuse.Use) {
	e := estimator{run: run, use: use, Cycles: make([]Cycle, len(run.Cycles))}
	s.cores = use.Cores
	for number, g := range ownGroups(run) {
		caughtUp := e.addGroup(number, g)
		for i := g.From; i < g.To; i++ {
			cpu, length := use.Cycles[i].Collector.Estimate, cpuuse.MarkSeconds(run.Cycles[i])
			s.cpu, s.caughtUp = s.cpu+cpu, s.caughtUp+caughtUp*cpu
			cores, _ := e.demand(i)
			s.wanted, s.seconds = s.wanted+cores*length, s.seconds+length
			if s.Profile != nil && observed.SameProcess(run.Cycles[i].PID, s.Profile.PID) {
				barriers, sweep := e.usualOther(i)
				s.usual += barriers.Estimate + sweep.Estimate
			}
		}
	}
}

// CaughtUp is the part of the collector's CPU time that was spent while the program had time to spare.
func (s *Survey) CaughtUp() float64 { return ratio(s.caughtUp, s.cpu) }

// Cores is the mean number of cores that the command kept busy.
func (s *Survey) Cores() float64 { return cmp.Or(s.cores, max(1, ratio(s.wanted, s.seconds))) }

// Times returns a list that is parallel to a part's cycles, and says what each of its own took.
func (s *Survey) Times(run *observed.Run, use *cpuuse.Use) []Cycle {
	e := estimator{run: run, use: use, profile: s.Profile, Cycles: make([]Cycle, len(run.Cycles))}
	if s.Profile != nil {
		e.profileScale = ratio(s.Profile.Seconds, s.usual)
	}
	for number, g := range ownGroups(run) {
		e.addGroup(number, g)
	}
	return e.Cycles
}

// ownGroups yields a part's own groups, each with its number among all that the part holds.
func ownGroups(run *observed.Run) iter.Seq2[int, observed.Group] {
	return func(yield func(int, observed.Group) bool) {
		number := 0
		for g := range run.Groups() {
			if run.Owns(g.Start) && !yield(number, g) {
				return
			}
			number++
		}
	}
}

// ratio is x over y, or zero if y is not positive.
func ratio(x, y float64) float64 {
	if y <= 0 {
		return 0
	}
	return x / y
}

func clamp(x, low, high float64) float64 { return max(low, min(high, x)) }

type estimator struct {
	Cycles  []Cycle
	run     *observed.Run
	use     *cpuuse.Use
	profile *Profile
	// profileScale is the profile's time over that at the usual rates.
	profileScale float64
}

// usualOther returns the CPU time of a cycle's barriers and of its sweep, at the usual rates.
func (e *estimator) usualOther(cycle int) (barriers, sweep Range) {
	if e.run.Cycles[cycle].Kind != "" {
		return barriers, sweep // A pause leaves nothing to sweep, and nothing shows such a runtime's barriers.
	}
	// The time to mark a small live heap is mostly that of its roots, and says little about a byte.
	const usualHeapToLive, mostHeapToLive = 2, 10
	use, heapToLive := e.use.Cycles[cycle], float64(usualHeapToLive)
	if h := e.run.Cycles[cycle].Heap; h != nil {
		heapToLive = clamp(float64(h.EndBytes)/float64(max(1, h.LiveBytes)), 1, mostHeapToLive)
	}
	application := use.Application
	if e.use.During == nil {
		cores, _ := e.demand(cycle)
		application = min(application, cores*cpuuse.MarkSeconds(e.run.Cycles[cycle]))
	}
	return barrierShare.Times(cpuuse.Exactly(application)),
		sweepRate.Times(cpuuse.Exactly(heapToLive * use.Collector.Estimate))
}

// other is like usualOther, but follows the profile if the cycle's process has one.
func (e *estimator) other(cycle int) (barriers, sweep Range) {
	barriers, sweep = e.usualOther(cycle)
	if e.profile == nil || !observed.SameProcess(e.run.Cycles[cycle].PID, e.profile.PID) {
		return barriers, sweep
	}
	// Samples are few, and do not show the part of a barrier that is compiled into the application.
	scale := Range{Low: 0.7, Estimate: 1, High: 1.5}.Times(cpuuse.Exactly(e.profileScale))
	return scale.Times(cpuuse.Exactly(barriers.Estimate)), scale.Times(cpuuse.Exactly(sweep.Estimate))
}

// work returns the runtime's mark times, or its aim for them if they are not known.
func (e *estimator) work(c recording.Cycle) (assist, background, idle float64) {
	if w := c.Work; w != nil {
		return max(0, w.Assist).Seconds(), max(0, w.Background).Seconds(), max(0, w.Idle).Seconds()
	}
	return 0, cpuuse.Procs(e.run, c) * cpuuse.MarkSeconds(c) / 4, 0
}

// FirstCycle stands for a missed cycle of a process that has no other to go by. Such a process
// was brief, and the first cycles of a program take about a millisecond.
var FirstCycle = Cycle{Marking: Range{Low: 0, Estimate: 1e-3, High: 3e-3}}
