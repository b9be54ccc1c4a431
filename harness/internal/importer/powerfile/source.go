package powerfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"leadfoot/internal/text/textfile"
)

// The layout of a file is learned from its first lines, up to these limits.
const (
	headLines = 50000
	headBytes = 2 << 20
)

// maxReversed bounds the bytes of a file that has its newest row first, since it is turned round in memory.
const maxReversed = 64 << 20

// A line has its number in the file, for messages.
type line struct {
	number int
	text   []byte
}

// A source gives the lines of a table. They may be some of a file's lines, or be made from its records.
type source struct {
	// ahead holds lines that were read early, and rest gives those after them.
	ahead []line
	rest  func() (line, bool)
	// file is set if rest gives its lines as they are. Asking it directly saves a call for each row.
	file *textfile.Lines
	// number is that of the latest line.
	number int
}

func openSource(r io.Reader) (*source, *textfile.Lines, error) {
	lines, err := textfile.Open(r, maxLine)
	return &source{file: lines, rest: func() (line, bool) {
		text, ok := lines.Next()
		return line{lines.Number, text}, ok
	}}, lines, err
}

// next returns a line, which is valid until the next call.
func (s *source) next() (l line, ok bool) {
	switch {
	case len(s.ahead) > 0:
		l, ok, s.ahead = s.ahead[0], true, s.ahead[1:]
	case s.file != nil:
		l.text, ok = s.file.Next()
		l.number = s.file.Number
	default:
		l, ok = s.rest()
	}
	s.number = l.number
	return l, ok
}

func (l line) kept() line { return line{l.number, slices.Clone(l.text)} }

// head returns the first lines without consuming them, and whether more may follow.
func (s *source) head() (head []string, partial bool) {
	for size := 0; len(head) < headLines && size < headBytes; {
		if len(head) == len(s.ahead) {
			l, ok := s.rest()
			if !ok {
				return head, false
			}
			s.ahead = append(s.ahead, l.kept())
		}
		text := string(s.ahead[len(head)].text)
		head, size = append(head, text), size+len(text)
	}
	return head, true
}

// takePreamble consumes and returns the lines above the first row of t, which was found in s.
func (s *source) takePreamble(t *table) []line {
	preamble := slices.Clone(s.ahead[:len(t.preamble)])
	s.ahead = s.ahead[len(preamble):]
	return preamble
}

// where returns the preamble of t, and the lines below it that keep accepts.
func (s *source) where(t *table, keep func(line) bool) *source {
	return &source{ahead: s.takePreamble(t), rest: func() (line, bool) {
		for {
			if l, ok := s.next(); !ok || keep(l) {
				return l, ok
			}
		}
	}}
}

// between returns the lines with numbers in a range, under the last header above them.
func (s *source) between(t *table, from, to int) *source {
	part := &source{ahead: s.takePreamble(t), rest: func() (line, bool) {
		l, ok := s.next()
		return l, ok && (to == 0 || l.number <= to)
	}}
	for l, ok := part.rest(); ok; l, ok = part.rest() {
		if t.isHeader(l.text) {
			part.ahead = []line{l.kept()}
		} else if l.number >= from {
			part.ahead = append(part.ahead, l.kept())
			break
		}
	}
	return part
}

// reversed returns the preamble of t, and then the other lines from the last to the first.
func (s *source) reversed(t *table) (*source, error) {
	all := s.takePreamble(t)
	above, size := len(all), 0
	for l, ok := s.next(); ok; l, ok = s.next() {
		if size += len(l.text) + 1; size > maxReversed {
			return nil, fmt.Errorf("the newest row is first, and such a file may have at most %d MiB: "+
				"sort the rows oldest first, or take a part with --lines", maxReversed>>20)
		}
		all = append(all, l.kept())
	}
	slices.Reverse(all[above:])
	return &source{ahead: all, rest: func() (line, bool) { return line{}, false }}, nil
}

var errNewestFirst = errors.New("time falls from row to row: sort the rows oldest first, " +
	"name another column with --time-column, or pass --rate if rows come evenly")
