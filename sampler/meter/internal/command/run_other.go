//go:build unix && !linux

package command

import "os/exec"

// runTied relies on SIGPIPE: if we are killed, the program ends when it next prints.
func runTied(cmd *exec.Cmd) error { return cmd.Run() }
