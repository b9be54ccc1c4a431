package recording

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"sync"
)

// Errors of [Open] and [NewFile].
var (
	ErrNotRecording = errors.New("not a Leadfoot recording")
	ErrNewerFormat  = errors.New("recorded in a newer format")
)

// A File is a recording opened for reading. Its methods and [Events] may be
// used from several goroutines.
type File struct {
	// Format is the version of the format that the file is in.
	Format int
	Header Header
	// Damage describes the parts that could not be read, if there are any.
	// All other parts are intact.
	Damage []Warning

	src    io.ReaderAt
	size   int64
	closer io.Closer
	blocks map[kind][]extent
	// indexMu guards the reach of each extent, and wanted is the stretch of a view.
	indexMu *sync.Mutex
	wanted  reach
}

// Open opens the recording at path. The caller closes it.
func Open(path string) (*File, error) {
	src, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f, err := openFile(src)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), src.Close())
	}
	f.closer = src
	return f, nil
}

func openFile(src *os.File) (*File, error) {
	info, err := src.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: name a regular file, not a folder or a pipe", ErrNotRecording)
	}
	return NewFile(src, info.Size())
}

// NewFile reads a recording of the given size from src.
func NewFile(src io.ReaderAt, size int64) (*File, error) {
	start := make([]byte, fileHeaderSize)
	n, err := src.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch seen := min(n, len(fileMagic)); {
	case n == 0:
		return nil, fmt.Errorf("%w: the file is empty", ErrNotRecording)
	case string(start[:seen]) != fileMagic[:seen]:
		return nil, fmt.Errorf("%w; \"leadfoot import\" makes one from gctrace logs and meter files", ErrNotRecording)
	case n < fileHeaderSize:
		return nil, errNoHeader
	}
	f := &File{
		Format: int(binary.LittleEndian.Uint16(start[len(fileMagic):])),
		src:    src, size: size, indexMu: new(sync.Mutex), wanted: allTime,
	}
	if f.Format > Format {
		return nil, fmt.Errorf("%w (%d; this release reads up to %d): upgrade Leadfoot to open it",
			ErrNewerFormat, f.Format, Format)
	}
	if f.blocks, f.Damage, err = index(src, size); err != nil {
		return nil, err
	}
	header, ok, err := Last[Header](f)
	if err != nil {
		return nil, err
	}
	if !ok {
		return nil, errNoHeader
	}
	f.Header = header
	return f, nil
}

var errNoHeader = errors.New("the recording's header is cut off or damaged, " +
	"so its readings cannot be interpreted: copy the file again, or repeat the run")

// Close releases a file from [Open].
func (f *File) Close() error {
	if f.closer == nil {
		return nil
	}
	return f.closer.Close()
}

// Events streams the events of type E, as in Events[Cycle](f). It stops after
// yielding an error. The storage of a batch such as [Samples] is reused for the
// next one, so memory does not grow with the recording.
func Events[E Event, P interface {
	*E
	Event
}](f *File) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		var event, none E
		timedEvent, isTimed := Event(P(&event)).(timed)
		in, all := extentReader{src: f.src, kind: none.kind()}, f.blocks[none.kind()]
		for i := range all {
			if !f.wants(all, i) {
				continue
			}
			seen := noTime
			for records, err := range in.blocks(&all[i]) {
				for d := (decoder{rest: records}); err == nil && len(d.rest) > 0; {
					if err = readRecord[E, P](&d, &event); err == nil && isTimed {
						seen = seen.with(timedEvent.reach())
					}
					if err == nil && !yield(event, nil) {
						return
					}
				}
				if err != nil {
					yield(none, fmt.Errorf("reading %T at byte %d of the recording: %w", none, all[i].offset, err))
					return
				}
			}
			if isTimed {
				f.noteReach(&all[i], seen)
			}
		}
	}
}

// An extentReader reads the blocks of one kind.
type extentReader struct {
	src             io.ReaderAt
	kind            kind
	stored, records []byte
}

var errChanged = errors.New("the file changed while it was being read")

// blocks yields the records of each block. It reuses their storage, and stops after an error.
func (r *extentReader) blocks(e *extent) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		r.stored = slices.Grow(r.stored[:0], e.size)[:e.size]
		_, err := io.ReadFull(io.NewSectionReader(r.src, e.offset, int64(e.size)), r.stored)
		for rest := r.stored; err == nil && len(rest) >= blockHeaderSize; {
			k, size, ok := parseBlockHeader(rest)
			if rest = rest[blockHeaderSize:]; !ok || size > len(rest) {
				err = errChanged
				break
			}
			if k == r.kind {
				// DecodeAll leaves no room to spare, so each slightly longer block would need a new buffer.
				room := slices.Grow(r.records[:0], len(r.records)+len(r.records)/16)
				if r.records, err = decompressor().DecodeAll(rest[:size], room); err == nil && !yield(r.records, nil) {
					return
				}
			}
			rest = rest[size:]
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// All collects the events of type E. It is not for batches, whose storage
// [Events] reuses.
func All[E Event, P interface {
	*E
	Event
}](f *File) ([]E, error) {
	var all []E
	for e, err := range Events[E, P](f) {
		if err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// Last returns the last event of type E, and whether there is one.
func Last[E Event, P interface {
	*E
	Event
}](f *File) (last E, ok bool, err error) {
	for last, err = range Events[E, P](f) {
		ok = err == nil
	}
	return last, ok, err
}

// Append stores the events of f, other than its header, after those written so
// far. It copies whole blocks, so kinds that this release does not know
// survive.
func (w *Writer) Append(f *File) error {
	// Warnings are written anew, so that no credential in them is copied.
	for warning, err := range Events[Warning](f) {
		if err != nil {
			return err
		}
		w.Write(warning)
	}
	if err := w.Flush(); err != nil {
		return err
	}
	w.storeMu.Lock()
	defer w.storeMu.Unlock()
	return eachBlock(f.src, f.size, func(k kind, start, end int64) (err error) {
		if k != kindHeader && k != kindWarning {
			_, err = io.Copy(w.out, io.NewSectionReader(f.src, start, end-start))
		}
		return err
	})
}
