package recording

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// flushEvery leaves observers most of the second that a crash may cost.
	flushEvery = 400 * time.Millisecond
	// blockTarget is the size at which one kind's records start a new block.
	blockTarget = 256 << 10
)

// A Writer appends events to a recording. It is a [Sink]: Write only encodes,
// and a goroutine compresses and stores the result several times a second.
//
// After a failure such as a full disk, what was stored stays readable, later
// events are dropped, and Flush and Close return the error.
type Writer struct {
	mu      sync.Mutex
	pending map[kind][][]byte // blocks of records, the last one still open
	spare   [][]byte
	size    int
	err     error

	storeMu sync.Mutex
	out     io.Writer
	framed  []byte

	stop      chan struct{}
	closeOnce sync.Once
}

// NewWriter starts a recording on out and stores its header at once. The
// caller closes the Writer, and after that syncs and closes out.
func NewWriter(out io.Writer, h Header) (*Writer, error) {
	w, err := NewManualWriter(out, h)
	if err == nil {
		go w.flushUntilClosed()
	}
	return w, err
}

// NewManualWriter is like [NewWriter], but stores events only in Flush and Close. Fewer blocks take less room.
func NewManualWriter(out io.Writer, h Header) (*Writer, error) {
	w := &Writer{out: out, pending: map[kind][][]byte{}, stop: make(chan struct{})}
	if _, err := out.Write(binary.LittleEndian.AppendUint16([]byte(fileMagic), Format)); err != nil {
		return nil, err
	}
	w.Write(h)
	if err := w.Flush(); err != nil {
		return nil, err
	}
	return w, nil
}

// Write adds an event. Credentials in a command or a warning are masked.
func (w *Writer) Write(e Event) {
	e = masked(e)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return
	}
	blocks := w.pending[e.kind()]
	if len(blocks) == 0 || len(blocks[len(blocks)-1]) >= blockTarget {
		blocks = append(blocks, w.takeSpare())
		w.pending[e.kind()] = blocks
	}
	open := &blocks[len(blocks)-1]
	grown, err := appendRecord(*open, e)
	switch {
	case err != nil:
		w.err = fmt.Errorf("encoding %T: %w", e, err)
	case len(grown) > maxPayload/2:
		w.err = fmt.Errorf("encoding %T: one event exceeds %d MB", e, maxPayload>>21)
	default:
		w.size += len(grown) - len(*open)
		*open = grown
	}
}

func (w *Writer) takeSpare() []byte {
	if len(w.spare) == 0 {
		return nil
	}
	b := w.spare[len(w.spare)-1]
	w.spare = w.spare[:len(w.spare)-1]
	return b[:0]
}

// Buffered returns the number of bytes that wait to be stored. A producer that
// runs faster than real time calls Flush when it grows, to bound its memory.
func (w *Writer) Buffered() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.size
}

// Flush stores all that was written. It does not sync: on a board, writing to
// the SD card shows in the power readings.
func (w *Writer) Flush() error {
	w.storeMu.Lock()
	defer w.storeMu.Unlock()

	w.mu.Lock()
	pending := w.pending
	w.pending, w.size = make(map[kind][][]byte, len(pending)), 0
	w.mu.Unlock()

	var used [][]byte
	w.framed = w.framed[:0]
	for _, k := range slices.SortedFunc(maps.Keys(pending), storedBefore) {
		for _, records := range pending[k] {
			if len(records) > 0 {
				w.framed = appendBlock(w.framed, k, records)
			}
			used = append(used, records)
		}
	}
	var err error
	if len(w.framed) > 0 {
		_, err = w.out.Write(w.framed)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.spare = append(w.spare, used...)
	if err != nil && w.err == nil {
		w.err = err
		clear(w.pending)
	}
	return w.err
}

// storedLast are the kinds that end a flush, in order. A file may be cut
// anywhere, so samples follow all that explains them, and what tells that the
// program has ended follows all that the program did.
var storedLast = []kind{kindSamples, kindIdle, kindExit}

func storedBefore(a, b kind) int {
	return cmp.Or(cmp.Compare(slices.Index(storedLast, a), slices.Index(storedLast, b)), cmp.Compare(a, b))
}

func (w *Writer) flushUntilClosed() {
	tick := time.NewTicker(flushEvery)
	defer tick.Stop()
	for {
		select {
		case <-w.stop:
			return
		case <-tick.C:
			if w.Flush() != nil {
				return // Close reports it.
			}
		}
	}
}

// Close stores what remains and returns the first error that the Writer met.
func (w *Writer) Close() error {
	w.closeOnce.Do(func() { close(w.stop) })
	return w.Flush()
}
