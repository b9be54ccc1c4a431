package trial

import (
	"bytes"
	"strings"
	"sync"
)

const keptBytes = 1 << 20

// An Output keeps at least the last mebibyte that was written to it. It may be
// used from several goroutines.
type Output struct {
	mu   sync.Mutex
	text []byte
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.text = append(o.text, p...); len(o.text) > 2*keptBytes {
		o.text = o.text[:copy(o.text, o.text[len(o.text)-keptBytes:])]
	}
	return len(p), nil
}

// Bytes returns a copy of what is kept.
func (o *Output) Bytes() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return bytes.Clone(o.text)
}

// Tail returns the last few lines of an output, to explain a failure.
func Tail(output []byte) string {
	const mostLines, mostBytes = 20, 2000
	text := bytes.TrimSpace(output)
	lines := strings.Split(string(text[max(len(text)-mostBytes, 0):]), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"), "?")
}
