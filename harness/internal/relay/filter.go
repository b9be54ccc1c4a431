package relay

import (
	"slices"
	"time"

	"leadfoot/recording"
)

const (
	// doubtFor is how long output that starts like a gctrace line is held back.
	doubtFor = time.Second
	// forgetAfter is when the writer of an unfinished line is taken to be dead.
	forgetAfter = 10 * time.Second
	// maxHeld bounds the writes that wait behind a doubtful one.
	maxHeld = 4096
	// forcedNotice is what gctrace adds when the two-minute timer starts a cycle.
	forcedNotice = "GC forced\n"
)

// A filter separates gctrace lines from a program's own output, given each
// write apart. The program's writes may fall in the middle of a line, and so
// may the lines of its Go children.
type filter struct {
	// pass receives the program's output, in order.
	pass func([]byte)
	// found receives each whole line and the time of its first write.
	found func(text []byte, at recording.Time)

	open []*line // unfinished lines, latest last
	held []heldWrite
}

type verdict uint8

const (
	doubtful verdict = iota
	isTrace
	isOutput
)

type line struct {
	at       recording.Time
	position position
	text     []byte
	verdict  verdict
	// mixed is set once two processes have written in turns. Their numbers
	// cannot be told apart then, so both lines are taken out and not reported.
	mixed bool
}

// A heldWrite waits for the verdict on its own line or on an earlier one.
type heldWrite struct {
	data []byte
	line *line // nil for the program's output
}

// write takes one write of the program's.
func (f *filter) write(packet []byte, now recording.Time) {
	f.expire(now)
	if string(packet) == forcedNotice {
		return
	}
	l := f.claim(classify(packet), now)
	if l != nil {
		l.text = append(l.text, packet...)
		if l.position.text == newline && !l.mixed {
			f.found(l.text, l.at)
		}
	}
	f.release()
	switch {
	case l != nil && l.verdict == isTrace:
	case l == nil && len(f.held) == 0:
		f.pass(packet)
	default:
		f.held = append(f.held, heldWrite{slices.Clone(packet), l})
	}
}

// claim returns the line that a token belongs to, or nil.
func (f *filter) claim(t token, now recording.Time) *line {
	const usualLength = 192
	if t == opening {
		l := &line{at: now, position: position{text: opening}, text: make([]byte, 0, usualLength)}
		if l.mixed = len(f.open) > 0 && f.open[0].mixed; l.mixed {
			l.verdict = isTrace
		}
		f.open = append(f.open, l)
		return l
	}
	if t == other || len(f.open) == 0 {
		return nil
	}
	l := f.open[len(f.open)-1]
	switch {
	case l.mixed:
	case l.position.advance(t):
		if t == atSign {
			l.verdict = isTrace
		}
	case len(f.open) > 1:
		for _, o := range f.open {
			o.mixed, o.verdict = true, isTrace
		}
	case l.verdict == doubtful:
		l.verdict, f.open = isOutput, nil
		return nil
	default:
		return nil
	}
	if t == newline {
		f.open = f.open[:len(f.open)-1]
	}
	return l
}

// expire gives up on lines that have waited too long.
func (f *filter) expire(now recording.Time) {
	f.open = slices.DeleteFunc(f.open, func(l *line) bool {
		if l.verdict == doubtful && (now.Sub(l.at) >= doubtFor || len(f.held) >= maxHeld) {
			l.verdict = isOutput
		}
		return l.verdict == isOutput || now.Sub(l.at) >= forgetAfter
	})
	f.release()
}

// flush passes on all that is held, and returns the start of a line that its
// writer's exit may have cut short, or nil.
func (f *filter) flush(now recording.Time) []byte {
	if f.expire(now.Add(doubtFor)); len(f.open) != 1 || f.open[0].mixed {
		return nil
	}
	return f.open[0].text
}

func (f *filter) release() {
	for ; len(f.held) > 0; f.held = f.held[1:] {
		switch w := f.held[0]; {
		case w.line == nil || w.line.verdict == isOutput:
			f.pass(w.data)
		case w.line.verdict == doubtful:
			return
		}
	}
}
