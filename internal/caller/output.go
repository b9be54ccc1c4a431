package caller

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
)

// An Output is a file that takes its name only when it is whole. Write to it and
// call Commit; defer Discard for the case that something fails.
//
// A file that it replaces keeps its mode and owner, and a link to it stays a
// link. A device or a pipe is written to directly.
type Output struct {
	file   *os.File
	rights Rights
	OutputOptions
	// name is the path as it was given, and path the same without links.
	name, path string
	// draft is where the new file is until it is committed or set apart.
	draft  string
	stream bool
	// old describes the file to replace, if any, and aside is where Show moved it.
	old   fs.FileInfo
	aside string
	done  bool
}

// OutputOptions say how an [Output] is made.
type OutputOptions struct {
	// Replace allows a file to exist at the path, if the caller may write to it.
	Replace bool
	// Private lets only the file's owner read it, whatever mode an old one had.
	Private bool

	// mode is that of a new file before the umask, if not 0666.
	mode fs.FileMode
}

// NewOutput starts a file with the caller's rights. If the path is taken and may
// not be replaced, the error is [fs.ErrExist].
func NewOutput(path string, o OutputOptions) (*Output, error) {
	if stream := inherited(path); stream != nil {
		return &Output{file: stream, name: path, stream: true}, nil
	}
	return callers().newOutput(path, o)
}

func (r Rights) newOutput(path string, options OutputOptions) (*Output, error) {
	o := &Output{rights: r, OutputOptions: options, name: path, path: path}
	if err := r.Do(o.open); err != nil {
		return nil, err
	}
	return o, nil
}

func (o *Output) open() (err error) {
	switch info, statErr := os.Stat(o.name); {
	case statErr != nil:
	case info.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0:
		o.stream = true
		o.file, err = os.OpenFile(o.name, os.O_WRONLY, 0)
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file", o.name)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; choose another name", o.name)
	}
	if err := o.findOld(); err != nil {
		return err
	}
	mode := cmp.Or(o.mode, 0o666)
	if o.Private || o.old != nil {
		mode = 0o600
	}
	dir, _ := filepath.Split(o.path)
	o.draft = fmt.Sprintf("%s.leadfoot-%08x.tmp", dir, rand.Uint32())
	o.file, err = os.OpenFile(o.draft, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	return o.named(err)
}

// findOld looks at what stands at the path, and checks that it may be replaced.
func (o *Output) findOld() error {
	switch _, err := os.Lstat(o.name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !o.Replace:
		return taken(o.name)
	}
	// Renaming asks only for the right to change the folder, so try the file too.
	old, err := os.OpenFile(o.name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	o.old, err = old.Stat()
	if err = errors.Join(err, old.Close()); err != nil {
		return err
	}
	o.path, err = filepath.EvalSymlinks(o.name)
	return err
}

// named puts the name that the user knows into an error about the draft.
func (o *Output) named(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: e.Op, Path: o.name, Err: e.Err}
	}
	return err
}

// IsStream reports whether the output is a device or a pipe, which cannot be read back.
func (o *Output) IsStream() bool { return o.stream }

// Dir returns the folder in which the file is made.
func (o *Output) Dir() string { return filepath.Dir(o.path) }

func (o *Output) Write(p []byte) (int, error) {
	n, err := o.file.Write(p)
	return n, o.named(err)
}

// Show gives the file its name before it is whole, so that it is found there if
// the process is killed. The old file waits beside it until Commit or Discard.
func (o *Output) Show() error {
	if o.old != nil && o.aside == "" {
		aside := o.beside("old")
		if err := o.rights.Do(func() error { return os.Rename(o.path, aside) }); err != nil {
			return err
		}
		o.aside = aside
	}
	return o.rename()
}

// beside returns a new name that starts like the output's.
func (o *Output) beside(word string) string {
	dir, base := filepath.Split(o.path)
	return fmt.Sprintf("%s%.50s.%s-%08x", dir, base, word, rand.Uint32())
}

// SetApart is like Discard, but keeps what was written under another name, which
// it returns. If nothing was written, there is no such name.
func (o *Output) SetApart() (path string, err error) {
	defer o.Discard()
	if info, err := o.file.Stat(); err != nil || info.Size() == 0 {
		return "", err
	}
	path = o.beside("partial")
	if err := o.rights.Do(func() error { return os.Rename(o.draft, path) }); err != nil {
		return "", err
	}
	o.draft = ""
	return path, nil
}

func (o *Output) rename() error {
	if o.IsStream() || o.draft == o.path {
		return nil
	}
	err := o.rights.Do(func() error {
		if !o.Replace {
			// Another program may have taken the name since the start.
			if err := o.findOld(); err != nil {
				return err
			}
		}
		return os.Rename(o.draft, o.path)
	})
	if err != nil {
		return err
	}
	if o.draft = o.path; o.old != nil && !o.Private {
		copyAccess(o.file, o.old)
	}
	return nil
}

// Commit closes the file and gives it its name. If it fails, the path is as it was.
func (o *Output) Commit() error {
	defer o.Discard()
	if o.IsStream() {
		return o.file.Close()
	}
	// Without this, a power cut could lose both the old file and the new.
	if err := o.file.Sync(); err != nil {
		return o.named(err)
	}
	if runtime.GOOS == "windows" {
		_ = o.file.Close() // Windows does not rename an open file.
	}
	if err := o.rename(); err != nil {
		return err
	}
	o.done = true
	if o.aside != "" {
		return o.rights.Remove(o.aside)
	}
	return nil
}

// Discard drops the new file and leaves the path as it was. After Commit it does nothing.
func (o *Output) Discard() {
	_ = o.file.Close() // What is kept has been synced.
	if o.done || o.IsStream() {
		return
	}
	o.done = true
	// If this fails, a spare file is left and nothing is lost.
	_ = o.rights.Do(func() error {
		if o.aside != "" {
			if err := os.Rename(o.aside, o.path); err != nil || o.draft == o.path {
				return err
			}
		}
		if o.draft == "" {
			return nil
		}
		return os.Remove(o.draft)
	})
}

// WriteFile stores data at path with these rights, whole or not at all, and
// replaces what was there. A new file gets the mode perm.
func (r Rights) WriteFile(path string, data []byte, perm fs.FileMode) error {
	return r.write(path, data, OutputOptions{Replace: true, mode: perm})
}

func (r Rights) write(path string, data []byte, options OutputOptions) error {
	o, err := r.newOutput(path, options)
	if err != nil {
		return err
	}
	defer o.Discard()
	if _, err := o.Write(data); err != nil {
		return err
	}
	return o.Commit()
}

// WriteFile is [Rights.WriteFile] with the caller's rights.
func WriteFile(path string, data []byte) error { return callers().WriteFile(path, data, 0o666) }

// WritePrivate is like [WriteFile], and only the file's owner can read it.
func WritePrivate(path string, data []byte) error {
	return callers().write(path, data, OutputOptions{Replace: true, Private: true})
}
