// Package textfile reads users' text files. Call [Read] for a whole small file,
// [Open] to go line by line, and [Decode] for bytes that were read in another way.
//
// A file is UTF-8, unless a byte-order mark says UTF-16. No encoding is guessed.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"leadfoot/internal/caller"
)

// Read returns the whole of a small file that a person wrote, with the caller's
// rights. It follows a byte-order mark.
func Read(path string) ([]byte, error) {
	file, err := caller.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(Decode(file))
	return text, errors.Join(err, file.Close())
}

// Decode returns the text of r in UTF-8, without a byte-order mark.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// headSize is how much of a file Head can show.
const headSize = 2 << 20

// Lines reads a file line by line, in the manner of a [bufio.Scanner].
type Lines struct {
	// Number is that of the last line returned, from 1.
	Number int
	// Cut is set when a compressed file turned out to end early.
	Cut bool

	in       io.Reader
	buffer   []byte
	unread   []byte
	ending   byte
	maxBytes int
	err      error
}

// Open undoes gzip and follows a byte-order mark. A line longer than maxBytes
// ends the reading with an error.
func Open(r io.Reader, maxBytes int) (*Lines, error) {
	raw := bufio.NewReaderSize(r, 64<<10)
	r = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" { // A failed read fails again below.
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, fmt.Errorf("reading gzip: %w", err)
		}
		r = unzipped
	}
	l := &Lines{in: Decode(r), buffer: make([]byte, 4096), ending: '\n', maxBytes: maxBytes}
	for l.err == nil && len(l.unread) < headSize {
		l.fill()
	}
	if err := l.Err(); err != nil {
		return nil, err
	}
	switch start := l.unread[:min(len(l.unread), 512)]; {
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("this is a zip archive, workbook or meter's session file: unpack it, " +
			"or export it as CSV")
	case bytes.Count(start, []byte{0}) > len(start)/8:
		return nil, errors.New("this is not text, or is UTF-16 without a byte-order mark: save it as UTF-8")
	}
	if bytes.Count(l.unread, []byte{'\n'}) <= 1 && bytes.Count(l.unread, []byte{'\r'}) > 1 {
		l.ending = '\r'
	}
	return l, nil
}

func (l *Lines) fill() {
	if len(l.unread) == len(l.buffer) {
		l.buffer = make([]byte, 2*len(l.buffer))
	}
	n := copy(l.buffer, l.unread)
	for n < len(l.buffer) && l.err == nil {
		var more int
		more, l.err = l.in.Read(l.buffer[n:])
		n += more
	}
	l.unread = l.buffer[:n]
	if errors.Is(l.err, io.ErrUnexpectedEOF) {
		l.Cut, l.err = true, io.EOF
		l.unread = l.unread[:bytes.LastIndexByte(l.unread, l.ending)+1]
	}
}

// Head returns up to n of the first lines without consuming them.
func (l *Lines) Head(n int) ([]string, error) {
	ahead := Lines{unread: l.unread, ending: l.ending, maxBytes: l.maxBytes, err: io.EOF}
	if end := bytes.LastIndexByte(l.unread, l.ending); l.err == nil && len(l.unread)-end <= l.maxBytes {
		ahead.unread = l.unread[:end+1]
	}
	var head []string
	for line, ok := ahead.Next(); ok && len(head) < n; line, ok = ahead.Next() {
		head = append(head, string(line))
	}
	return head, ahead.Err()
}

// Next returns the next line without its ending. It is valid until the next call.
func (l *Lines) Next() (line []byte, ok bool) {
	end := bytes.IndexByte(l.unread, l.ending)
	for end < 0 && l.err == nil && len(l.unread) <= l.maxBytes {
		l.fill()
		end = bytes.IndexByte(l.unread, l.ending)
	}
	switch {
	case end >= 0:
		line, l.unread = l.unread[:end], l.unread[end+1:]
	case len(l.unread) == 0:
		return nil, false
	default:
		line, l.unread = l.unread, nil
	}
	l.Number++
	if len(line) > l.maxBytes {
		l.unread, l.err = nil, fmt.Errorf("line %d is longer than the limit of %d MiB: is this the right file?",
			l.Number, l.maxBytes>>20)
		return nil, false
	}
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line, true
}

// Err returns the error that ended the reading, if it was not the file's end.
func (l *Lines) Err() error {
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}

// Skipped counts lines that were left out, and keeps the first few to show.
type Skipped struct {
	Count    int
	examples []string
}

// Add counts a line.
func (s *Skipped) Add(number int, line string) {
	if s.Count++; len(s.examples) < 3 {
		s.examples = append(s.examples, fmt.Sprintf("line %d: %.160q", number, line))
	}
}

// String lists the first lines with their numbers.
func (s Skipped) String() string {
	list := strings.Join(s.examples, "; ")
	if more := s.Count - len(s.examples); more > 0 {
		list += fmt.Sprintf("; and %d more", more)
	}
	return list
}
