package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"

	"leadfoot/internal/caller"
	"leadfoot/recording"
)

// A draft is a file that takes its name only when it is complete.
type draft struct {
	file  *os.File
	path  string
	force bool
}

// newDraft refuses a path that is one of the inputs, even with force.
func newDraft(path string, force bool, inputs ...string) (*draft, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	d := &draft{path: path, force: force}
	old, err := d.replaces()
	for _, input := range inputs {
		if in, statErr := os.Stat(input); statErr == nil && old != nil && os.SameFile(in, old) {
			return nil, fmt.Errorf("%s is a file to import; choose another name with -o", path)
		}
	}
	if err != nil {
		return nil, err
	}
	if d.file, err = caller.Create(filepath.Join(filepath.Dir(path), fmt.Sprintf(".leadfoot-%08x.tmp", rand.Uint32()))); err != nil {
		return nil, &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	return d, nil
}

// replaces returns the file that stands at the draft's path, if there is one.
func (d *draft) replaces() (fs.FileInfo, error) {
	old, err := os.Stat(d.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !old.Mode().IsRegular():
		return old, fmt.Errorf("%s is not a regular file; choose another name with -o", d.path)
	case !d.force:
		return old, fmt.Errorf("%s: %w; choose another name with -o, or pass --force to replace it", d.path, fs.ErrExist)
	}
	return old, nil
}

func (d *draft) publish(ctx context.Context) error {
	old, err := d.replaces()
	if err == nil && old != nil {
		_ = d.file.Chmod(old.Mode().Perm()) // FAT has no permissions.
		// Without this, a power cut could lose the old file and the new.
		err = d.file.Sync()
	}
	if err = errors.Join(err, d.file.Close(), context.Cause(ctx)); err != nil {
		return err
	}
	return os.Rename(d.file.Name(), d.path)
}

// discard does nothing after publish.
func (d *draft) discard() { discardTemporary(d.file) }

func discardTemporary(f *os.File) {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// A spool keeps samples on disk until their units and their place are known,
// so that a power file is parsed once and may come from a pipe.
type spool struct {
	pacedWriter
	disk *os.File
	// File is set by finish.
	*recording.File
}

// newSpool takes the output's folder, since the system's own may be in memory.
func newSpool(dir string) (*spool, error) {
	disk, err := os.CreateTemp(dir, ".leadfoot-*.tmp")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(disk.Name()) // Windows refuses while it is open.
	w, err := recording.NewWriter(disk, recording.Header{})
	if err != nil {
		discardTemporary(disk)
		return nil, err
	}
	return &spool{pacedWriter: newPacedWriter(w), disk: disk}, nil
}

func (s *spool) finish() error {
	if err := s.out.Close(); err != nil {
		return err
	}
	size, err := s.disk.Seek(0, io.SeekCurrent)
	if err == nil {
		s.File, err = recording.NewFile(s.disk, size)
	}
	return err
}

func (s *spool) discard() {
	_ = s.out.Close() // An error matters only to finish.
	discardTemporary(s.disk)
}

// A pacedWriter is a sink that compresses on a second core, and waits for that
// when it gets ahead, to bound its memory.
type pacedWriter struct {
	out      *recording.Writer
	flushing chan struct{}
}

func newPacedWriter(w *recording.Writer) pacedWriter { return pacedWriter{w, make(chan struct{}, 1)} }

func (p pacedWriter) Write(e recording.Event) {
	if p.out.Write(e); p.out.Buffered() < 1<<20 {
		return
	}
	select {
	case p.flushing <- struct{}{}:
	default:
		if p.out.Buffered() < 4<<20 {
			return
		}
		p.flushing <- struct{}{}
	}
	go func() {
		_ = p.out.Flush() // Close waits for this, and returns the same error.
		<-p.flushing
	}()
}
