package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"leadfoot/internal/caller"
	"leadfoot/recording"
)

// A recordingFile receives a run's recording. A run that never starts leaves no
// file, and one that fails does not cost the file that it would have replaced.
type recordingFile struct {
	path string
	// One of these is set: file if the path was free, and otherwise output.
	file   *os.File
	output *caller.Output
	// discard is set for a temporary file that stands in for /dev/null. It has no name, so that a kill leaves nothing.
	discard bool
	kept    bool
	showErr error
}

func createRecording(path string, force bool) (*recordingFile, error) {
	r := recordingFile{path: path}
	var err error
	switch info, statErr := caller.Stat(path); {
	case path == "":
		r.file, err = createDated()
	case path == "-":
		return nil,
			errors.New("standard output is the program's; give -o a file's name, or /dev/null to keep no recording")
	case path == os.DevNull:
		r.discard = true
		err = caller.Do(func() (err error) { r.file, err = os.CreateTemp("", "leadfoot-*.lfr"); return err })
		if err == nil {
			_ = caller.Remove(r.file.Name()) // Windows refuses while it is open.
		}
	case statErr != nil:
		r.file, err = caller.Create(path)
	case info.IsDir():
		return nil,
			fmt.Errorf("%s is a folder; give -o a file's name, such as %s", path, filepath.Join(path, "run.lfr"))
	default:
		r.output, err = caller.NewOutput(path, caller.OutputOptions{Replace: force})
	}
	if r.file != nil {
		r.path = r.file.Name()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("creating the recording: %w; choose another place with -o", err)
	}
	return &r, err
}

func createDated() (*os.File, error) {
	stem := time.Now().Format("leadfoot-20060102-150405")
	f, err := caller.Create(stem + ".lfr")
	for n := 2; errors.Is(err, fs.ErrExist); n++ {
		f, err = caller.Create(fmt.Sprintf("%s-%d.lfr", stem, n))
	}
	return f, err
}

// Name returns the path at which the recording is made.
func (r *recordingFile) Name() string { return r.path }

func (r *recordingFile) Write(p []byte) (int, error) {
	if r.output != nil {
		return r.output.Write(p)
	}
	return r.file.Write(p)
}

// keep says that the program has started. From now on the new recording is at
// the path, where it can be read even if we are killed.
func (r *recordingFile) keep() {
	r.kept = true
	if r.output != nil {
		r.showErr = r.output.Show()
	}
}

// finish ends the writing, and returns the file's path if there is a recording to read.
func (r *recordingFile) finish(failed bool) (path string, err error) {
	switch {
	case r.output != nil:
		return r.finishOutput(failed)
	case r.discard && r.kept:
		return r.path, nil
	case r.discard:
		return "", nil
	case !r.kept:
		return "", errors.Join(r.file.Close(), caller.Remove(r.path))
	}
	return r.path, errors.Join(r.file.Sync(), r.file.Close())
}

func (r *recordingFile) finishOutput(failed bool) (path string, err error) {
	defer r.output.Discard()
	switch {
	case !r.kept:
		return "", nil
	case r.output.IsStream():
		return "", r.output.Commit()
	case !failed && r.showErr == nil:
		if err := r.output.Commit(); err != nil {
			return "", err
		}
		return r.path, nil
	}
	path, err = r.output.SetApart()
	return path, errors.Join(r.showErr, err, fmt.Errorf("%s was not replaced, and still holds what it held", r.path))
}

// open reads the finished recording, at the path that finish returned.
func (r *recordingFile) open(path string) (*recording.File, error) {
	if !r.discard {
		return openRecording(path)
	}
	info, err := r.file.Stat()
	if err != nil {
		return nil, err
	}
	return recording.NewFile(r.file, info.Size())
}

// removeTemporary ends the file that stood in for /dev/null, if there is one.
func (r *recordingFile) removeTemporary() {
	if r.discard {
		_, _ = r.file.Close(), caller.Remove(r.path) // Nobody wants its content.
	}
}

// openRecording opens a run's recording again. Its path may have become a link since.
func openRecording(path string) (f *recording.File, err error) {
	err = caller.Do(func() (err error) { f, err = recording.Open(path); return err })
	return f, err
}
