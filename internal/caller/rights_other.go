//go:build !linux

package caller

import (
	"io/fs"
	"os"
)

// Only Linux has commands that need root, so elsewhere sudo gets no special care.

func (*User) onThread(f func() error) error { return f() }

// DropRoot does nothing on this system.
func DropRoot() error { return nil }

func inherited(string) *os.File { return nil }

func copyAccess(f *os.File, old fs.FileInfo) { _ = f.Chmod(old.Mode().Perm()) } // FAT has no modes.
