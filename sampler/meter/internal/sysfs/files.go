// Package sysfs reads the meters that the kernel offers as one number in a file:
// hwmon and powercap.
package sysfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Text returns an attribute's content, or "" if it cannot be read.
func Text(elem ...string) string {
	content, _ := os.ReadFile(filepath.Join(elem...))
	return strings.TrimSpace(string(content))
}

// Exists reports whether there is such an attribute.
func Exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

// Find returns the one folder among dirs that is called want, or whose name
// attribute says want. An empty want matches all. key is the setting by which
// the user chooses.
func Find(dirs []string, key, want string) (string, error) {
	var found, all []string
	for _, dir := range dirs {
		name := Text(dir, "name")
		if want == "" || want == name || want == filepath.Base(dir) {
			found = append(found, dir)
		}
		all = append(all, fmt.Sprintf("%s=%s (%s)", key, filepath.Base(dir), name))
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(all) == 0:
		return "", errors.New("the kernel lists no such device; load its driver, or use another kind of meter")
	case len(found) == 0:
		return "", fmt.Errorf("the kernel lists no %q; it has %s", want, strings.Join(all, ", "))
	}
	return "", fmt.Errorf("say which one to read: %s", strings.Join(all, ", "))
}

// A number is an attribute that is read again and again.
type number struct {
	file   *os.File
	buffer [32]byte
}

func openNumber(elem ...string) (*number, error) {
	file, err := os.Open(filepath.Join(elem...))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; the kernel keeps it for root, so use sudo", err)
	} else if err != nil {
		return nil, err
	}
	n := &number{file: file}
	if _, err := n.read(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return n, nil
}

func (n *number) read() (int64, error) {
	size, err := n.file.ReadAt(n.buffer[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	value, err := strconv.ParseInt(string(bytes.TrimSpace(n.buffer[:size])), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s holds %q, which is not a number", n.file.Name(), n.buffer[:size])
	}
	return value, nil
}

func (n *number) close() error {
	if n == nil {
		return nil
	}
	return n.file.Close()
}
