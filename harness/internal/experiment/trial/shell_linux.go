package trial

import (
	"context"
	"errors"
	"fmt"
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

// Shell runs a command line with env added, for the user who called sudo if
// someone did. When ctx ends, it and all that it started are killed.
func Shell(ctx context.Context, line string, env []string, out io.Writer) error {
	return outcome(wakeup.WithOriginalSlack(shellCommand(ctx, line, env, out).Run))
}

// Load is like [Shell], but returns the instant at which the shell exited, and
// then kills what it left running.
func Load(ctx context.Context, line string, env []string, out io.Writer) (recording.Time, error) {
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
	if u := caller.Sudo(); u != nil {
		who := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
		for _, group := range u.Groups {
			who.Groups = append(who.Groups, uint32(group))
		}
		cmd.SysProcAttr.Credential = who
		if u.Home != "" {
			cmd.Env = append(cmd.Env, "HOME="+u.Home, "USER="+u.Name, "LOGNAME="+u.Name)
		}
	}
	cmd.Env = append(cmd.Env, env...)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A command may leave something running, such as a database, that holds its
	// output open.
	cmd.WaitDelay = time.Second
	return cmd
}

func outcome(err error) error {
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// A Tether ends a program, and the group that it leads, if this process dies
// first. A run that was cut off is of no use, and a service left behind would
// hold its port against the next.
type Tether struct {
	shell *exec.Cmd
	pipe  io.WriteCloser
}

// NewTether starts one that holds nothing yet. The caller releases it.
func NewTether() (*Tether, error) {
	t := &Tether{shell: exec.Command("/bin/sh", "-c", `read pid && { read released || kill -TERM "-$pid" || kill "$pid"; }`)}
	t.shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var err error
	if t.pipe, err = t.shell.StdinPipe(); err != nil {
		return nil, err
	}
	return t, t.shell.Start()
}

// Hold names the program.
func (t *Tether) Hold(pid int) { fmt.Fprintln(t.pipe, pid) }

// Release lets go of it.
func (t *Tether) Release() {
	fmt.Fprint(t.pipe, "\n\n")
	_ = t.shell.Wait() // Its status says nothing.
}
