package iiodev

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
	"leadfoot/internal/linux/rundir"
)

// A Setting is a file and what it held.
type Setting struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

// A journal lists changes, oldest first, with paths relative to the device.
type journal struct {
	Instance uint64    `json:"instance"`
	Settings []Setting `json:"settings"`
}

// Journals returns a file for each capture that is under way, or whose run was killed.
func Journals(root string) []string {
	paths, _ := caller.Tree(root).Glob(filepath.Join(root, rundir.Path, "iio:device*.json"))
	return paths
}

// Restore puts back what killed runs left changed on any device, and returns that.
func Restore(root string) (restored []Setting, err error) {
	for _, path := range Journals(root) {
		d := newDevice(root, strings.TrimSuffix(filepath.Base(path), ".json"))
		err = errors.Join(err, caller.Tree(root).Do(func() error {
			settings, err := d.restore()
			restored = append(restored, settings...)
			return err
		}))
	}
	return restored, err
}

func (d *Device) restore() ([]Setting, error) {
	if d.instance() == 0 {
		return d.undoStored() // The device is gone, but perhaps not its timer.
	}
	if err := d.openNode(); err != nil {
		return nil, err
	}
	restored, err := d.undoStored()
	return restored, errors.Join(err, unix.Close(d.FD))
}

func (d *Device) journalPath() string {
	return filepath.Join(d.root, rundir.Path, filepath.Base(d.Dir)+".json")
}

func (d *Device) save() error {
	text, err := json.MarshalIndent(d.journal, "", "\t")
	if err == nil {
		err = rundir.Save(d.journalPath(), text)
	}
	if err != nil {
		return fmt.Errorf("noting how to put the device back: %w", needRoot(err))
	}
	return nil
}

// undoStored undoes the stored journal, if there is one.
func (d *Device) undoStored() ([]Setting, error) {
	text, err := os.ReadFile(d.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		err = json.Unmarshal(text, &d.journal)
	}
	if err == nil && slices.ContainsFunc(d.journal.Settings, func(s Setting) bool { return !filepath.IsLocal(s.Path) }) {
		err = errors.New("it names a file outside the device")
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w; delete it, and reload the device's driver", d.journalPath(), err)
	}
	return d.undo()
}

// undo takes the changes back, newest first, and returns the files that this
// changed. It does all that it can, and keeps the journal unless all succeeded.
func (d *Device) undo() (restored []Setting, err error) {
	settings := d.journal.Settings
	if d.journal.Instance != d.instance() {
		settings = nil
	}
	found := map[string]string{}
	for _, s := range settings {
		found[s.Path], _ = d.read(s.Path) // Writing it reports any trouble.
	}
	for _, s := range slices.Backward(settings) {
		if d.holds(s) {
			continue
		}
		// A buffer that was never used has a length that the kernel does not take.
		if failure := Write(filepath.Join(d.Dir, s.Path), s.Value); s != (Setting{"buffer/length", "0"}) {
			err = errors.Join(err, failure)
		}
	}
	for _, s := range settings {
		if was, first := found[s.Path]; first && was != s.Value && d.holds(s) {
			restored = append(restored, Setting{filepath.Join(d.Dir, s.Path), s.Value})
		}
		delete(found, s.Path)
	}
	if err = errors.Join(err, remove(d.timerDir())); err == nil {
		err = remove(d.journalPath())
	}
	if err != nil {
		return restored, fmt.Errorf("putting the settings of %s back: %w\nrun \"leadfoot restore\" as root, or reload the device's driver", filepath.Base(d.Dir), err)
	}
	return restored, nil
}

func (d *Device) holds(s Setting) bool {
	value, err := d.read(s.Path)
	return err == nil && value == s.Value
}

func remove(path string) error {
	if _, err := os.Lstat(path); err != nil {
		return nil // There is nothing, or nothing that this user can have made.
	}
	return os.Remove(path)
}
