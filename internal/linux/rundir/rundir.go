// Package rundir keeps the journals from which a board is put back. They outlive
// every process of ours, and go at a reboot, as the settings in them do.
package rundir

import (
	"path/filepath"

	"leadfoot/internal/caller"
)

// Path is the folder, relative to the root.
const Path = "run/leadfoot"

// Save stores text and a newline, all at once or not at all.
func Save(path string, text []byte) error {
	rights := caller.Setting(path)
	if err := rights.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return rights.WriteFile(path, append(text, '\n'), 0o644)
}
