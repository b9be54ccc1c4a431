// Package rundir keeps the journals from which a board is put back. They outlive
// every process of ours, and go at a reboot, as the settings in them do.
package rundir

import (
	"errors"
	"os"
	"path/filepath"
)

// Path is the folder, relative to the root.
const Path = "run/leadfoot"

// Save stores text and a newline, all at once or not at all. The caller is the
// file's only writer.
func Save(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft := path + ".new"
	_ = os.Remove(draft) // One is left only by a kill, and creating it reports any trouble.
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(append(text, '\n'))
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
