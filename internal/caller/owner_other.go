//go:build !unix

package caller

import (
	"io/fs"
	"os"
)

// OthersMayChange returns "" on this system, where a file's mode does not say who may write to it.
func OthersMayChange(*os.File, fs.FileInfo) string { return "" }
