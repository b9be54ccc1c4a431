//go:build unix

package folder

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lock returns nil if another process holds the folder.
func lock(dir *os.File) (unlock func()) {
	// Any other error is a file system without locks.
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil
	}
	return func() {} // Closing the folder releases it.
}
