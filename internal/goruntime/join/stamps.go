package join

import (
	"slices"
	"sync"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// Stamps joins lines to the cycles of a source that reads the runtime's stamps.
// It is that source's sink. A line adds what the source could not read, checks
// the stamps, and stands in for a cycle that the source missed.
type Stamps struct {
	program Program

	mu     sync.Mutex
	out    sequence
	cycles []recording.Cycle
	lines  []arrival
	// origin is when the runtime started, or zero.
	origin recording.Time
	// known is the highest number that the source has mentioned.
	known int64
	// lastLine is the latest line's number. rival is set once one has shown a
	// second runtime, by failing to rise or by being ahead of the program's count.
	lastLine int64
	rival    bool
	// gap is set from the source's missing a cycle until the program is next asked
	// whether it is alone on its standard error.
	gap, alone bool

	filled, disputed int
}

// NewStamps returns a joiner for a program that was started with gctrace.
func NewStamps(p Program, sink recording.Sink) *Stamps {
	return &Stamps{program: p, out: sequence{sink: sink}}
}

// Write takes an event from the source.
func (s *Stamps) Write(e recording.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch e := e.(type) {
	case recording.Cycle:
		s.cycles = append(s.cycles, e)
		s.known = max(s.known, e.Number)
	case recording.Missed:
		s.known, s.gap = max(s.known, e.First+e.Count-1), true
	default:
		s.out.sink.Write(e)
	}
}

// Line implements [Joiner].
func (s *Stamps) Line(text string, at recording.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, ok := s.out.parse(text, at)
	if !ok {
		return
	}
	s.rival = s.rival || a.Number <= s.lastLine
	s.lastLine = a.Number
	if len(s.lines) == maxLines {
		s.lines = s.lines[1:]
		s.out.foreign++
	}
	s.lines = append(s.lines, a)
}

// Advance implements [Joiner].
func (s *Stamps) Advance(now recording.Time) recording.Time {
	s.learnRival()
	s.learnCompany()
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.cycles) > 0 {
		c := s.cycles[0]
		if s.find(c) < 0 && now.Sub(c.End) < maxDelay+BatchDelay {
			return c.SweepTermination
		}
		s.writeFirst()
	}
	return now
}

// look notes the origin, and returns the program's count of cycles if it can be
// read. It asks outside the lock, since the source may hold its own while it
// calls Write.
func (s *Stamps) look() (finished int64, ok bool) {
	origin, finished, ok := s.program.Progress()
	if ok = ok && origin != 0; ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.origin = origin
	}
	return finished, ok
}

// learnRival relies on the runtime counting a cycle before it prints it.
func (s *Stamps) learnRival() {
	s.mu.Lock()
	printed, rival := s.lastLine, s.rival
	s.mu.Unlock()
	if finished, ok := s.look(); ok && !rival && printed > finished && s.program.Running() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rival = true
	}
}

// learnCompany asks only when a line will have to stand in, since asking is
// costly. Like look, it asks outside the lock.
func (s *Stamps) learnCompany() {
	s.mu.Lock()
	gap := s.gap
	s.gap = false
	s.mu.Unlock()
	if gap {
		shared := s.program.SharesStderr()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.alone = !shared
	}
}

// couldBeOwn reports whether a line can be the program's. One that came late
// looks like that of a younger process, if there can be any.
func (s *Stamps) couldBeOwn(a arrival) bool {
	return s.alone && !s.rival || a.latestOrigin().Sub(s.origin) < maxDelay
}

// find returns the index of c's line, or -1.
func (s *Stamps) find(c recording.Cycle) int {
	return slices.IndexFunc(s.lines, func(a arrival) bool {
		if a.Number != c.Number {
			return false
		}
		if s.origin == 0 || c.Late {
			return a.at >= c.SweepTermination && (a.Agrees(c) || c.Late && a.at.Sub(c.End).Abs() < maxDelay)
		}
		return s.origin.Add(a.At).Sub(c.SweepTermination).Abs() < truncation
	})
}

func (s *Stamps) take(i int) arrival {
	a := s.lines[i]
	s.lines = slices.Delete(s.lines, i, i+1)
	return a
}

func (s *Stamps) writeFirst() {
	c := s.cycles[0]
	s.cycles = s.cycles[1:]
	if c.Number <= s.out.last.Number {
		return
	}
	s.fill(c.Number-1, c.SweepTermination)
	if i := s.find(c); i >= 0 {
		a := s.take(i)
		if !c.Late && !a.Agrees(c) {
			s.disputed++
		}
		if s.origin == 0 && !c.Late {
			s.origin = c.SweepTermination.Add(-a.At - time.Millisecond/2)
		}
		c = completed(c, a.Cycle(s.origin))
	}
	s.out.write(c)
}

// completed adds what only the line knows. What the source read from memory is
// not truncated, and stays.
func completed(c, line recording.Cycle) recording.Cycle {
	c.Forced, c.Procs = line.Forced, line.Procs
	if c.Work == nil {
		c.Work = line.Work
	}
	if c.Heap == nil {
		c.Heap = line.Heap
	}
	return c
}

// fill writes, from their lines, the cycles up to number that the source did
// not see. They ended before the given instant.
func (s *Stamps) fill(number int64, before recording.Time) {
	var found []recording.Cycle
	for last := s.out.last; s.origin != 0; found = append(found, last) {
		i := slices.IndexFunc(s.lines, func(a arrival) bool {
			start := s.origin.Add(a.At)
			return a.Number > last.Number && a.Number <= number && s.couldBeOwn(a) &&
				start.Add(truncation) > last.End && start.Add(a.Length()) < before.Add(truncation)
		})
		if i < 0 {
			break
		}
		last = s.take(i).Cycle(s.origin)
	}
	// A line's start is good to a millisecond, and cycles may be closer than that.
	next := before
	for i, c := range slices.Backward(found) {
		found[i] = moved(c, min(0, next-c.End))
		next = found[i].SweepTermination
	}
	for _, c := range found {
		c = s.out.afterLast(c)
		// Its rounded phases may still add up to more than there is room for.
		s.out.write(c.Retimed(func(t recording.Time) recording.Time { return min(t, before) }))
	}
	s.filled += len(found)
}

// Close implements [Joiner].
func (s *Stamps) Close() {
	finished, _ := s.look()
	shared := s.program.SharesStderr()
	s.mu.Lock()
	defer s.mu.Unlock()
	// A child that outlives the program shows only as a rival, or by its age.
	s.alone = !shared && max(s.known, finished) > 0
	for len(s.cycles) > 0 {
		s.writeFirst()
	}
	s.known, shared = max(s.known, finished), shared || s.rival
	if len(s.lines) > 0 {
		// The last cycles can end between the source's last look and the exit.
		latest := s.lines[len(s.lines)-1]
		if shared = shared || s.origin != 0 && !s.couldBeOwn(latest); !shared {
			s.known = max(s.known, latest.Number)
		}
		s.fill(s.known, latest.at)
	}
	s.out.skipTo(s.known)
	if shared {
		s.out.foreign += len(s.lines)
	}
	s.out.warn(s.filled, warning.CyclesFromGCTrace,
		"The event source did not see some cycles (%d); their times come from gctrace and are good to about 1 ms.")
	s.out.warn(s.disputed, warning.GCTraceDisagrees,
		"For some cycles (%d) the runtime's stamps disagree with its gctrace line; "+
			"repeat the run with --events gctrace, and report the Go version.")
	s.out.close()
}
