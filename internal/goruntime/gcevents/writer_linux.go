package gcevents

import (
	"math"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/recording"
)

// A partial is what is known of one cycle so far. What is not known is zero.
type partial struct {
	number int64
	stamps [4]recording.Time
	late   bool

	// opening is what the runtime notes before the first stamp.
	opening struct {
		known  bool
		forced bool
		procs  int32
		heap   int64
	}
	// closing is what it notes in mark termination.
	closing struct {
		known            bool
		heap, live, goal int64
	}
	// work is lost as soon as the next cycle starts.
	work      recording.MarkWork
	workKnown bool
}

func (d *partial) start() recording.Time { return d.stamps[gcstate.SweepTermination] }

func (d *partial) whole() bool { return d.start() != 0 && gcstate.Ordered(d.stamps) }

// learn takes from a snapshot what belongs to this cycle.
func (d *partial) learn(s *gcstate.Snapshot) {
	start, mark, end := s.Stamps[gcstate.SweepTermination], s.Stamps[gcstate.Mark], s.Stamps[gcstate.End]
	ended := d.stamps[gcstate.End]
	nextIsStarting := s.Starting() && mark == d.stamps[gcstate.Mark]
	nextIsMarking := !s.Starting() && d.number != 0 && s.Number() == d.number+1
	switch {
	case d.start() == 0 || start < d.start():
	case start == d.start():
		d.learnOwn(s)
	case s.Finished():
	case end == ended, nextIsStarting, nextIsMarking:
		// The next cycle has begun, and has not yet overwritten this one's end.
		d.stamps[gcstate.End] = end
		termination := s.Stamps[gcstate.MarkTermination]
		if s.Starting() || termination <= end && !s.MayBeTorn(gcstate.MarkTermination) {
			d.stamps[gcstate.MarkTermination] = termination
			d.close(s)
		}
	}
}

func (d *partial) learnOwn(s *gcstate.Snapshot) {
	// A pause of zero after a cycle shows that the next has noted its opening.
	if !d.opening.known && (!s.Finished() || s.Pause != 0) {
		d.opening.known, d.opening.forced, d.opening.procs, d.opening.heap = true, s.Forced != 0, s.Procs, s.Heap[0]
	}
	if s.Starting() {
		return
	}
	d.number = s.Number()
	copy(d.stamps[:gcstate.MarkTermination], s.Stamps[:])
	// On arm64 a watchpoint reports the last stamp before it is in memory.
	ended := d.stamps[gcstate.End]
	if s.Finished() {
		d.stamps, d.late = s.Stamps, false
	} else if ended == 0 || s.At < ended {
		return
	}
	d.close(s)
	d.work, d.workKnown = s.Work(), true
}

func (d *partial) close(s *gcstate.Snapshot) {
	if !d.closing.known {
		d.closing.known, d.closing.heap, d.closing.live, d.closing.goal = true, s.Heap[1], s.Heap[2], s.Goal
	}
}

// A writer writes cycles in order and accounts for every number.
type writer struct {
	sink   recording.Sink
	layout gcstate.Layout
	// last is the highest number that is accounted for.
	last int64
	// since is the start of the last cycle before observation began.
	since recording.Time
	// unswept is the cycle whose sweep has not been written.
	unswept int64
}

// skipTo reports the cycles up to a number as missed, unless they are written.
func (l *writer) skipTo(number int64) {
	if number > l.last {
		l.sink.Write(recording.Missed{First: l.last + 1, Count: number - l.last})
		l.last = number
	}
}

// write writes a cycle, or reports it as missed if a stamp is lacking.
func (l *writer) write(d *partial) {
	if d.number <= l.last || !d.whole() {
		l.skipTo(d.number)
		return
	}
	l.skipTo(d.number - 1)
	c := recording.Cycle{
		Number: d.number, Late: d.late, Procs: int(d.opening.procs),
		SweepTermination: d.stamps[0], Mark: d.stamps[1], MarkTermination: d.stamps[2], End: d.stamps[3],
	}
	if d.opening.known && l.layout.Forced != 0 {
		c.Forced = new(d.opening.forced)
	}
	if d.opening.known && d.closing.known && l.layout.Heap != 0 {
		c.Heap = &recording.Heap{StartBytes: d.opening.heap, EndBytes: d.closing.heap, LiveBytes: d.closing.live}
		// With the collector off the goal is about the largest number there is.
		if goal := d.closing.goal; goal > 0 && goal < math.MaxInt64/2 {
			c.Heap.GoalBytes = goal
		}
	}
	if d.workKnown && l.layout.MarkTimes != 0 {
		c.Work = new(d.work)
	}
	l.sink.Write(c)
	l.last, l.unswept = d.number, d.number
}

func (l *writer) sweep(number int64, end recording.Time) {
	if number != 0 && number == l.unswept {
		l.sink.Write(recording.Sweep{Number: number, End: end})
		l.unswept = 0
	}
}
