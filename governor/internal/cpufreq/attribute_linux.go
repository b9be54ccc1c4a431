package cpufreq

import (
	"io/fs"
	"strconv"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
	"leadfoot/internal/linux/sysfs"
)

// An Attribute is a file of one value, held open. One goroutine uses it.
type Attribute struct {
	fd   int
	path string
	// plain is set outside sysfs, where a short value would leave the tail of a
	// longer one behind.
	plain bool
	buf   [32]byte
}

// Open opens an attribute with [unix.O_RDONLY] or [unix.O_WRONLY].
func Open(path string, mode int) (*Attribute, error) {
	var fd int
	err := caller.Setting(path).Do(func() (err error) {
		if fd, err = unix.Open(path, mode|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0); err != nil {
			return &fs.PathError{Op: "open", Path: path, Err: err}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Attribute{fd: fd, path: path, plain: !sysfs.IsKernels(path)}, nil
}

// KHz returns the number in the file, or zero if it cannot be read or holds
// none, as in "<unknown>". It does not allocate. A nil attribute reads zero.
func (a *Attribute) KHz() (kHz int) {
	if a == nil {
		return 0
	}
	n, _ := unix.Pread(a.fd, a.buf[:9], 0)
	for _, c := range a.buf[:max(n, 0)] {
		if c < '0' || c > '9' {
			break
		}
		kHz = 10*kHz + int(c-'0')
	}
	return kHz
}

// SetKHz writes a number. It does not allocate unless it fails.
func (a *Attribute) SetKHz(kHz int) error {
	text := append(strconv.AppendInt(a.buf[:0], int64(kHz), 10), '\n')
	_, err := unix.Pwrite(a.fd, text, 0)
	if err == nil && a.plain {
		err = unix.Ftruncate(a.fd, int64(len(text)))
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: a.path, Err: err}
	}
	return nil
}

// Close releases the attribute, which may be nil.
func (a *Attribute) Close() error {
	if a == nil {
		return nil
	}
	return unix.Close(a.fd)
}
