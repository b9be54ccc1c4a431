package importer

import (
	"fmt"
	"io"
	"os"

	"leadfoot/internal/caller"
	"leadfoot/recording"
)

// newImportOutput refuses a path that is one of the inputs, even with force.
func newImportOutput(path string, force bool, inputs ...string) (*caller.Output, error) {
	if old, err := caller.Stat(path); err == nil {
		for _, input := range inputs {
			if in, err := caller.Stat(input); err == nil && os.SameFile(in, old) {
				return nil, fmt.Errorf("%s is a file to import; choose another name with -o", path)
			}
		}
		if !old.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file; choose another name with -o", path)
		}
	}
	return caller.NewOutput(path, caller.OutputOptions{Replace: force})
}

func discardTemporary(f *os.File) {
	_ = f.Close()
	_ = caller.Remove(f.Name())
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
	var disk *os.File
	err := caller.Do(func() (err error) { disk, err = os.CreateTemp(dir, ".leadfoot-*.tmp"); return err })
	if err != nil {
		return nil, err
	}
	_ = caller.Remove(disk.Name()) // Windows refuses while it is open.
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
