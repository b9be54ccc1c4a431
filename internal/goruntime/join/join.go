// Package join turns a program's gctrace lines, and the cycles of an exact
// source if there is one, into one ordered stream of cycles.
//
// The program's Go children inherit both GODEBUG and standard error, so not
// every line is the program's own.
package join

import (
	"fmt"
	"math"
	"time"

	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	// maxDelay is how long a line may take to reach the relay, and how long it
	// waits for a rival.
	maxDelay = 150 * time.Millisecond
	// BatchDelay is how long [Stamps] lets a line be held back after that.
	BatchDelay = 50 * time.Millisecond
	// truncation covers the whole milliseconds of a line's start and mark time.
	truncation = 2 * time.Millisecond
	// maxLines bounds the lines that are kept while their owner is in doubt.
	maxLines = 1024
)

// A Program is what can be learnt about the measured process.
type Program interface {
	// Progress returns when its runtime started and how many cycles it has
	// finished, if its memory tells.
	Progress() (origin recording.Time, cycles int64, ok bool)
	// Running reports whether Progress is still up to date.
	Running() bool
	// SharesStderr reports whether another process may have printed a line.
	SharesStderr() bool
}

// A Joiner writes cycles to its sink. Its methods may be called from any
// goroutine.
type Joiner interface {
	// Line takes a gctrace line and the time at which it began to arrive.
	Line(text string, at recording.Time)
	// Advance writes what has waited long enough, and returns the instant before
	// which it holds nothing back.
	Advance(now recording.Time) recording.Time
	// Close writes all that remains, and warnings.
	Close()
}

// An arrival is a line and when it came.
type arrival struct {
	gctrace.Line
	at recording.Time
}

// latestOrigin returns the last instant at which the runtime that printed the
// line can have started.
func (a arrival) latestOrigin() recording.Time { return a.at.Add(-a.At - a.Length()) }

// A sequence writes cycles in order, and accounts for each number in between.
type sequence struct {
	sink recording.Sink
	last recording.Cycle

	foreign, unreadable int
	// broken is the number of the latest line that could not be read. If it is
	// the next one in the end, the program's exit cut it short.
	broken int64
}

func (s *sequence) parse(text string, at recording.Time) (arrival, bool) {
	line, err := gctrace.Parse(text)
	if err == nil {
		return arrival{line, at}, true
	}
	if s.broken != 0 {
		s.unreadable++
	}
	if _, err := fmt.Sscanf(text, "gc %d @", &s.broken); err != nil {
		s.unreadable++
	}
	return arrival{}, false
}

func (s *sequence) write(c recording.Cycle) {
	s.skipTo(c.Number - 1)
	s.sink.Write(c)
	s.last = c
}

// afterLast moves a cycle from gctrace so as not to begin before the last one
// ended.
func (s *sequence) afterLast(c recording.Cycle) recording.Cycle {
	return moved(c, max(0, s.last.End-c.SweepTermination))
}

func moved(c recording.Cycle, by recording.Time) recording.Cycle {
	return c.Retimed(func(t recording.Time) recording.Time { return t + by })
}

// skipTo counts the cycles up to number as missed.
func (s *sequence) skipTo(number int64) {
	if number > s.last.Number {
		s.sink.Write(recording.Missed{First: s.last.Number + 1, Count: number - s.last.Number})
		s.last.Number = number
	}
}

func (s *sequence) warn(count int, code warning.Code, format string) {
	if count > 0 {
		s.sink.Write(code.With(fmt.Sprintf(format, count)))
	}
}

func (s *sequence) close() {
	if s.broken == s.last.Number+1 {
		s.skipTo(s.broken)
	} else if s.broken != 0 && s.broken < s.last.Number {
		s.unreadable++
	}
	s.warn(s.foreign, warning.OtherGoProcesses,
		"Cycles of other Go processes that the command started (%d) are not counted; "+
			"to measure one of them, start it under Leadfoot.")
	s.warn(s.unreadable, warning.GCTraceUnreadable,
		"Some gctrace lines (%d) are in a form that this release cannot read; a newer Leadfoot may read them.")
}

func quadrature(a, b time.Duration) time.Duration {
	return time.Duration(math.Hypot(float64(a), float64(b)))
}
