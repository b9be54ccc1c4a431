// Package gctrace reads what the Go runtime prints under GODEBUG=gctrace=1,
// from Go 1.5 to 1.27.
//
// Call [Parse] for a whole line, [Prefix] for a line that another writer has cut
// into, and follow a [Place] when each of the runtime's writes is seen apart.
package gctrace

import (
	"errors"
	"math"
	"strings"
	"time"

	"leadfoot/recording"
)

// A Line is one cycle as the runtime printed it. The runtime truncates
// every value; [Line.Cycle] corrects for that.
type Line struct {
	Number int64
	// At is when the cycle began, counted from the runtime's initialisation.
	At time.Duration
	// Go 1.5 prints Mark in three parts, which are summed here.
	SweepTermination, Mark, MarkTermination time.Duration

	Work   recording.MarkWork
	Heap   recording.Heap
	Procs  int
	Forced bool

	// markParts holds the parts of Mark in Go 1.5, each truncated by itself.
	markParts [3]time.Duration
	inParts   bool
}

// ErrLegacy is the error for a line of Go 1.4 or earlier.
var ErrLegacy = errors.New("this is the gctrace format of Go 1.4 or earlier, which does not say when a cycle began; " +
	"Go 1.5 or later is needed")

var errNotWhole = errors.New("not a whole gctrace line")

// Parse reads one line with nothing before it and at most white space after.
func Parse(line string) (Line, error) {
	numbers, rest, ok := split(strings.TrimRight(line, " \t\r\n"))
	if !ok && Legacy.MatchString(line) {
		return Line{}, ErrLegacy
	}
	if !ok || rest != "" && rest != ForcedNote {
		return Line{}, errNotWhole
	}
	ms := func(f field) time.Duration { return decimal(numbers[f], time.Millisecond) }
	l := Line{
		Number:           whole(numbers[cycleNumber]),
		At:               decimal(numbers[startTime], time.Second),
		SweepTermination: ms(firstPause),
		Mark:             ms(markTime) + ms(markTime2) + ms(markTime3),
		MarkTermination:  ms(lastPause),
		// Go 1.5 scans stacks on one thread before its workers start.
		Work: recording.MarkWork{
			Assist: ms(assistWork), Background: ms(backgroundWork) + ms(scanWork), Idle: ms(idleWork),
		},
		Heap: recording.Heap{
			StartBytes: bytesOf(numbers[heapStart]), EndBytes: bytesOf(numbers[heapEnd]),
			LiveBytes: bytesOf(numbers[heapLive]), GoalBytes: bytesOf(numbers[heapGoal]),
		},
		Procs:  int(whole(numbers[procs])),
		Forced: rest == ForcedNote,
	}
	if numbers[markTime2] != "" {
		l.inParts, l.markParts = true, [3]time.Duration{ms(markTime), ms(markTime2), ms(markTime3)}
	}
	return l, nil
}

// split returns the numbers of a line, and what follows AfterProcs.
func split(line string) (numbers [fieldCount]string, rest string, ok bool) {
	rest, ok = strings.CutPrefix(line, Opening)
	go15Found, go15Absent := false, false
	for i := 0; ok && i < len(figures); i++ {
		p := &figures[i]
		text := strings.TrimPrefix(rest, p.oldPrefix)
		n := p.number.numberLength(text)
		after, found := p.cutText(text[n:])
		found = found && (n > 0) == (p.number != NoNumber)
		if p.presence == onlyGo15 {
			go15Found, go15Absent = go15Found || found, go15Absent || !found
		}
		if found {
			numbers[p.field], rest = text[:n], after
			ok = p.presence != future && (p.maxDigits == 0 || countDigits(text) <= p.maxDigits)
		} else {
			ok = p.presence != always
		}
	}
	return numbers, rest, ok && go15Found != go15Absent
}

// Length is the time from the cycle's start to its end.
func (l Line) Length() time.Duration { return l.SweepTermination + l.Mark + l.MarkTermination }

// whole converts digits that are bounded. No digits give zero.
func whole(digits string) int64 {
	var n int64
	for _, digit := range digits {
		n = 10*n + int64(digit-'0')
	}
	return n
}

func decimal(s string, unit time.Duration) time.Duration {
	units, fraction, _ := strings.Cut(s, ".")
	d := time.Duration(whole(units)) * unit
	for _, digit := range fraction {
		unit /= 10
		d += time.Duration(digit-'0') * unit
	}
	return d
}

// bytesOf saturates: with the collector off, the goal is close to 2^64.
func bytesOf(mebibytes string) int64 {
	return min(whole(mebibytes), math.MaxInt64>>20) << 20
}

// lastDigit returns the value of the last digit that the runtime prints of d:
// whole milliseconds from 10 ms, two digits below, and never under 1 µs.
func lastDigit(d time.Duration) time.Duration {
	step := time.Microsecond
	for step < time.Millisecond && d >= 100*step {
		step *= 10
	}
	return step
}

// Cycle places the line on a clock at which the runtime initialised at origin.
// Each time becomes the middle of the range that would print as it did.
// StartError covers that truncation alone; the caller adds the error of origin.
func (l Line) Cycle(origin recording.Time) recording.Cycle {
	var variance float64
	middle := func(d time.Duration) time.Duration {
		step := lastDigit(d)
		variance += float64(step) * float64(step) / 12
		return d + step/2
	}
	c := recording.Cycle{
		Number:           l.Number,
		SweepTermination: origin.Add(l.At + time.Millisecond/2),
		StartError:       time.Duration(math.Round(float64(time.Millisecond) / math.Sqrt(12))),
		Forced:           &l.Forced,
		Procs:            l.Procs,
		Heap:             &l.Heap,
		Work: &recording.MarkWork{
			Assist:     middleOfWork(l.Work.Assist),
			Background: middleOfWork(l.Work.Background),
			Idle:       middleOfWork(l.Work.Idle),
		},
	}
	c.Mark = c.SweepTermination.Add(middle(l.SweepTermination))
	if l.inParts {
		c.MarkTermination = c.Mark.Add(middle(l.markParts[0]) + middle(l.markParts[1]) + middle(l.markParts[2]))
	} else {
		c.MarkTermination = c.Mark.Add(middle(l.Mark))
	}
	c.End = c.MarkTermination.Add(middle(l.MarkTermination))
	c.DurationError = time.Duration(math.Round(math.Sqrt(variance)))
	return c
}

// middleOfWork leaves zero alone: it nearly always means that no such worker ran.
func middleOfWork(d time.Duration) time.Duration {
	if d == 0 {
		return 0
	}
	return d + lastDigit(d)/2
}

// Agrees reports whether the runtime would print c's three phases as it did in
// this line, to the last digit.
func (l Line) Agrees(c recording.Cycle) bool {
	markSlack := lastDigit(l.Mark)
	if l.inParts {
		markSlack = lastDigit(l.markParts[0]) + lastDigit(l.markParts[1]) + lastDigit(l.markParts[2])
	}
	within := func(exact, printed, slack time.Duration) bool { return printed <= exact && exact < printed+slack }
	return within(c.Mark.Sub(c.SweepTermination), l.SweepTermination, lastDigit(l.SweepTermination)) &&
		within(c.MarkTermination.Sub(c.Mark), l.Mark, markSlack) &&
		within(c.End.Sub(c.MarkTermination), l.MarkTermination, lastDigit(l.MarkTermination))
}
