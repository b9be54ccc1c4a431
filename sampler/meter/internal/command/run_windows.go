package command

import (
	"os/exec"
	"syscall"
)

// run keeps Ctrl-C, which is meant for the measured program, from cmd.
func run(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd.Run()
}
