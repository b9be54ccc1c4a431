package sysfs

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Write stores value and a newline in a file that exists. It refuses a link.
func (d Dir) Write(name, value string) error {
	file, err := d.Rights().OpenFile(d.Path(name), os.O_WRONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	size, err := file.WriteString(value + "\n")
	if err == nil && !IsKernels(file.Name()) {
		// A plain file would keep the end of a longer value. It is cut after the
		// write, so that a kill never leaves it empty.
		err = file.Truncate(int64(size))
	}
	return errors.Join(err, file.Close())
}

// IsKernels reports whether path is in the kernel's sysfs, and not in a tree of plain files.
func IsKernels(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Type == unix.SYSFS_MAGIC
}
