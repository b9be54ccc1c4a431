package live

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"time"

	"leadfoot/recording"
)

// A stream holds the events of one process back until all of their time have come, and passes them on
// to the piece to which they belong.
type stream struct {
	header recording.Header
	// program and exit are nil until they have been written.
	program *recording.Program
	exit    *recording.Exit
	// All before passed has been passed on. piece is nil between two pieces.
	passed recording.Time
	piece  *piece

	samples recording.Samples
	slices  recording.Slices
	others  []waiting
	// changes have been written, and their time has yet to come. nextHeader is for the next Program.
	changes    []change
	nextHeader recording.Header
	// awaited counts the Headers whose Program has yet to come. A simulated board holds that back for a while.
	awaited int
	// Each piece starts with the last samples of the one before, and with the events that still hold.
	lastSamples recording.Samples
	holding     map[subject]recording.Event
}

// mostHeld bounds what each piece repeats. No event tells of a thread's end, and a service may start millions.
const mostHeld = 2000

// A waiting event is passed on after the instant at.
type waiting struct {
	at    recording.Time
	event recording.Event
}

// A change is what the stream is about from its program's start on.
type change struct {
	header  recording.Header
	program recording.Program
}

// A subject is what an event describes. A later event on the same subject replaces it.
type subject struct {
	kind string
	id   int
}

func newStream(h recording.Header) *stream {
	h.Piece = true
	return &stream{header: h, nextHeader: h, holding: map[subject]recording.Event{}}
}

func (s *stream) add(e recording.Event) {
	switch e := e.(type) {
	case recording.Header:
		e.Piece = true
		s.nextHeader = e
		s.awaited++
	case recording.Program:
		if s.program == nil {
			s.header, s.program, s.passed = s.nextHeader, &e, e.Start
		} else {
			s.changes = append(s.changes, change{s.nextHeader, e})
		}
		s.awaited = max(0, s.awaited-1)
		for i, w := range s.others {
			if w.at == recording.Latest && s.awaited == 0 {
				s.others[i].at = e.Start + 1
			}
		}
	case recording.Exit:
		s.exit = &e
	case recording.Samples:
		s.samples = append(s.samples, e...)
	case recording.Slices:
		s.slices = append(s.slices, e...)
	default:
		at, _ := describe(e)
		// An event without a time belongs after the changes that came before it.
		if at == 0 && s.awaited > 0 {
			at = recording.Latest
		} else if at == 0 && len(s.changes) > 0 {
			at = s.changes[len(s.changes)-1].program.Start + 1
		}
		s.others = append(s.others, waiting{at, e})
	}
}

// applyChange goes on with the first change, once the piece before it has ended.
func (s *stream) applyChange() {
	next := s.changes[0]
	if next.header.Meter != s.header.Meter {
		// Raw readings mean nothing to another meter.
		s.lastSamples = nil
		s.samples = slices.DeleteFunc(s.samples, func(x recording.Sample) bool { return x.End <= s.passed })
	}
	s.header, s.program, s.changes = next.header, &next.program, s.changes[1:]
	// The processes that are still there have been written again.
	remains := map[int]bool{}
	for _, w := range s.others {
		if p, ok := w.event.(recording.Process); ok {
			remains[p.PID] = true
		}
	}
	maps.DeleteFunc(s.holding, func(_ subject, event recording.Event) bool {
		switch e := event.(type) {
		case recording.Process:
			return true
		case recording.Thread:
			return !remains[e.PID]
		case recording.Settings:
			return !remains[e.PID]
		}
		return false
	})
}

// describe returns the instant after which an event is passed on, which is zero for at once. The
// subject is the zero value unless the event also holds for later pieces.
func describe(e recording.Event) (recording.Time, subject) {
	switch e := e.(type) {
	case recording.Cycle:
		return e.End, subject{}
	case recording.Sweep:
		return e.End, subject{}
	case recording.Load:
		return e.End, subject{}
	case recording.Concurrent:
		return e.End, subject{}
	case recording.Frequency:
		return e.At, subject{"frequency", e.Domain}
	case recording.Limit:
		return e.Written, subject{"limit", e.Domain}
	case recording.Health:
		return e.At, subject{"health", 0}
	case recording.Settings:
		return e.At, subject{"settings", e.PID}
	case recording.Process:
		return e.Start + 1, subject{"process", e.PID}
	case recording.Thread:
		return 0, subject{"thread", int(e.ID)}
	case recording.Governed:
		return 0, subject{"governed", 0}
	}
	return 0, subject{}
}

