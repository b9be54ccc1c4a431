package join

import (
	"slices"
	"sync"
	"time"

	"leadfoot/recording"
)

const (
	// prompt is how soon after its start a program's runtime is up, plus the
	// least delay of a line. A stream that began later than that is a child's.
	prompt = 25 * time.Millisecond
	// originError is the standard error of a runtime's start when it is estimated
	// from the earliest line, which was found 0.14 to 1.2 ms late.
	originError = 500 * time.Microsecond
	// maxStreams bounds the processes that are told apart at one time.
	maxStreams = 64
)

// Lines makes cycles from gctrace alone.
type Lines struct {
	program Program
	// started is when the program was released, before its runtime started.
	started recording.Time

	mu      sync.Mutex
	out     sequence
	streams []*stream
	own     *stream
}

// A stream is the lines of one process.
type stream struct {
	// origin is the latest that its runtime can have started.
	origin  recording.Time
	last    arrival
	waiting []arrival
	// foreign is set once it has run ahead of the program's own count.
	foreign bool
}

// NewLines returns a joiner for a program that was released at the given time.
func NewLines(p Program, started recording.Time, sink recording.Sink) *Lines {
	return &Lines{program: p, started: started, out: sequence{sink: sink}}
}

// Line implements [Joiner].
func (l *Lines) Line(text string, at recording.Time) {
	_, finished, known := l.program.Progress()
	l.mu.Lock()
	defer l.mu.Unlock()
	a, ok := l.out.parse(text, at)
	if !ok {
		return
	}
	// The runtime counts a cycle before it prints it.
	foreign := known && a.Number > finished && l.program.Running()
	s := l.continued(a, foreign)
	if s == nil {
		if len(l.streams) == maxStreams {
			l.forgetOne()
		}
		s = &stream{origin: a.latestOrigin()}
		l.streams = append(l.streams, s)
	}
	s.origin, s.last, s.foreign = min(s.origin, a.latestOrigin()), a, s.foreign || foreign
	if s.foreign || l.own != nil && s != l.own || len(s.waiting) == maxLines {
		l.out.foreign++
		return
	}
	s.waiting = append(s.waiting, a)
}

// continued returns the stream that a line fits best, or nil. A stream in which
// it is the next line beats one that would have lost lines, and then the nearer
// origin wins.
func (l *Lines) continued(a arrival, foreign bool) *stream {
	var best *stream
	var bestCost time.Duration
	for _, s := range l.streams {
		if a.Number <= s.last.Number || a.At+truncation < s.last.At+s.last.Length() || foreign && s == l.own {
			continue
		}
		cost := a.latestOrigin().Sub(s.origin).Abs()
		if a.Number != s.last.Number+1 {
			cost += maxDelay
		}
		if best == nil || cost < bestCost {
			best, bestCost = s, cost
		}
	}
	return best
}

func (l *Lines) forgetOne() {
	i := slices.IndexFunc(l.streams, func(s *stream) bool { return s != l.own })
	l.out.foreign += len(l.streams[i].waiting)
	l.streams = slices.Delete(l.streams, i, i+1)
}

// Advance implements [Joiner]. A line comes only after its cycle, so a cycle
// longer than maxDelay begins before the instant that was returned.
func (l *Lines) Advance(now recording.Time) recording.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	settled := now.Add(-maxDelay)
	l.writeUntil(settled)
	if l.own != nil && len(l.own.waiting) > 0 {
		first := l.own.waiting[0]
		settled = min(settled, l.started.Add(first.At))
	}
	return settled
}

// writeUntil writes the program's lines that came by the given time. Waiting
// lets later lines sharpen the origin, and a rival stream show itself.
func (l *Lines) writeUntil(t recording.Time) {
	origin, finished, known := l.program.Progress()
	known = known && origin != 0
	if l.own == nil {
		l.choose(t, max(origin, l.started), known && finished > 0)
	}
	for ; l.own != nil && len(l.own.waiting) > 0 && l.own.waiting[0].at <= t; l.own.waiting = l.own.waiting[1:] {
		if !known {
			origin = max(l.started, l.own.origin.Add(-originError-time.Millisecond/2))
		}
		c := l.own.waiting[0].Cycle(origin)
		if !known {
			c.StartError = quadrature(c.StartError, originError)
		}
		l.out.write(l.out.afterLast(c))
	}
}

// choose takes the stream of the oldest runtime for the program's. It must be
// about as old as the program, unless the program is known to have printed or
// nothing else can have.
func (l *Lines) choose(t, born recording.Time, hasPrinted bool) {
	var oldest *stream
	for _, s := range l.streams {
		if !s.foreign && len(s.waiting) > 0 && (oldest == nil || s.origin < oldest.origin) {
			oldest = s
		}
	}
	if oldest == nil || oldest.waiting[0].at > t {
		return
	}
	if hasPrinted || oldest.origin.Sub(born) < prompt || !l.program.SharesStderr() {
		l.own = oldest
	}
}

// Close implements [Joiner].
func (l *Lines) Close() {
	const forever = 1<<63 - 1
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeUntil(forever)
	if _, finished, ok := l.program.Progress(); ok {
		l.out.skipTo(finished)
	}
	for _, s := range l.streams {
		l.out.foreign += len(s.waiting)
	}
	l.out.close()
}
