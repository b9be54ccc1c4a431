package gclog

import (
	"bytes"
	"slices"
	"strings"
)

// Most lines of a large log hold no collection. Their stamps matter only where a process ends, so they are not taken
// apart as they come: the latest few are kept until the log ends or a process starts.

// A tail holds the latest lines that may be of a source that has had a collection.
type tail struct {
	// names has a word of each such source, the latest last.
	names [][]byte
	// lines is a ring, whose oldest is at next. An empty line is an unused place.
	lines [64][]byte
	next  int
}

// maxNames bounds the words that each line is searched for.
const maxNames = 8

// restart forgets the lines of a source, which has had a collection since.
func (t *tail) restart(source string) {
	name := []byte(source[strings.LastIndexByte(source, ' ')+1:])
	t.names = slices.DeleteFunc(t.names, func(old []byte) bool { return bytes.Equal(old, name) })
	t.names = append(t.names[max(0, len(t.names)+1-maxNames):], name)
	for i, line := range t.lines {
		if len(line) > 0 && bytes.Contains(line, name) {
			t.lines[i] = line[:0]
		}
	}
}

func (t *tail) add(line []byte) {
	const longest = 64 << 10
	for _, name := range t.names {
		if len(line) <= longest && bytes.Contains(line, name) {
			t.lines[t.next] = append(t.lines[t.next][:0], line...)
			t.next = (t.next + 1) % len(t.lines)
			return
		}
	}
}

// readTail notes the stamps of the lines that were kept.
func (rd *reader) readTail() {
	t := &rd.tail
	for i := range t.lines {
		line := &t.lines[(t.next+i)%len(t.lines)]
		if len(*line) == 0 {
			continue
		}
		if e := unwrap(string(*line)); e.stamped {
			rd.mark(e)
		}
		*line = (*line)[:0]
	}
}
