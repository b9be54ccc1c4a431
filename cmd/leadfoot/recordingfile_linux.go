package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"leadfoot/internal/caller"
)

// A recordingFile receives a run's recording. A run that never starts leaves no
// file, and does not cost the one that it would have replaced.
type recordingFile struct {
	*os.File
	// replaces is the path that the file takes once the program starts, if any.
	replaces string
	// device is set for a pipe or the like, which cannot be read back, and discard
	// for a temporary file that stands in for /dev/null.
	device, discard bool
	kept            bool
	err             error
}

func createRecording(path string, force bool) (*recordingFile, error) {
	var r recordingFile
	var err error
	switch info, statErr := os.Stat(path); {
	case path == "":
		r.File, err = createDated()
	case path == "-":
		return nil, errors.New("standard output is the program's; give -o a file's name, or /dev/null to keep no recording")
	case path == os.DevNull:
		r.discard = true
		r.File, err = os.CreateTemp("", "leadfoot-*.lfr")
	case statErr == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a folder; give -o a file's name, such as %s", path, filepath.Join(path, "run.lfr"))
	case statErr == nil && info.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0:
		r.device = true
		r.File, err = os.OpenFile(path, os.O_WRONLY, 0)
	case statErr == nil && force && info.Mode().IsRegular():
		if r.replaces, err = filepath.EvalSymlinks(path); err == nil {
			r.File, err = caller.Create(fmt.Sprintf("%s.%d.tmp", r.replaces, os.Getpid()))
		}
	default:
		r.File, err = caller.Create(path)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("creating the recording: %w; choose another place with -o", err)
	}
	return &r, err
}

func createDated() (*os.File, error) {
	stem := time.Now().Format("leadfoot-20060102-150405")
	f, err := caller.Create(stem+".lfr")
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		f, err = caller.Create(fmt.Sprintf("%s-%d.lfr", stem, n))
	}
	return f, err
}

// keep says that the program has started.
func (r *recordingFile) keep() {
	r.kept = true
	if r.replaces == "" {
		return
	}
	if r.err = os.Rename(r.Name(), r.replaces); r.err != nil {
		r.replaces = ""
	}
}

// finish closes the file, and returns its path if there is a recording to read.
func (r *recordingFile) finish() (path string, err error) {
	switch {
	case r.device:
		return "", r.Close()
	case !r.kept:
		return "", errors.Join(r.Close(), os.Remove(r.Name()))
	}
	return cmp.Or(r.replaces, r.Name()), errors.Join(r.err, r.Sync(), r.Close())
}
