package relay

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/recording"
)

const (
	// maxHold is the longest that output is held back.
	maxHold = time.Second
	// maxNewlineHold is how long a line's end may turn out to have been the program's.
	maxNewlineHold = 250 * time.Millisecond
	// forgetAfter is when the writer of an unfinished line is taken to be dead.
	forgetAfter = 10 * time.Second
	// maxHeld bounds the writes that wait behind an undecided one.
	maxHeld = 1 << 14
	// forcedNotice is what gctrace adds when the two-minute timer starts a cycle.
	forcedNotice = "GC forced\n"
)

// A filter separates gctrace lines from a program's own output, given each
// write apart. The program's writes may fall in the middle of a line, and so
// may the lines of its Go children.
//
// A pipe does not say who wrote. If the program writes a bare number or a lone
// newline just where the runtime writes one, the filter can only take the
// likelier of the two.
type filter struct {
	// pass receives the program's output, in order. Like found, it must not keep it.
	pass func([]byte)
	// found receives each whole line and the time of its first write.
	found func(text []byte, at recording.Time)
	// guessed is called when a write of the program's could have been the runtime's.
	guessed func()

	open []*line // unfinished lines, latest last
	held []*write
	// last holds the numbers of the latest line, in order.
	last []float64
	// midLine is set while the program's latest write lacks a newline at its end.
	midLine bool
	// end is a newline that finished a gctrace line while midLine was set.
	end *write
	// The first writes and the first line since nothing was in doubt are kept
	// here, so that an undisturbed line allocates nothing.
	writes [64]write
	used   int
	first  line
}

type origin uint8

const (
	undecided origin = iota
	isTrace
	isOutput
)

type write struct {
	data   []byte
	at     recording.Time
	origin origin
}

type line struct {
	at    recording.Time
	place gctrace.Place
	text  []byte
	// numbers are those taken so far, and candidates the writes that may be the next.
	numbers    []float64
	candidates []*write
	// start holds the line's writes until the @ shows that it is one.
	start []*write
	// mixed is set once two processes have written in turns. Their numbers
	// cannot be told apart then, so both lines are taken out and not reported.
	mixed bool
}

// write takes one write of the program's.
func (f *filter) write(packet []byte, now recording.Time) {
	f.expire(now)
	t := classify(packet)
	switch {
	case string(packet) == forcedNotice:
		return
	case t == other && len(f.held) == 0:
		f.midLine = packet[len(packet)-1] != '\n'
		f.pass(packet)
		return
	}
	w := f.newWrite(packet, now)
	if f.held = append(f.held, w); !f.claim(t, w) {
		f.output(t, w)
	}
	f.release()
}

func (f *filter) newWrite(packet []byte, now recording.Time) *write {
	if len(f.held) == 0 && len(f.open) == 0 {
		f.used = 0
	}
	if f.used == len(f.writes) || len(packet) > longestToken {
		return &write{data: slices.Clone(packet), at: now}
	}
	w := &f.writes[f.used]
	*w = write{data: append(w.data[:0], packet...), at: now}
	f.used++
	return w
}

// newLine returns a line that a write opens.
func (f *filter) newLine(w *write) *line {
	l := &f.first
	if len(f.open) > 0 {
		l = new(line)
	}
	*l = line{at: w.at, text: append(l.text[:0],
		w.data...), numbers: l.numbers[:0], candidates: l.candidates[:0], start: append(l.start[:0], w)}
	return l
}

// output takes a write that no line has a place for.
func (f *filter) output(t token, w *write) {
	w.origin = isOutput
	// A line that ran on, and then an empty one: the newline in between was the
	// program's, and this is the runtime's.
	if t == newline && !f.midLine && f.end != nil {
		f.end.origin, w.origin, f.end = isOutput, isTrace, nil
		f.guessed()
	}
	if f.midLine = w.data[len(w.data)-1] != '\n'; t == newline && f.end != nil && f.held[len(f.held)-2] == f.end {
		f.end.origin, f.end = isTrace, nil // The two are side by side, so either will do.
	}
}

