package meter

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/wakeup"
)

// wakePromptly is for the goroutine that reads the meter.
func wakePromptly() (undo func()) { return wakeup.Promptly() }

// isGone reports whether err only repeats that the device was unplugged, which
// the recording already says.
func isGone(err error) bool {
	errno, _ := errors.AsType[unix.Errno](err)
	return slices.Contains([]unix.Errno{unix.ENXIO, unix.ENODEV, unix.EIO, unix.EREMOTEIO, unix.ETIMEDOUT}, errno)
}
