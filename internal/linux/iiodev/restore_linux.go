package iiodev

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/sysfs"
)

// Journals returns a file for each capture that is under way, or whose run was killed.
func Journals(root string) []sysfs.Dir {
	return sysfs.Root(root).Sub(journal.Folder).Glob("iio:device*.json")
}

// Restore puts back what killed runs left changed on any device, and returns that.
func Restore(root string) (restored []journal.Setting, err error) {
	for _, file := range Journals(root) {
		d := newDevice(sysfs.Root(root).Sub(DevicesDir, strings.TrimSuffix(file.Name(), ".json")))
		err = errors.Join(err, d.Rights().Do(func() error {
			settings, err := d.restore()
			restored = append(restored, settings...)
			return err
		}))
	}
	return restored, err
}

func (d *Device) restore() ([]journal.Setting, error) {
	if d.instance() == 0 {
		return d.undoStored() // The device is gone, but perhaps not its timer.
	}
	if err := d.openNode(); err != nil {
		return nil, err
	}
	restored, err := d.undoStored()
	return restored, errors.Join(err, unix.Close(d.FD))
}

// undoStored undoes the stored journal, if there is one.
func (d *Device) undoStored() ([]journal.Setting, error) {
	if err := d.journal.Load(); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w; delete it, and reload the device's driver", d.journal.Path(), err)
	}
	return d.undo()
}

// unusedBuffer is how a buffer reads before its first use. The kernel refuses that value in a write.
var unusedBuffer = journal.Setting{Path: "buffer/length", Value: "0"}

// undo takes the changes back, newest first, and returns the files that this
// changed. It does all that it can, and keeps the journal unless all succeeded.
func (d *Device) undo() (restored []journal.Setting, err error) {
	settings := d.journal.Settings
	if d.journal.Instance != d.instance() {
		settings = nil
	}
	// A file may be noted several times. Its first note has the value from before the run.
	var changed []journal.Setting
	for i, s := range settings {
		first := slices.IndexFunc(settings, func(other journal.Setting) bool { return other.Path == s.Path })
		if i == first && !d.journal.IsBack(s) {
			changed = append(changed, s)
		}
	}
	for _, s := range slices.Backward(settings) {
		if failure := d.journal.PutBack(s); s != unusedBuffer {
			err = errors.Join(err, failure)
		}
	}
	for _, s := range changed {
		if d.journal.IsBack(s) {
			restored = append(restored, journal.Setting{Path: d.Path(s.Path), Value: s.Value})
		}
	}
	if d.timer().Exists() {
		err = errors.Join(err, d.Rights().Remove(d.timer().Path()))
	}
	if err == nil {
		err = d.journal.Remove()
	}
	if err != nil {
		return restored, fmt.Errorf("putting the settings of %s back: %w\n"+
			`run "leadfoot restore" as root, or reload the device's driver`, d.Name(), err)
	}
	return restored, nil
}
