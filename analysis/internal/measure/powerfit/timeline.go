package powerfit

import (
	"iter"
	"math"
	"slices"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// Phase is what the collector is doing.
type Phase uint8

// The phases of a cycle, in order.
const (
	SweepTermination Phase = iota
	Mark
	MarkTermination
)

// A Part is one of the cycles that are under way.
type Part struct {
	// Cycle is an index into the run's cycles.
	Cycle int
	Phase Phase
	// Share is its part of all the collecting at that time.
	Share float64
}

const never = recording.Time(math.MaxInt64)

// A timeline steps through the stretches in which nothing that draws power
// changes. Its fields describe the stretch that step last returned.
type timeline struct {
	*layout
	now recording.Time

	// busy counts the program's running threads in each domain, and state is
	// each domain's frequency, as an index into layout.states.
	busy, state []int
	threads     int
	// share is the collector's part of the running threads.
	share float64
	// cycles holds those that are under way, and nextCycle is the first that has not begun.
	cycles    []Part
	nextCycle int
	// others is the number of cores that other processes keep busy.
	others float64

	pull        func() (recording.Slices, error, bool)
	stop        func()
	waiting     recording.Slices
	running     []recording.Slice
	frequencies []recording.Frequency
	loads       []recording.Load
	until       recording.Time // the next change
	err         error
}

// newTimeline starts at the given instant. The caller calls stop.
func (l *layout) newTimeline(at recording.Time) *timeline {
	t := &timeline{
		layout: l, now: at, until: at, busy: make([]int, l.domains), state: slices.Clone(l.firstState),
		frequencies: l.run.Frequencies, loads: l.run.Loads,
	}
	t.pull, t.stop = iter.Pull2(recording.Events[recording.Slices](l.run.File.Between(at, l.run.HeldTo)))
	return t
}

// step moves on to the next change or to limit, and returns the seconds passed.
func (t *timeline) step(limit recording.Time) float64 {
	if t.now >= t.until {
		t.until = min(t.updateThreads(), t.updateCycles(), t.updateClocks(), t.updateOthers())
	}
	from := t.now
	t.now = min(limit, t.until)
	return float64(t.now-from) * 1e-9
}

// Each update brings some fields up to now and returns when they next change.

func (t *timeline) updateThreads() recording.Time {
	next := never
	if t.run.Exit == nil {
		// Slices can reach beyond the part of a cut run that is reported.
		if next = t.run.End; t.now >= next {
			clear(t.busy)
			t.threads = 0
			return never
		}
	}
	for t.refill() {
		s := t.waiting[0]
		if s.Start > t.now {
			next = min(next, s.Start)
			break
		}
		if t.waiting = t.waiting[1:]; s.End > t.now {
			t.running = append(t.running, s)
		}
	}
	t.running = slices.DeleteFunc(t.running, func(s recording.Slice) bool { return s.End <= t.now })
	clear(t.busy)
	for _, s := range t.running {
		t.busy[t.domainOf(int(s.CPU))]++
		next = min(next, s.End)
	}
	t.threads = len(t.running)
	return next
}

func (t *timeline) refill() bool {
	for len(t.waiting) == 0 {
		batch, err, ok := t.pull()
		if err != nil {
			t.err = err
		}
		if !ok || err != nil {
			return false
		}
		t.waiting = batch
	}
	return true
}

// updateCycles needs the threads to be up to date.
func (t *timeline) updateCycles() recording.Time {
	all, next := t.run.Cycles, never
	t.cycles = slices.DeleteFunc(t.cycles, func(p Part) bool { return all[p.Cycle].End <= t.now })
	for ; t.nextCycle < len(all); t.nextCycle++ {
		c := &all[t.nextCycle]
		if c.Start() > t.now {
			next = c.Start()
			break
		}
		if c.End > t.now {
			t.cycles = append(t.cycles, Part{Cycle: t.nextCycle})
		}
	}
	var collecting float64
	for i := range t.cycles {
		p := &t.cycles[i]
		phases := all[p.Cycle].Phases()
		for phases[p.Phase].End <= t.now {
			p.Phase++
		}
		if p.Share = t.threadsOf(all[p.Cycle].PID); !phases[p.Phase].Stopped {
			p.Share *= t.use.Cycles[p.Cycle].MarkShare
		}
		collecting, next = collecting+p.Share, min(next, phases[p.Phase].End)
	}
	if t.share = 0; collecting > 0 {
		t.share = min(1, collecting/float64(t.threads))
		for i := range t.cycles {
			t.cycles[i].Share /= collecting
		}
	}
	return next
}

// threadsOf counts the running threads of a process.
func (t *timeline) threadsOf(pid int) (n float64) {
	for _, s := range t.running {
		if observed.SameProcess(pid, t.run.Owner(s.Thread)) {
			n++
		}
	}
	return n
}

func (t *timeline) updateClocks() recording.Time {
	for ; len(t.frequencies) > 0; t.frequencies = t.frequencies[1:] {
		f := t.frequencies[0]
		if f.At > t.now {
			return f.At
		}
		if i, ok := t.stateOf[clock{f.Domain, f.KHz}]; ok {
			t.state[t.states[i].domain] = i
		}
	}
	return never
}

func (t *timeline) updateOthers() recording.Time {
	for len(t.loads) > 0 && t.loads[0].End <= t.now {
		t.loads = t.loads[1:]
	}
	if t.others = 0; len(t.loads) == 0 {
		return never
	}
	l := t.loads[0]
	if l.Start > t.now {
		return l.Start
	}
	t.others = float64(l.Others) / float64(l.End-l.Start)
	return l.End
}
