//go:build unix

package command

import (
	"os/exec"
	"syscall"

	"leadfoot/internal/caller"
)

// run runs cmd for the user who called sudo, if someone did, and then kills what it left behind. In a session of its
// own it does not get the Ctrl-C that is meant for the measured program, and cannot ask for a password.
func run(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	caller.RunAsCaller(cmd)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	err := runTied(cmd)
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group keeps its number while anything is left in it.
	}
	return err
}