// claim gives a write to a line, or reports false.
func (f *filter) claim(t token, w *write) bool {
	if t == opening {
		if f.open = append(f.open, f.newLine(w)); f.open[0].mixed {
			f.mix()
		}
		return true
	}
	if t == note && len(f.open) == 0 && f.end != nil {
		// The line was not over after all, so that newline was the program's.
		f.end.origin, w.origin, f.end = isOutput, isTrace, nil
		f.midLine = f.endsMidLine()
		f.open = []*line{{at: w.at, place: gctrace.BeforeNewline}}
		return true
	}
	if t == other || len(f.open) == 0 {
		return false
	}
	l := f.open[len(f.open)-1]
	next, follows := l.place.After(string(w.data))
	wanted := slices.ContainsFunc(f.open[:len(f.open)-1], func(earlier *line) bool {
		_, follows := earlier.place.After(string(w.data))
		return follows || t == number && earlier.place.Number() != gctrace.NoNumber
	})
	switch wantsNumber := l.place.Number() != gctrace.NoNumber; {
	case l.mixed:
		w.origin = isTrace
	case t == number && wantsNumber && (len(l.candidates) == 0 || !wanted):
		l.candidates = append(l.candidates, w)
	case follows && wantsNumber == (len(l.candidates) > 0):
		f.advance(l, next, w)
	case wanted:
		f.mix()
		w.origin = isTrace
	default:
		return false
	}
	if t == newline {
		f.open = f.open[:len(f.open)-1]
	}
	return true
}

// endsMidLine looks at the latest output that is held.
func (f *filter) endsMidLine() bool {
	for _, w := range slices.Backward(f.held) {
		if w.origin == isOutput {
			return w.data[len(w.data)-1] != '\n'
		}
	}
	return f.midLine
}

// advance adds a piece of text to a line, after the number that precedes it.
func (f *filter) advance(l *line, next gctrace.Place, w *write) {
	if len(l.candidates) > 0 {
		chosen := f.choose(l)
		value, _ := strconv.ParseFloat(string(chosen.data), 64) // Only the choice among numbers depends on it.
		l.text, l.numbers, l.candidates = append(l.text, chosen.data...), append(l.numbers, value), l.candidates[:0]
	}
	decide(isTrace, l.start...)
	l.text, l.place, l.start = append(l.text, w.data...), next, l.start[:0]
	if next < gctrace.End {
		w.origin = isTrace
		return
	}
	if len(l.numbers) > 0 {
		f.last = append(f.last[:0], l.numbers...)
		f.found(l.text, l.at)
	}
	if f.end != nil {
		f.end.origin = isTrace
	}
	if f.end = w; !f.midLine {
		w.origin, f.end = isTrace, nil
	}
}

// choose takes the candidate that is most like the same number of the last line.
func (f *filter) choose(l *line) *write {
	last := 0.0
	if i := len(l.numbers); i < len(f.last) {
		last = f.last[i]
	}
	if l.place == 0 {
		last++ // The cycle's number.
	}
	score := func(w *write) float64 { return mismatch(w.data, l.place.Number(), last) }
	chosen := slices.MinFunc(l.candidates, func(a, b *write) int { return cmp.Compare(score(a), score(b)) })
	if slices.ContainsFunc(l.candidates, func(w *write) bool { return w != chosen && score(w) < misspelt }) {
		f.guessed()
	}
	decide(isTrace, chosen)
	decide(isOutput, l.candidates...)
	return chosen
}

// decide settles those of the writes that are in doubt.
func decide(v origin, writes ...*write) {
	for _, w := range writes {
		if w.origin == undecided {
			w.origin = v
		}
	}
}

func (f *filter) mix() {
	for _, l := range f.open {
		l.mixed = true
		decide(isTrace, slices.Concat(l.start, l.candidates)...)
		l.start = nil
	}
}

// expire gives up on what has waited too long.
func (f *filter) expire(now recording.Time) {
	crowded := len(f.held) >= maxHeld
	if f.end != nil && (crowded || now.Sub(f.end.at) >= maxNewlineHold) {
		f.end.origin, f.end = isTrace, nil
	}
	f.open = slices.DeleteFunc(f.open, func(l *line) bool {
		switch overdue := crowded || now.Sub(l.at) >= maxHold; {
		case overdue && len(l.start) > 0:
			decide(isOutput, slices.Concat(l.start, l.candidates)...)
			return true
		case overdue && len(l.candidates) > 0 && !l.mixed:
			l.candidates = []*write{f.choose(l)}
		}
		return now.Sub(l.at) >= forgetAfter
	})
	f.release()
}

// flush passes on all that is held, and returns the start of a line that its
// writer's exit may have cut short, or nil.
func (f *filter) flush(now recording.Time) []byte {
	if f.expire(now.Add(maxHold)); len(f.open) != 1 || f.open[0].mixed {
		return nil
	}
	return f.open[0].text
}

func (f *filter) release() {
	n := 0
	for ; n < len(f.held) && f.held[n].origin != undecided; n++ {
		if f.held[n].origin == isOutput {
			f.pass(f.held[n].data)
		}
	}
	f.held = slices.Delete(f.held, 0, n)
}
