//go:build !linux

package caller

import "os/exec"

// RunAsCaller does nothing on this system.
func RunAsCaller(*exec.Cmd) {}
