package gc

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcprobe"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// A watchFeed gets the stamps from watchpoints, and all else from memory if it
// looks in time.
type watchFeed struct {
	set  *perfevent.Set
	hits *gcprobe.Hits
	// nudge is an eventfd, or -1. A perf ring wakes only one reader, so a
	// governor takes the wake-ups and passes the end of each cycle on.
	nudge int
	chain chain
}

func openWatch(s *Source) (feed, error) {
	set, err := gcprobe.Watch(s.arch, s.memory.Process, s.options.Edges)
	if err != nil {
		return nil, err
	}
	f := &watchFeed{set: set, hits: gcprobe.NewHits(s.memory.Process, set.Rings), nudge: -1}
	if s.options.Edges {
		if f.nudge, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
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

func (f *watchFeed) pace() ([]int, time.Duration) {
	if f.nudge >= 0 {
		return []int{f.nudge}, sampler.Interval
	}
	return f.rings(), sampler.Interval
}

func (f *watchFeed) step(s *Source) recording.Time {
	if f.nudge >= 0 {
		var count [8]byte
		_, _ = unix.Read(f.nudge, count[:]) // It fails only if nobody has written.
	}
	// Ending with no new hit makes the snapshot as late as all the hits.
	for hits, looked := f.hits.Read(), false; len(hits) > 0 || !looked; hits, looked = f.hits.Read(), true {
		for _, hit := range hits {
			f.chain.hit(hit, &s.ledger)
		}
		s.look()
		f.chain.see(&s.snapshot)
	}
	return f.chain.flush(&s.ledger, s.gone)
}

func (f *watchFeed) share(plan *trigger.Plan) []int {
	for _, ring := range f.set.Rings {
		plan.RingBytes = append(plan.RingBytes, ring.Bytes())
	}
	return append([]int{f.nudge}, f.rings()...)
}

func (f *watchFeed) close() error {
	err := f.set.Close()
	if f.nudge >= 0 {
		err = errors.Join(err, unix.Close(f.nudge))
	}
	return err
}

// A chain numbers the cycles that watchpoints report. Each follows the one
// before, unless hits were lost; then cycles wait until memory gives the number
// of a later one.
type chain struct {
	// drafts are successive cycles. Only the last can be under way.
	drafts []draft
	// broken is set when the first of them may not follow the ledger's last.
	broken bool
	// replaced is set when the process has run another program.
	replaced bool
}

func (c *chain) hit(hit gcprobe.Hit, l *ledger) {
	var last *draft
	if n := len(c.drafts); n > 0 && c.drafts[n-1].stamps[gcstate.End] == 0 {
		last = &c.drafts[n-1]
	}
	switch {
	case c.replaced:
	case hit.Stamp == gcprobe.Exec:
		c.replaced = true
	case hit.Stamp == gcprobe.Overflow:
		c.breakOff(l)
	case hit.Stamp == gcstate.SweepTermination:
		if last != nil {
			c.breakOff(l)
		}
		if hit.At > l.since {
			c.drafts = append(c.drafts, draft{stamps: [4]recording.Time{hit.At}, late: hit.Late})
		}
	case last == nil:
		// The end of a cycle that was under way when we came, or was written
		// from memory a moment before its last hit.
	case hit.Stamp == gcstate.Mark && last.stamps[gcstate.MarkTermination] != 0:
		c.breakOff(l)
	default:
		// Mark termination starts again if it finds more to mark.
		last.stamps[hit.Stamp], last.late = hit.At, last.late || hit.Late
	}
}

// breakOff gives up on the cycles that have no number, since hits are lost.
func (c *chain) breakOff(l *ledger) {
	c.flush(l, false)
	c.drafts, c.broken = c.drafts[:0], true
}

func (c *chain) see(s *gcstate.Snapshot) {
	for i := max(0, len(c.drafts)-2); i < len(c.drafts); i++ {
		c.drafts[i].learn(s)
	}
}

// flush writes the cycles that have ended and whose numbers are known, and
// returns the start of the first that remains, or zero.
func (c *chain) flush(l *ledger, final bool) recording.Time {
	first := l.last + 1
	known := slices.IndexFunc(c.drafts, func(d draft) bool { return d.number != 0 })
	if known >= 0 {
		first, c.broken = c.drafts[known].number-int64(known), false
	}
	n := 0
	for ; !c.broken && n < len(c.drafts) && c.drafts[n].stamps[gcstate.End] != 0; n++ {
		c.drafts[n].number = first + int64(n)
		l.write(&c.drafts[n])
	}
	c.drafts = slices.Delete(c.drafts, 0, n)
	if final && c.broken {
		l.sink.Write(recording.Warning{Code: "events_overflow", Message: "the last cycles came faster than they could be read, " +
			"so their number is not known; use --events ebpf, or leave leadfoot more CPU time"})
		c.drafts, c.broken = nil, false
	}
	if len(c.drafts) == 0 {
		return 0
	}
	return c.drafts[0].start()
}