// cleanCut returns the latest instant up to until at which a piece could end: the meter's readings reach
// it, unless the meter is away, and no cycle that is known is under way.
func (s *stream) cleanCut(until recording.Time) recording.Time {
	if s.exit != nil {
		until = min(until, s.exit.At)
	}
	known := s.samples
	if len(known) == 0 {
		known = s.lastSamples
	}
	if m := s.header.Meter; m != nil && len(known) > 0 {
		if reached := known[len(known)-1].End.Add(-m.Lag); until.Sub(reached) < 2*m.Period {
			until = min(until, reached)
		}
	}
	for _, w := range slices.Backward(s.others) {
		if c, ok := w.event.(recording.Cycle); ok && c.Start() < until && c.End > until {
			until = c.Start()
		}
	}
	return max(until, s.passed)
}

// passUpTo passes on what happened up to an instant, and returns the piece that took it.
func (s *stream) passUpTo(until recording.Time, keep func(time.Time) io.WriteCloser) (*piece, error) {
	if s.piece == nil {
		if err := s.startPiece(keep); err != nil {
			return nil, err
		}
	}
	s.passSamples(until)
	s.passSlices(until)
	s.others = slices.DeleteFunc(s.others, func(w waiting) bool {
		if w.at > until {
			return false
		}
		s.piece.add(w.event)
		if _, about := describe(w.event); about != (subject{}) {
			s.holding[about] = w.event
		}
		return true
	})
	s.passed = until
	return s.piece, nil
}

func (s *stream) startPiece(keep func(time.Time) io.WriteCloser) error {
	h, program := s.header, *s.program
	h.Created, h.CreatedAt = h.Created.Add(s.passed.Sub(h.CreatedAt)), s.passed
	program.Start, program.Attached = s.passed, true
	p, err := newPiece(h)
	if err != nil {
		return err
	}
	if s.piece = p; keep != nil {
		p.file = keep(h.Created)
	}
	s.piece.write(program)
	if len(s.lastSamples) > 0 {
		s.piece.write(s.lastSamples)
	}
	if len(s.holding) > mostHeld {
		maps.DeleteFunc(s.holding, func(about subject, _ recording.Event) bool { return about.kind == "thread" })
	}
	byTime := func(a, b recording.Event) int {
		x, s := describe(a)
		y, t := describe(b)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(s.kind, t.kind), cmp.Compare(s.id, t.id))
	}
	for _, e := range slices.SortedFunc(maps.Values(s.holding), byTime) {
		s.piece.write(e)
	}
	return nil
}

// passSamples also passes on the sample in which until lies.
func (s *stream) passSamples(until recording.Time) {
	if s.header.Meter == nil {
		s.samples = slices.DeleteFunc(s.samples, func(x recording.Sample) bool { return x.End <= until })
		return
	}
	n := 0
	for ; n < len(s.samples); n++ {
		x := &s.samples[n]
		if x.End.Add(-x.Window-s.header.Meter.Lag-s.header.Meter.Period) >= until {
			break
		}
		x.End = rounded(x.End, recording.Time(s.header.Meter.Period/sampleSteps))
		x.Window = rounded(x.Window, x.Window/sampleSteps)
	}
	if n > 0 {
		const repeated = 4
		s.piece.add(s.samples[:n])
		s.lastSamples = append(s.lastSamples, s.samples[max(0, n-repeated):n]...)
		s.lastSamples = slices.Delete(s.lastSamples, 0, max(0, len(s.lastSamples)-repeated))
		s.samples = slices.Delete(s.samples, 0, n)
	}
}

// passSlices cuts the slices in which until lies, and keeps their later parts.
func (s *stream) passSlices(until recording.Time) {
	var later recording.Slices
	n := 0
	for ; n < len(s.slices) && s.slices[n].Start < until; n++ {
		x := &s.slices[n]
		if x.End > until {
			later = append(later, recording.Slice{Start: until, End: x.End, CPU: x.CPU, Thread: x.Thread})
		}
		x.Start, x.End = rounded(x.Start, sliceStep), rounded(min(x.End, until), sliceStep)
	}
	if n > 0 {
		s.piece.add(s.slices[:n])
		s.slices = slices.Replace(s.slices, 0, n, later...)
	}
}
