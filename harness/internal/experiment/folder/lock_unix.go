//go:build unix

package folder

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock returns nil if another process holds the folder, unless both share it.
func lock(dir *os.File, shared bool) (unlock func()) {
	how := unix.LOCK_EX
	if shared {
		how = unix.LOCK_SH
	}
	// Any other error is a file system without locks.
	if err := unix.Flock(int(dir.Fd()), how|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil
	}
	return func() {} // Closing the folder releases it.
}
