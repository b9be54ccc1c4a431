// Package cpuuse finds how much CPU time the collector and the application had in each cycle.
// It needs no meter. Call [Read], or [FromRuntime] if the recording's slices cannot be used.
//
// The runtime times its mark workers by the wall clock, which runs on while a thread waits for a
// core. The kernel's slices show such waits, and the times are then reduced to match.
package cpuuse

import (
	"cmp"
	"fmt"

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

// A Use is the CPU use of a whole run. All times are in seconds.
type Use struct {
	// Cycles is parallel to the run's.
	Cycles []Cycle
	// During has a stretch for each of the run's groups of cycles. Between has the one before each
	// group, and the one after the last. Both are nil without slices.
	During, Between []Stretch
	// Last is the end of the last slice, or zero without slices.
	Last  recording.Time
	Loads []recording.Load
	// Cores is the mean number of cores that the command kept busy, or zero if that is not known.
	Cores float64
	// Granted is the part of the time in which a thread that wanted a core had one.
	Granted float64
	// Untimed is set if the runtime's mark times are missing, and Waited if they are not CPU time.
	Untimed, Waited bool
	// Shortfall is the CPU time that threads may have waited for while marking, as a part of what they
	// had. The collector's times may be too high by as much. It is zero if they were reduced.
	Shortfall float64
	// Doubt says why the collector's CPU time is only an estimate, and what would help.
	Doubt string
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

// Read finds the CPU use of a whole run from its slices, or else as [FromRuntime] does.
func Read(run *observed.Run) (*Use, error) {
	u := &Use{Cycles: make([]Cycle, len(run.Cycles)), Granted: 1}
	seen, err := u.addSlices(run)
	if err != nil {
		return nil, err
	}
	if u.Last == 0 {
		return FromRuntime(run)
	}
	if u.Loads, err = recording.All[recording.Load](run.File); err != nil {
		return nil, err
	}
	u.findDoubt(run, seen)
	var had, wanted float64
	for i, c := range run.Cycles {
		s := &seen[i]
		mark := s.marking(c, Procs(run, c), u.Waited)
		u.Cycles[i] = Cycle{
			Collector: mark.Plus(Exactly(s.paused)), Application: s.used - mark.Estimate,
			MarkShare:  mark.Estimate / max(s.used, tiny),
			Unhindered: s.paused + s.marking(c, Procs(run, c), false).Estimate,
		}
		had, wanted = had+s.used, wanted+s.wanted(c, Procs(run, c))
	}
	if u.Waited && had > 0 {
		u.Granted = had / wanted
	} else {
		u.Granted = u.grantedInPauses(run)
	}
	return u, nil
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

func (u *Use) findDoubt(run *observed.Run, seen []sliced) {
	var timed, untimed, asked, granted, wanted float64
	for i, c := range run.Cycles {
		s := &seen[i]
		if c.Work == nil || c.End > u.Last && run.Exit == nil {
			untimed += s.used
			continue
		}
		timed, asked, granted = timed+s.used, asked+claimed(c), granted+min(claimed(c), s.used)
		// A thread that is absent may only be asleep. It counts as waiting as far as the application
		// had less than between cycles, or nothing ran at all, which marking never chooses.
		length := MarkSeconds(c)
		asUsual := claimed(c) - c.Work.Assist.Seconds() + s.coresAround*length
		wanted += max(s.used+length-s.awake, min(asUsual, s.wanted(c, Procs(run, c))))
	}
	const wallTime = ", so the runtime's mark times are not CPU time; "
	procs, cores := mostProcs(run), run.File.Header.Board.Cores
	shortfall := max(0, wanted-timed) / max(timed, tiny)
	overrun := asked > (1+mostOverrun)*granted || shortfall > mostShortfall
	u.Untimed = untimed > mostUntimed*(timed+untimed)
	u.Waited = cores > 0 && procs > cores || overrun || crowded(run, u.Loads) > mostCrowded
	if !u.Waited {
		u.Shortfall = shortfall
	}
	switch {
	case u.Untimed:
		u.Doubt = "too many cycles lack the runtime's mark times; pass --events ebpf, which then observes every process"
	case cores > 0 && procs > cores:
		u.Doubt = fmt.Sprintf("GOMAXPROCS is %d on %d cores%slower it", procs, cores, wallTime)
	case u.Waited:
		u.Doubt = "threads waited for a core" + wallTime + "stop other work or lower GOMAXPROCS"
	}
}

func mostProcs(run *observed.Run) (procs int) {
	for _, c := range run.Cycles {
		procs = max(procs, c.Procs)
	}
	return procs
}

// crowded returns the part of marking in which the machine was nearly full and
// other processes had a good part of it.
func crowded(run *observed.Run, loads []recording.Load) float64 {
	const nearlyFull, goodPart = 0.9, 0.15
	cores := float64(run.File.Header.Board.Cores)
	var crowded, all recording.Time
	for _, c := range run.Cycles {
		mark := observed.Marking(c)
		all += mark.End - mark.Start
		for len(loads) > 0 && loads[0].End <= c.Start() {
			loads = loads[1:]
		}
		for _, load := range loads {
			if load.Start >= mark.End {
				break
			}
			room := cores * float64(load.End-load.Start)
			full := room > 0 && float64(load.Program+load.Others) > nearlyFull*room
			if full && float64(load.Others) > goodPart*room {
				crowded += max(0, min(load.End, mark.End)-max(load.Start, mark.Start))
			}
		}
	}
	return float64(crowded) / float64(max(1, all))
}
