//go:build unix

package remote

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/kballard/go-shellquote"

	"leadfoot/internal/caller"
)

func splitCommand(line string) ([]string, error) { return shellquote.Split(line) }

// sshCommand keeps ssh on our terminal, where it may ask for a password. So Ctrl-C reaches it too, and it must
// outlive that to bring the results back. It leaves a signal ignored that was ignored when it started.
func sshCommand(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `trap "" HUP INT QUIT TERM USR1 USR2; exec "$@"`, "sh")
	cmd.Args = append(cmd.Args, args...)
	// Unlike SIGKILL, this lets ssh turn the terminal's echo on again.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGALRM) }
	if u := caller.Sudo(); u != nil { // The keys and the known hosts are that user's.
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}}
		cmd.Env = append(cmd.Environ(), "HOME="+u.Home)
	}
	return cmd
}

// linuxSignal returns a signal's number on the board.
func linuxSignal(s syscall.Signal) syscall.Signal {
	switch s {
	case syscall.SIGUSR1:
		return 10
	case syscall.SIGUSR2:
		return 12
	}
	return s
}
