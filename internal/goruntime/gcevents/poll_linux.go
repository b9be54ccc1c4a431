package gcevents

import (
	"time"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/recording"
)

// pollPeriod trades the cost of waking against the shortest cycle that is sure
// to be seen. It has no bearing on the stamps, which are exact.
const pollPeriod = 2 * time.Millisecond

// A pollFeed pieces cycles together from snapshots. One snapshot between two
// cycles is enough, and so is one in each of two successive mark phases.
type pollFeed struct {
	current partial
}

func (f *pollFeed) waitFor() ([]int, time.Duration) { return nil, pollPeriod }

func (f *pollFeed) step(s *Source) recording.Time {
	s.look()
	f.see(&s.snapshot, &s.writer)
	return f.current.start()
}

func (f *pollFeed) see(s *gcstate.Snapshot, l *writer) {
	d := &f.current
	if start := s.Stamps[gcstate.SweepTermination]; start != d.start() {
		d.learn(s)
		l.write(d)
		*d = partial{}
		if s.Number() <= l.last {
			return
		}
		d.stamps[gcstate.SweepTermination] = start
	}
	if d.learn(s); d.whole() {
		l.write(d)
		*d = partial{}
	}
}

func (f *pollFeed) share(*trigger.Plan) []int { return nil }

func (f *pollFeed) close() error { return nil }
