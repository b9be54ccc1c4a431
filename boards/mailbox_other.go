//go:build !linux

package boards

import (
	"os"

	"leadfoot/internal/linux/sysfs"
)

func openMailbox(sysfs.Dir) *os.File { return nil }

func askFlags(*os.File) (int64, bool) { return 0, false }
