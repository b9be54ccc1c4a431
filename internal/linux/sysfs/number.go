package sysfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
)

// A Number is a file of one integer that is kept open, to be read many times. One
// goroutine at a time uses it.
type Number struct {
	file   *os.File
	base   int
	buffer [32]byte
}

// OpenNumber opens a file that holds a number in base 10 or 16. The caller closes it.
func (d Dir) OpenNumber(name string, base int) (*Number, error) {
	file, err := d.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; the kernel lets only root read it, so use sudo", err)
	} else if err != nil {
		return nil, err
	}
	return &Number{file: file, base: base}, nil
}

// Read returns the present value. The kernel makes a new one for each read at offset zero.
func (n *Number) Read() (int64, error) {
	size, err := n.file.ReadAt(n.buffer[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	digits := bytes.TrimPrefix(bytes.TrimSpace(n.buffer[:size]), []byte("0x"))
	value, err := strconv.ParseInt(string(digits), n.base, 64)
	if err != nil {
		return 0, fmt.Errorf("%s holds %q, which is not a number", n.file.Name(), n.buffer[:size])
	}
	return value, nil
}

// Close releases the file. n may be nil.
func (n *Number) Close() error {
	if n == nil {
		return nil
	}
	return n.file.Close()
}
