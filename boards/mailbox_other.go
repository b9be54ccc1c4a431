//go:build !linux

package boards

import "os"

func openMailbox(tree) *os.File { return nil }

func askFlags(*os.File) (int64, bool) { return 0, false }
