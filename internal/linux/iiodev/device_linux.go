// Package iiodev holds a device of the kernel's Industrial I/O subsystem, and
// puts back what was changed on it, even after a kill.
//
// The kernel keeps a capture running when its reader dies. So each change is
// first noted in a journal, which is guarded by the device's node: only one
// process can open that.
//
// A device is opened and set up inside dir.Rights().Do. [Device.Close] and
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

	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/sysfs"
)

const (
	// DevicesDir holds the devices and their triggers. It is relative to the root.
	DevicesDir = "sys/bus/iio/devices"
	timersDir  = "sys/kernel/config/iio/triggers/hrtimer"
)

// A Device is an open device. No other process can capture from it until Close.
type Device struct {
	// Dir is its folder in sysfs, and FD its node, which does not block.
	sysfs.Dir
	FD int

	journal *journal.Journal
}

// Open takes the device in dir, and puts back what a killed run left.
func Open(dir sysfs.Dir) (*Device, error) {
	d := newDevice(dir)
	if err := d.openNode(); err != nil {
		return nil, err
	}
	if _, err := d.undoStored(); err != nil {
		return nil, errors.Join(err, unix.Close(d.FD))
	}
	d.journal.Settings, d.journal.Instance = nil, d.instance()
	return d, nil
}

func newDevice(dir sysfs.Dir) *Device {
	return &Device{Dir: dir, journal: journal.New(dir, dir.Name()+".json")}
}

func (d *Device) openNode() (err error) {
	node := filepath.Join(d.Root, "dev", d.Name())
	if d.FD, err = unix.Open(node, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
		return fmt.Errorf("%s: %w; it needs sudo, and no other program may be capturing from it", node, err)
	}
	return nil
}

// instance tells this device from one that had its number before a driver was
// reloaded. It is zero if there is no such device.
func (d *Device) instance() uint64 {
	var s unix.Stat_t
	_ = unix.Stat(d.Path(), &s) // It stays zero.
	return s.Ino
}

// Set gives an attribute a value until Close. name is relative to Dir.
func (d *Device) Set(name, value string) error {
	old, err := d.Read(name)
	if err != nil || old == value {
		return err
	}
	d.journal.Settings = append(d.journal.Settings, journal.Setting{Path: name, Value: old})
	if err := d.save(); err != nil {
		return err
	}
	if err := Write(d.Dir, name, value); err != nil {
		return fmt.Errorf("setting %s to %s: %w", name, value, err)
	}
	return nil
}

// TimerName is the name of the trigger that [Device.MakeTimer] makes.
func (d *Device) TimerName() string {
	return "leadfoot-" + strings.TrimPrefix(d.Name(), "iio:")
}

func (d *Device) timer() sysfs.Dir { return sysfs.Root(d.Root).Sub(timersDir, d.TimerName()) }

// MakeTimer makes a trigger that lasts until Close.
func (d *Device) MakeTimer() error {
	if err := d.save(); err != nil {
		return err
	}
	if err := os.Mkdir(d.timer().Path(), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("it needs a timer to trigger it: %w; use sudo, after \"sudo modprobe iio-trig-hrtimer\"", err)
	}
	return nil
}

// Close puts every setting back, and gives the device up.
func (d *Device) Close() error {
	err := d.Rights().Do(func() error { _, err := d.undo(); return err })
	return errors.Join(err, unix.Close(d.FD))
}

func (d *Device) save() error {
	if err := d.journal.Save(); err != nil {
		return fmt.Errorf("noting how to put the device back: %w", needRoot(err))
	}
	return nil
}

// Write sets an attribute of a device or a trigger. It is not put back.
func Write(dir sysfs.Dir, name, value string) error { return needRoot(dir.Write(name, value)) }

func needRoot(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; setting up a capture needs root, so use sudo", err)
	}
	return err
}
