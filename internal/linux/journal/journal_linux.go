// Package journal keeps the old values of the kernel's settings, so that they can be
// put back even after Leadfoot was killed.
//
// Call [Journal.Note] and [Journal.Save] before changing a setting. To undo the
// changes, call [Journal.Load], then [Journal.PutBack] for each setting in the order
// that the driver needs, and [Journal.Remove] only once all are back. The caller
// makes sure that one process at a time uses a journal.
//
// Journals are in /run, so a reboot removes them, just as it resets the settings.
package journal

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"leadfoot/internal/linux/steering"
	"leadfoot/internal/linux/sysfs"
)

const (
	// Folder holds all journals. It is relative to the root.
	Folder = "run/leadfoot"
	// Governor is the name of the governor's journal.
	Governor = "journal.json"
	// Switch is the name of the journal of a change of the kernel's governor.
	Switch = "kernel-governor.json"
)

// A Setting is a file and the value that it held.
type Setting struct {
	Path  string `json:"path"`
	Value string `json:"value"`
	// Ours, unless empty, is what Leadfoot writes. Any third value is another program's.
	Ours string `json:"ours,omitempty"`
}

// A Journal lists what must be put back. Later releases must be able to read its JSON.
type Journal struct {
	// Settings have paths that are relative to the folder that was given to [New].
	Settings []Setting `json:"settings"`
	// Instance tells a device from an earlier one that had the same number.
	Instance uint64 `json:"instance,omitempty"`
	// Threads is set if the program's threads may have been moved to other CPUs.
	Threads *steering.Affinities `json:"threads,omitempty"`

	dir  sysfs.Dir
	name string
}

// New returns an empty journal of settings below dir. name is its file in [Folder].
func New(dir sysfs.Dir, name string) *Journal { return &Journal{dir: dir, name: name} }

func (j *Journal) folder() sysfs.Dir { return sysfs.Root(j.dir.Root).Sub(Folder) }

// Path returns the full path of the journal's file.
func (j *Journal) Path() string { return j.folder().Path(j.name) }

// Exists reports whether the journal is stored.
func (j *Journal) Exists() bool { return j.folder().Exists(j.name) }

// Note adds a setting with its present value.
func (j *Journal) Note(path string) error {
	value, err := j.dir.Read(path)
	if err == nil {
		j.Settings = append(j.Settings, Setting{Path: path, Value: value})
	}
	return err
}

// Save stores the journal, whole or not at all.
func (j *Journal) Save() error {
	text, err := json.MarshalIndent(j, "", "\t")
	if err != nil {
		return err
	}
	if err := j.dir.Rights().MkdirAll(j.folder().Path(), 0o755); err != nil {
		return err
	}
	return j.dir.Rights().WriteFile(j.Path(), append(text, '\n'), 0o644)
}

// Load reads the stored journal. If there is none, the error is [io/fs.ErrNotExist]. It
// refuses a journal that names a file outside the folder that was given to [New].
func (j *Journal) Load() error {
	text, err := j.dir.Rights().ReadFile(j.Path())
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, j); err != nil {
		return err
	}
	for i, s := range j.Settings {
		if !filepath.IsLocal(s.Path) {
			return fmt.Errorf("%q is not a file below %s", s.Path, j.dir.Path())
		}
		j.Settings[i].Value = strings.TrimSpace(s.Value) // A stored value may end in a newline.
	}
	return nil
}

// IsBack reports whether a setting reads as its old value.
func (j *Journal) IsBack(s Setting) bool {
	value, err := j.dir.Read(s.Path)
	return err == nil && value == s.Value
}

// PutBack writes a setting's old value, unless it has that value already.
func (j *Journal) PutBack(s Setting) error {
	if j.IsBack(s) {
		return nil
	}
	return j.dir.Write(s.Path, s.Value)
}

// Remove deletes the stored journal, if there is one.
func (j *Journal) Remove() error {
	if !j.Exists() {
		return nil
	}
	return j.dir.Rights().Remove(j.Path())
}
