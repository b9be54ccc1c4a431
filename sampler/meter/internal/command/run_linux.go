package command

import (
	"os/exec"
	"runtime"
	"syscall"

	"leadfoot/internal/linux/wakeup"
)

// runTied has the kernel end the program if we are killed. It does so when the starting thread ends, so that is kept.
func runTied(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	return wakeup.WithOriginalSlack(cmd.Run)
}
