package runtimes

import (
	"io"

	"leadfoot/internal/hotspot"
)

// CodeAt returns the index of the word of a command that names the file with the program's code. That is 0 unless
// the command is a runtime that is given such a file, as java is given a jar.
func CodeAt(command []string) int { return hotspot.JarAt(command) }

// CanBeMoved reports whether a runtime can run such a file without the files beside it.
func CanBeMoved(code io.ReaderAt, size int64) bool { return !hotspot.NeedsOtherJars(code, size) }
