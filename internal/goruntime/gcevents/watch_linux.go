package gcevents

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcprobe"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A watchFeed gets the stamps from watchpoints, and all else from memory if it
// looks in time.
type watchFeed struct {
	set  *perfevent.Set
	hits *gcprobe.Hits
	// cycleEnded is an eventfd, or -1. A perf ring wakes only one reader, so a
	// governor takes the wake-ups and passes the end of each cycle on.
	cycleEnded int
	numbering  numbering
}

func openWatch(s *Source, file *gobin.File) (_ feed, err error) {
	// On amd64 watchpoints and breakpoints share four registers. On arm64 each kind has its own.
	if s.options.SpareBreakpoints && file.Arch == "amd64" {
		if s.memory.Transitions, err = gcstate.DecodeTransitions(file); err != nil {
			return nil, err
		}
	}
	set, err := gcprobe.Watch(s.about.Arch, s.memory.Process, s.options.Edges)
	if err != nil {
		return nil, err
	}
	f := &watchFeed{set: set, hits: gcprobe.NewHits(s.memory.Process, set.Rings), cycleEnded: -1}
	if s.options.Edges {
		if f.cycleEnded, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
			return nil, errors.Join(fmt.Errorf("making an eventfd: %w", err), set.Close())
		}
	}
	return f, nil
}

func (f *watchFeed) rings() []int {
	var fds []int
	for _, ring := range f.set.Rings {
		fds = append(fds, ring.FD())
	}
	return fds
}

func (f *watchFeed) waitFor() ([]int, time.Duration) {
	if f.cycleEnded >= 0 {
		return []int{f.cycleEnded}, idlePeriod
	}
	return f.rings(), idlePeriod
}

func (f *watchFeed) step(s *Source) recording.Time {
	if f.cycleEnded >= 0 {
		var count [8]byte
		_, _ = unix.Read(f.cycleEnded, count[:]) // It fails only if nobody has written.
	}
	// Ending with no new hit makes the snapshot as late as all the hits.
	for hits, looked := f.hits.Read(), false; len(hits) > 0 || !looked; hits, looked = f.hits.Read(), true {
		for _, hit := range hits {
			f.numbering.hit(hit, &s.writer)
		}
		s.look()
		f.numbering.see(&s.snapshot)
	}
	return f.numbering.flush(&s.writer, s.gone)
}

func (f *watchFeed) share(plan *trigger.Plan) []int {
	for _, ring := range f.set.Rings {
		plan.RingBytes = append(plan.RingBytes, ring.Bytes())
	}
	return append([]int{f.cycleEnded}, f.rings()...)
}

func (f *watchFeed) close() error {
	err := f.set.Close()
	if f.cycleEnded >= 0 {
		err = errors.Join(err, unix.Close(f.cycleEnded))
	}
	return err
}

// A numbering numbers the cycles that watchpoints report. Each follows the one
// before, unless hits were lost; then cycles wait until memory gives the number
// of a later one.
type numbering struct {
	// cycles are successive cycles. Only the last can be under way.
	cycles []partial
	// broken is set when the first of them may not follow the writer's last.
	broken bool
	// replaced is set when the process has run another program.
	replaced bool
}

func (c *numbering) hit(hit gcprobe.Hit, l *writer) {
	var last *partial
	if n := len(c.cycles); n > 0 && c.cycles[n-1].stamps[gcstate.End] == 0 {
		last = &c.cycles[n-1]
	}
	switch {
	case c.replaced:
	case hit.Stamp == gcprobe.Exec:
		c.replaced = true
	case hit.Stamp == gcprobe.Overflow:
		c.dropUnnumbered(l)
	case hit.Stamp == gcstate.SweepTermination:
		if last != nil {
			c.dropUnnumbered(l)
		}
		if hit.At > l.since {
			c.cycles = append(c.cycles, partial{stamps: [4]recording.Time{hit.At}, late: hit.Late})
		}
	case last == nil:
		// The end of a cycle that was under way when we came, or was written
		// from memory a moment before its last hit.
	case hit.Stamp == gcstate.Mark && last.stamps[gcstate.MarkTermination] != 0:
		c.dropUnnumbered(l)
	default:
		// Mark termination starts again if it finds more to mark.
		last.stamps[hit.Stamp], last.late = hit.At, last.late || hit.Late
	}
}

// dropUnnumbered gives up on the cycles that have no number, since hits are lost.
func (c *numbering) dropUnnumbered(l *writer) {
	c.flush(l, false)
	c.cycles, c.broken = c.cycles[:0], true
}

func (c *numbering) see(s *gcstate.Snapshot) {
	for i := max(0, len(c.cycles)-2); i < len(c.cycles); i++ {
		c.cycles[i].learn(s)
	}
}

// flush writes the cycles that have ended and whose numbers are known, and
// returns the start of the first that remains, or zero.
func (c *numbering) flush(l *writer, final bool) recording.Time {
	first := l.last + 1
	known := slices.IndexFunc(c.cycles, func(d partial) bool { return d.number != 0 })
	if known >= 0 {
		first, c.broken = c.cycles[known].number-int64(known), false
	}
	n := 0
	for ; !c.broken && n < len(c.cycles) && c.cycles[n].stamps[gcstate.End] != 0; n++ {
		c.cycles[n].number = first + int64(n)
		l.write(&c.cycles[n])
	}
	c.cycles = slices.Delete(c.cycles, 0, n)
	if final && c.broken {
		l.sink.Write(warning.EventsOverflow.With("The last cycles came faster than Leadfoot could read them, so " +
			"their number is not known. Use --events ebpf, or leave Leadfoot more CPU time."))
		c.cycles, c.broken = nil, false
	}
	if len(c.cycles) == 0 {
		return 0
	}
	return c.cycles[0].start()
}
