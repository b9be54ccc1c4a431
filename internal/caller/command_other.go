//go:build !unix

package caller

import "os/exec"

// RunAsCaller does nothing on this system.
func RunAsCaller(*exec.Cmd) {}
