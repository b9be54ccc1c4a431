package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/recording"
)

// Run runs a command line with env added, for the user who called sudo if
// someone did. When ctx ends, it and all that it started are killed.
func Run(ctx context.Context, line string, env []string, out io.Writer) error {
	return outcome(wakeup.WithOriginalSlack(shellCommand(ctx, line, env, out).Run))
}

// RunTimed is like [Run], but returns the instant at which the shell exited, and
// then kills what it left running.
func RunTimed(ctx context.Context, line string, env []string, out io.Writer) (recording.Time, error) {
	cmd := shellCommand(ctx, line, env, out)
	if err := wakeup.WithOriginalSlack(cmd.Start); err != nil {
		return 0, err
	}
	// Until the shell is reaped, no other group can have its number.
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	ended := mono.Now()
	_ = cmd.Cancel() // There may be nothing left that is ours to kill.
	return ended, errors.Join(err, outcome(cmd.Wait()))
}

func shellCommand(ctx context.Context, line string, env []string, out io.Writer) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.Env = os.Environ()
	cmd.Stdout, cmd.Stderr = out, out
	// In a session of its own the command has no terminal, so a prompt for a
	// password fails at once. In the background of ours it would wait for good.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGTERM}
	caller.RunAsCaller(cmd)
	cmd.Env = append(cmd.Env, env...)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A command may leave something running, such as a database, that holds its
	// output open.
	cmd.WaitDelay = time.Second
	return cmd
}
