package pauses

import (
	"cmp"
	"math"
	"slices"
	"time"

	"leadfoot/internal/hotspot/perfdata"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// pollPeriod trades the cost of waking against the pauses that are missed. The counters hold
// the times of only the latest pause of each kind.
const pollPeriod = 2 * time.Millisecond

// A pollFeed finds pauses by comparing the counters with what they were.
type pollFeed struct {
	last snapshot
	// lookedAt is when the last look began.
	lookedAt recording.Time
	origin   origin
}

// An origin bounds the instant from which the JVM counts time, which it tells nobody. A time that
// has appeared between two looks was taken between them, so each pause narrows the bounds.
type origin struct{ earliest, latest recording.Time }

func (o *origin) saw(sinceOrigin int64, after, before recording.Time) {
	o.latest = min(o.latest, before-recording.Time(sinceOrigin))
	// The JVM may lose the CPU between taking a time and storing it.
	o.earliest = min(max(o.earliest, after-recording.Time(sinceOrigin)), o.latest)
}

// estimate gives the origin and its standard error. A look that came late widens the bounds by
// much, but the JVM's own start has then given a close upper one.
func (o *origin) estimate() (recording.Time, time.Duration) {
	width := min(o.latest.Sub(o.earliest), 4*pollPeriod)
	return o.latest.Add(-min(width, pollPeriod) / 2), time.Duration(float64(width) / math.Sqrt(12))
}

func newPollFeed(j *jvm) (*pollFeed, error) {
	f := &pollFeed{lookedAt: mono.Now(), origin: origin{latest: math.MaxInt64}}
	var err error
	f.last, err = j.read()
	for _, clock := range []perfdata.Int{perfdata.Created, j.table.Ints["sun.os.hrt.ticks"]} {
		f.origin.saw(clock.In(j.file), 0, mono.Now())
	}
	return f, err
}

func (f *pollFeed) begun() int64 { return f.last.begun() }

func (f *pollFeed) step(j *jvm) (news, error) {
	from := mono.Now()
	s, err := j.read()
	if err != nil {
		return news{}, err
	}
	return f.see(s, from, mono.Now()), nil
}

// see takes a snapshot that was read between two instants.
func (f *pollFeed) see(s snapshot, from, until recording.Time) (n news) {
	for i, t := range s {
		if t.entry != f.last[i].entry {
			f.origin.saw(t.entry, f.lookedAt, until)
		}
		if t.exit != f.last[i].exit {
			f.origin.saw(t.exit, f.lookedAt, until)
		}
	}
	zero, doubt := f.origin.estimate()
	for i, t := range s {
		start, end := zero+recording.Time(t.entry), zero+recording.Time(t.exit)
		switch {
		case t.underWay():
			n.underWay = start
		case t.exit != f.last[i].exit:
			n.pauses = append(n.pauses, pause{i, start, end, doubt})
		}
	}
	slices.SortFunc(n.pauses, func(a, b pause) int { return cmp.Compare(a.start, b.start) })
	// Without a new time, a higher count is that of a pause whose start is about to be stored.
	if len(n.pauses) > 0 {
		if n.finished = s.begun(); s.underWay() {
			n.finished--
		}
	}
	f.last, f.lookedAt = s, from
	return n
}

func (*pollFeed) waitFor() (int, time.Duration) { return -1, pollPeriod }
func (*pollFeed) share(*Plan) []int             { return nil }
func (*pollFeed) close() error                  { return nil }
