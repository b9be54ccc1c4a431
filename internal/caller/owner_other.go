//go:build !unix

package caller

import "io/fs"

// OthersMayChange returns "" on this system, where a file's mode does not say who may write to it.
func OthersMayChange(fs.FileInfo) string { return "" }
