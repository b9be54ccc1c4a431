// Package textfile reads users' text files. Call [Read] for a whole small file,
// and [Open] to go line by line.
//
// A file is UTF-8, unless a byte-order mark says UTF-16. No encoding is guessed.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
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
	text, err := ReadAll(file)
	return text, errors.Join(err, file.Close())
}

// unquoted matches a line as far as its first quote.
var unquoted = regexp.MustCompile(`(?m)^[^"'\n]+`)

// ReadAll is like [Read] for a file that is open. It mends what pasting does to a file: lines that end in a carriage
// return alone, and no-break spaces before a line's first quote.
func ReadAll(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(decode(r))
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return unquoted.ReplaceAllFunc(text, func(s []byte) []byte { return []byte(PlainSpaces(string(s))) }), err
}

// PlainSpaces replaces the no-break spaces that text gains when it is copied from a page.
func PlainSpaces(text string) string { return strings.ReplaceAll(text, "\u00a0", " ") }

// decode returns the text of r in UTF-8, without a byte-order mark.
func decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// headSize is how much of a file is looked at to tell text from other data, and to find its line ending.
const headSize = 64 << 10

// Lines reads a file line by line, in the manner of a [bufio.Scanner].
type Lines struct {
	// Number is that of the last line returned, from 1.
	Number int
	// Cut is set when a compressed file turned out to end early.
	Cut bool

	scanner *bufio.Scanner
	// searched counts the bytes of a long line that are known to hold no ending.
	searched int
	// block holds the whole lines that the scanner gave and Next has not returned.
	block    []byte
	ending   byte
	ended    bool
	maxBytes int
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
	r = decode(r)
	head, err := io.ReadAll(io.LimitReader(r, headSize))
	switch start := head[:min(len(head), 512)]; {
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return nil, err
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("this is a zip archive, workbook or meter's session file: " +
			"unpack it, or export it as CSV")
	case bytes.Count(start, []byte{0}) > len(start)/8:
		return nil, errors.New("this is not text, or is UTF-16 without a byte-order mark: save it as UTF-8")
	}
	l := &Lines{scanner: bufio.NewScanner(io.MultiReader(bytes.NewReader(head), r)), ending: '\n', maxBytes: maxBytes}
	if bytes.Count(head, []byte{'\n'}) <= 1 && bytes.Count(head, []byte{'\r'}) > 1 {
		l.ending = '\r'
	}
	l.scanner.Buffer(make([]byte, min(headSize, maxBytes+1)), maxBytes+1)
	l.scanner.Split(l.split)
	return l, nil
}

// split gives many lines at once, which is quicker. It leaves out the half line with which a cut file ends.
func (l *Lines) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if last := bytes.LastIndexByte(data[l.searched:], l.ending); last >= 0 {
		advance, l.searched = l.searched+last+1, 0
		return advance, data[:advance], nil
	}
	l.searched = len(data)
	l.Cut = errors.Is(l.scanner.Err(), io.ErrUnexpectedEOF)
	if !atEOF || l.Cut || len(data) == 0 {
		return 0, nil, nil
	}
	l.searched = 0
	return len(data), data, nil
}

// Next returns the next line without its ending. It is valid until the next call.
func (l *Lines) Next() (line []byte, ok bool) {
	if len(l.block) == 0 {
		if l.ended = l.ended || !l.scanner.Scan(); l.ended {
			return nil, false
		}
		l.block = l.scanner.Bytes()
	}
	if end := bytes.IndexByte(l.block, l.ending); end >= 0 {
		line, l.block = l.block[:end], l.block[end+1:]
	} else {
		line, l.block = l.block, nil
	}
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	l.Number++
	return line, true
}

// Err returns the error that ended the reading, if it was not the file's end.
func (l *Lines) Err() error {
	switch {
	case l.Cut:
		return nil
	case errors.Is(l.scanner.Err(), bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d MiB: is this the right file?",
			l.Number+1, l.maxBytes>>20)
	}
	return l.scanner.Err()
}

// Skipped counts lines that were left out, and keeps the first few to show.
type Skipped struct {
	Count    int
	examples []string
}

// Add counts a line, and keeps its text to show.
// An empty line is shown by its number alone.
func (s *Skipped) Add(number int, line string) {
	switch s.Count++; {
	case len(s.examples) == 3:
	case line == "":
		s.examples = append(s.examples, fmt.Sprintf("line %d", number))
	default:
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
