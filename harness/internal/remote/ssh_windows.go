package remote

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func splitCommand(line string) ([]string, error) { return windows.DecomposeCommandLine(line) }

// sshCommand gives ssh a process group that Ctrl-C does not reach. It must outlive that to bring the results back.
func sshCommand(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return cmd
}

// linuxSignal returns a signal's number on the board, which is the one that Go uses on Windows.
func linuxSignal(s syscall.Signal) syscall.Signal { return s }
