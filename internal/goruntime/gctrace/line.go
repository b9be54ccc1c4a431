// Package gctrace reads what the Go runtime prints under GODEBUG=gctrace=1,
// from Go 1.5 to 1.26.
package gctrace

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"leadfoot/recording"
)

// A Line is one collection as the runtime printed it. The runtime truncates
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
var ErrLegacy = errors.New("this is the gctrace format of Go 1.4 or earlier, which does not say when a cycle began; Go 1.5 or later is needed")

const (
	millis = `\d+(?:\.\d{1,3})?`
	mebi   = `(\d+)`
)

// mostDigits bounds the whole numbers in each group of linePattern, which keeps
// every sum within an int64 of nanoseconds or bytes. In the pattern itself these
// bounds would make matching several times slower.
var mostDigits = [...]int{1: 10, 9, 11, 11, 11, 11, 11, 14, 14, 14, 14, 6}

var (
	linePattern = regexp.MustCompile(`^gc #?(\d+) @(\d+\.\d{3})s -?\d+%(?: \([^()]*\))?: ` +
		`(` + millis + `(?:\+` + millis + `)+) ms clock, ` +
		`(` + millis + `(?:\+` + millis + `)*)\+(` + millis + `)/(` + millis + `)/(` + millis + `)\+` + millis + ` ms cpu, ` +
		mebi + `->` + mebi + `->` + mebi + ` MB, (?:` + mebi + ` MB goal, )?(?:\d+ MB stacks, )?(?:\d+ MB globals, )?` +
		`(\d+) P( \(forced\))?$`)
	legacyPattern = regexp.MustCompile(`^gc\d+\(\d+\): \d+(?:\+\d+)+ [mu]s,`)
)

// Parse reads one line with nothing before it and at most white space after.
func Parse(line string) (Line, error) {
	line = strings.TrimRight(line, " \t\r\n")
	m := linePattern.FindStringSubmatch(line)
	if m == nil || !bounded(m) {
		if legacyPattern.MatchString(line) {
			return Line{}, ErrLegacy
		}
		return Line{}, errors.New("not a whole gctrace line")
	}
	l := Line{
		Number: whole(m[1]),
		At:     decimal(m[2], time.Second),
		Work: recording.MarkWork{
			Assist:     decimal(m[5], time.Millisecond),
			Background: decimal(m[6], time.Millisecond),
			Idle:       decimal(m[7], time.Millisecond),
		},
		Heap:   recording.Heap{StartBytes: bytesOf(m[8]), EndBytes: bytesOf(m[9]), LiveBytes: bytesOf(m[10]), GoalBytes: bytesOf(m[11])},
		Procs:  int(whole(m[12])),
		Forced: m[13] != "",
	}
	clock, cpu := strings.Split(m[3], "+"), strings.Split(m[4], "+")
	switch {
	case len(clock) == 3 && len(cpu) == 1:
		l.Mark = decimal(clock[1], time.Millisecond)
	case len(clock) == 5 && len(cpu) == 3:
		l.inParts = true
		for i := range l.markParts {
			l.markParts[i] = decimal(clock[1+i], time.Millisecond)
			l.Mark += l.markParts[i]
		}
		// Go 1.5 scans stacks on one thread before its workers start.
		l.Work.Background += decimal(cpu[1], time.Millisecond)
	default:
		return Line{}, fmt.Errorf("a gctrace line has 3 or 5 phases, and this has %d by the clock and %d by CPU time", len(clock), len(cpu)+2)
	}
	l.SweepTermination = decimal(clock[0], time.Millisecond)
	l.MarkTermination = decimal(clock[len(clock)-1], time.Millisecond)
	return l, nil
}

func bounded(groups []string) bool {
	for i := 1; i < len(mostDigits); i++ {
		for number := range strings.SplitSeq(groups[i], "+") {
			if units, _, _ := strings.Cut(number, "."); len(units) > mostDigits[i] {
				return false
			}
		}
	}
	return true
}

// whole converts digits that are bounded. No digits give zero.
func whole(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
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
		Work:             &recording.MarkWork{Assist: middleOfWork(l.Work.Assist), Background: middleOfWork(l.Work.Background), Idle: middleOfWork(l.Work.Idle)},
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
