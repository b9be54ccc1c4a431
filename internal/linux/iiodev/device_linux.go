// Package iiodev holds a device of the kernel's Industrial I/O subsystem, and
// puts back what was changed on it, even after a kill.
//
// The kernel keeps a capture running when its reader dies. So each change is
// first noted in a journal, which is guarded by the device's node: only one
// process can open that.
//
// A device is opened and set up inside caller.Tree(root).Do. [Device.Close] and
// [Restore] see to that themselves.
package iiodev

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
)

const (
	devicesDir = "sys/bus/iio/devices"
	timersDir  = "sys/kernel/config/iio/triggers/hrtimer"
)

// A Device is ours until Close.
type Device struct {
	// Dir is its folder in sysfs, and FD its node, which does not block.
	Dir string
	FD  int

	root    string
	journal journal
}

// List returns the folders of all devices.
func List(root string) []string {
	dirs, _ := filepath.Glob(filepath.Join(root, devicesDir, "iio:device*"))
	return dirs
}

// Open takes a device that [List] gave, and puts back what a killed run left.
func Open(root, dir string) (*Device, error) {
	d := newDevice(root, filepath.Base(dir))
	if err := d.openNode(); err != nil {
		return nil, err
	}
	if _, err := d.undoStored(); err != nil {
		return nil, errors.Join(err, unix.Close(d.FD))
	}
	d.journal = journal{Instance: d.instance()}
	return d, nil
}

func newDevice(root, name string) *Device {
	return &Device{Dir: filepath.Join(root, devicesDir, name), root: root}
}

func (d *Device) openNode() (err error) {
	node := filepath.Join(d.root, "dev", filepath.Base(d.Dir))
	if d.FD, err = unix.Open(node, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
		return fmt.Errorf("%s: %w; it needs sudo, and no other program may be capturing from it", node, err)
	}
	return nil
}

// instance tells this device from one that had its number before a driver was
// reloaded. It is zero if there is no such device.
func (d *Device) instance() uint64 {
	var s unix.Stat_t
	_ = unix.Stat(d.Dir, &s) // It stays zero.
	return s.Ino
}

// Set gives an attribute a value until Close. name is relative to Dir.
func (d *Device) Set(name, value string) error {
	old, err := d.read(name)
	if err != nil || old == value {
		return err
	}
	d.journal.Settings = append(d.journal.Settings, Setting{name, old})
	if err := d.save(); err != nil {
		return err
	}
	if err := Write(filepath.Join(d.Dir, name), value); err != nil {
		return fmt.Errorf("setting %s to %s: %w", name, value, err)
	}
	return nil
}

// TimerName is the name of the trigger that [Device.MakeTimer] makes.
func (d *Device) TimerName() string {
	return "leadfoot-" + strings.TrimPrefix(filepath.Base(d.Dir), "iio:")
}

func (d *Device) timerDir() string { return filepath.Join(d.root, timersDir, d.TimerName()) }

// MakeTimer makes a trigger that lasts until Close.
func (d *Device) MakeTimer() error {
	if err := d.save(); err != nil {
		return err
	}
	if err := os.Mkdir(d.timerDir(), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("it needs a timer to trigger it: %w; use sudo, after \"sudo modprobe iio-trig-hrtimer\"", err)
	}
	return nil
}

// Close puts every setting back, and gives the device up.
func (d *Device) Close() error {
	err := caller.Tree(d.root).Do(func() error { _, err := d.undo(); return err })
	return errors.Join(err, unix.Close(d.FD))
}

func (d *Device) read(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(d.Dir, name))
	// The kernel ends current_timestamp_clock with a NUL.
	return strings.Trim(string(text), " \n\x00"), err
}

// Write sets an attribute for good.
func Write(path, value string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err == nil {
		_, err = file.WriteString(value + "\n")
		err = errors.Join(err, file.Close())
	}
	return needRoot(err)
}

func needRoot(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; setting up a capture needs root, so use sudo", err)
	}
	return err
}
