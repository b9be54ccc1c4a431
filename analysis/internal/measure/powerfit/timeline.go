package powerfit

import (
	"iter"
	"math"
	"slices"

	"leadfoot/recording"
)

// Phase is what the collector is doing.
type Phase uint8

// The phases of a cycle, in order, and the time between cycles.
const (
	SweepTermination Phase = iota
	Mark
	MarkTermination
	Between
)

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
	cycle int
	phase Phase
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
		frequencies: l.run.Frequencies, loads: l.loads,
	}
	t.pull, t.stop = iter.Pull2(recording.Events[recording.Slices](l.run.File))
	return t
}

// step moves on to the next change or to limit, and returns the seconds passed.
func (t *timeline) step(limit recording.Time) float64 {
	if t.now >= t.until {
		t.until = min(t.updateThreads(), t.updateCycle(), t.updateClocks(), t.updateOthers())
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

func (t *timeline) updateCycle() recording.Time {
	cycles := t.run.Cycles
	for t.cycle < len(cycles) && cycles[t.cycle].End <= t.now {
		t.cycle++
	}
	t.phase, t.share = Between, 0
	if t.cycle == len(cycles) {
		return never
	}
	c := &cycles[t.cycle]
	if t.now < c.Start() {
		return c.Start()
	}
	for i, phase := range c.Phases() {
		if t.now < phase.End {
			if t.phase, t.share = Phase(i), 1; !phase.Stopped {
				t.share = t.shares[t.cycle]
			}
			return phase.End
		}
	}
	return c.End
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
