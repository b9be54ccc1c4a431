package underway

import (
	"os"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/sysfs"
)

func openFolder(root string) (*os.File, error) {
	dir := sysfs.Root(root).Sub(sysfs.CPUDir, "cpufreq")
	return dir.Rights().OpenFile(dir.Path(), os.O_RDONLY|unix.O_DIRECTORY, 0)
}

// Mark says that the machine under root is being measured, until end is called.
func Mark(root string) (end func()) {
	f, err := openFolder(root)
	if err != nil {
		return func() {}
	}
	// A run is no worse without its mark.
	_ = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK})
	return func() { _ = f.Close() }
}

// Any reports whether the machine under root has a mark, from this process or another.
func Any(root string) bool {
	f, err := openFolder(root)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }() // It is not written.
	// This only asks what would be in the way of a write lock.
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
