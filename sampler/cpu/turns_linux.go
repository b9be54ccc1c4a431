package cpu

import (
	"cmp"
	"slices"

	"leadfoot/recording"
)

// turns makes slices from the moments at which threads take and leave CPUs.
type turns struct {
	// cut is the instant up to which slices have been handed out.
	cut recording.Time
	// open has the turn under way on each CPU; its Thread is zero for none.
	open []recording.Slice
	// ended has the slices not handed out, after the first taken ones.
	ended      recording.Slices
	taken      int
	lastCPU    map[int32]int32
	migrations int64
}

func newTurns(start recording.Time, cpus int) *turns {
	return &turns{cut: start, open: make([]recording.Slice, cpus), lastCPU: map[int32]int32{}}
}

// enter begins a turn. A moment that is reported after a later cut, as happens
// when a virtual CPU is paused, counts as that of the cut.
func (t *turns) enter(cpu int, thread int32, at recording.Time) {
	t.leave(cpu, at)
	t.open[cpu] = recording.Slice{Start: max(at, t.cut), CPU: int32(cpu), Thread: thread}
}

func (t *turns) leave(cpu int, at recording.Time) {
	if s := t.open[cpu]; s.Thread != 0 && at > s.Start {
		s.End = at
		t.ended = append(t.ended, s)
	}
	t.forget(cpu)
}

// forget drops a turn whose end will never be known.
func (t *turns) forget(cpu int) { t.open[cpu].Thread = 0 }

// take cuts the turns under way, and returns all slices that start before
// until. They are valid until the next call.
func (t *turns) take(until recording.Time) recording.Slices {
	t.cut = max(t.cut, until)
	for cpu, s := range t.open {
		if s.Thread != 0 && s.Start < t.cut {
			t.enter(cpu, s.Thread, t.cut)
		}
	}
	t.ended = slices.Delete(t.ended, 0, t.taken)
	slices.SortFunc(t.ended, func(a, b recording.Slice) int { return cmp.Compare(a.Start, b.Start) })
	for t.taken = 0; t.taken < len(t.ended) && t.ended[t.taken].Start < t.cut; t.taken++ {
		// The kernel's own migration counter reads zero without privileges.
		s := t.ended[t.taken]
		if last, ran := t.lastCPU[s.Thread]; !ran || last != s.CPU {
			t.lastCPU[s.Thread] = s.CPU
			if ran {
				t.migrations++
			}
		}
	}
	return t.ended[:t.taken]
}
