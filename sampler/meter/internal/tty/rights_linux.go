package tty

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
)

const openFlags = unix.O_RDWR | unix.O_NOCTTY | unix.O_NONBLOCK | unix.O_CLOEXEC

var errNotAMeter = errors.New("under sudo, root opens only a serial line that is nobody's terminal; " +
	"name the meter's device")

// open opens path with the caller's rights, or as root if it can be a meter.
func open(path string) (fd int, err error) {
	err = caller.Do(func() (err error) { fd, err = unix.Open(path, openFlags, 0); return err })
	if caller.Sudo() == nil || !errors.Is(err, os.ErrPermission) {
		return fd, err
	}
	// This holds the file without opening it, so that no link can change between
	// the check and the use.
	held, err := caller.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return -1, errNotAMeter
	}
	defer held.Close() //nolint:errcheck // It was never opened for writing.
	var info unix.Stat_t
	if err := unix.Fstat(int(held.Fd()), &info); err != nil {
		return -1, err
	}
	if info.Mode&unix.S_IFMT != unix.S_IFCHR || !isSerial(info.Rdev) || isTerminal(info.Rdev) {
		return -1, errNotAMeter
	}
	return unix.Open(fmt.Sprint("/proc/self/fd/", held.Fd()), openFlags, 0)
}

// isSerial reports whether a character device is a serial port, or a
// pseudo-terminal, by which a program such as socat stands in for one.
func isSerial(device uint64) bool {
	const pseudoTerminals = 136
	dir := fmt.Sprintf("/sys/dev/char/%d:%d/", unix.Major(device), unix.Minor(device))
	class, _ := os.Readlink(dir + "subsystem")
	_, noHardware := os.Stat(dir + "device") // The consoles and /dev/tty have none.
	return unix.Major(device) == pseudoTerminals || filepath.Base(class) == "tty" && noHardware == nil
}

// isTerminal reports whether a device is the controlling terminal of a process.
func isTerminal(device uint64) bool {
	all, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range all {
		text, _ := os.ReadFile(path) // The process may have ended.
		// After the name come the state, the parent, the group, the session and the terminal.
		fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
		if len(fields) > 4 && string(fields[4]) == strconv.Itoa(int(int32(device))) {
			return true
		}
	}
	return false
}
