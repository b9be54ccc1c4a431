//go:build linux

package trigger

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcprobe"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
)

type bpfFeed struct {
	ring     *gcprobe.Ring
	record   gcprobe.Record
	initTime recording.Time
	// unswept is the cycle whose SweepEnd is due.
	unswept int64
}

func (r *Reader) startBPF(file *os.File) error {
	fd, err := duplicate(file)
	if err != nil {
		return err
	}
	f := &bpfFeed{}
	if f.ring, err = gcprobe.AdoptRing(fd); err != nil {
		return err
	}
	r.feed = f
	for f.ring.Next(&f.record) {
		f.initTime = f.record.InitTime
	}
	return r.listen(fd, fromFeed)
}

func (f *bpfFeed) collect(r *Reader) {
	// An edge may bring one more with it.
	for record := &f.record; len(r.queue) < cap(r.queue)-2 && f.ring.Next(record); {
		if f.initTime == 0 {
			f.initTime = record.InitTime
		} else if record.InitTime != 0 && record.InitTime != f.initTime {
			r.gone = true
			continue
		}
		edge := recording.Edge{
			Kind: record.Kind, At: record.At, Number: int64(record.Cycles), Thread: record.Thread, Procs: record.Procs,
		}
		switch record.Kind {
		case recording.CycleStart:
			edge.Number++
		case recording.CycleEnd:
			record.Shift(r.memory.Ahead)
			edge.At, edge.Work = record.Stamps[gcstate.End], record.Work()
			if r.open.Number != edge.Number {
				continue
			}
			f.unswept = edge.Number
		case recording.SweepEnd:
			if f.unswept == 0 || edge.Number != f.unswept {
				continue
			}
			f.unswept = 0
		}
		r.push(edge)
	}
}

func (f *bpfFeed) close() error { return f.ring.Close() }

type watchFeed struct {
	rings []*perfevent.Ring
	hits  *gcprobe.Hits
	// recorder is told of a cycle's end once the governor has acted on it.
	recorder int
	owed     bool
	number   int64
	// since is the start of the last cycle before the reader was opened.
	since    recording.Time
	replaced bool
}

func (r *Reader) startWatch(plan Plan, recorder *os.File, rings []*os.File) error {
	fd, err := duplicate(recorder)
	if err != nil {
		return err
	}
	f := &watchFeed{recorder: fd, number: r.snapshot.Number(), since: r.snapshot.Stamps[gcstate.SweepTermination]}
	r.feed = f
	for i, file := range rings {
		if fd, err = duplicate(file); err != nil {
			return err
		}
		ring, err := perfevent.Follow(fd, plan.RingBytes[i], plan.Process.PID)
		if err != nil {
			return errors.Join(err, unix.Close(fd))
		}
		f.rings = append(f.rings, ring)
		if err := r.listen(fd, fromFeed); err != nil {
			return err
		}
	}
	f.hits = gcprobe.NewHits(plan.Process, f.rings)
	return nil
}

var one = [8]byte{1}

func (f *watchFeed) collect(r *Reader) {
	if f.owed {
		f.owed = false
		_, _ = unix.Write(f.recorder, one[:]) // The recorder also looks by itself.
	}
	for _, ring := range f.rings {
		ring.CatchUp()
	}
	for _, hit := range f.hits.Read() {
		switch {
		case f.replaced, hit.Stamp == gcstate.SweepTermination && hit.At <= f.since:
		case hit.Stamp == gcprobe.Exec:
			f.replaced, r.gone = true, true
		case hit.Stamp == gcstate.SweepTermination:
			f.number++
			// On arm64 the stamp may not be in memory yet, but GOMAXPROCS is.
			if r.look(); r.snapshot.Stamps[gcstate.SweepTermination] == hit.At && !r.snapshot.Starting() {
				f.number = r.snapshot.Number()
			}
			r.push(recording.Edge{Kind: recording.CycleStart, At: hit.At, Number: f.number, Procs: r.snapshot.Procs})
		case hit.Stamp == gcstate.End:
			edge := recording.Edge{Kind: recording.CycleEnd, At: hit.At, Number: r.open.Number}
			if r.look(); !r.gone && r.snapshot.Stamps[gcstate.SweepTermination] == r.open.At {
				edge.Work, f.number = r.snapshot.Work(), r.snapshot.Number()
			}
			r.push(edge)
			f.owed = true
		}
	}
}

func (f *watchFeed) close() error {
	err := unix.Close(f.recorder)
	for _, ring := range f.rings {
		err = errors.Join(err, ring.Close())
	}
	return err
}

// pollPeriod is the most by which polling is late for an edge.
const pollPeriod = time.Millisecond

type pollFeed struct {
	// handled is the latest stamp that needs no edge.
	handled recording.Time
	// previous is when memory was read before. No new stamp is much older,
	// unless a 32-bit program has written only half of it.
	previous recording.Time
}

func (r *Reader) startPoll() {
	s := &r.snapshot
	r.feed, r.period = &pollFeed{handled: s.Stamps[gcstate.SweepTermination], previous: s.At}, pollPeriod
}

func (f *pollFeed) collect(r *Reader) {
	s := &r.snapshot
	if r.gone = r.gone || r.memory.Refresh(s) != nil; r.gone {
		return
	}
	start, end := s.Stamps[gcstate.SweepTermination], s.Stamps[gcstate.End]
	finish := func() {
		if r.open.Kind != 0 && end >= r.open.At {
			edge := recording.Edge{Kind: recording.CycleEnd, At: end, Number: r.open.Number}
			if start == r.open.At {
				edge.Work = s.Work()
			}
			r.push(edge)
		}
	}
	finish()
	torn := start > f.handled && f.previous.Sub(start) > time.Second && s.Starting()
	if r.open.Kind == 0 && start > f.handled && !torn {
		f.handled = start
		r.push(recording.Edge{Kind: recording.CycleStart, At: start, Number: s.Number(), Procs: s.Procs})
		finish()
	}
	f.previous = s.At
}

func (f *pollFeed) close() error { return nil }
