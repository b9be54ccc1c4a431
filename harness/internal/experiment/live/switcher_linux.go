package live

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/selfexec"
)

const switcherRole = "switcher"

// The switcher's exit statuses, beside 0 and the runtime's own 2.
const statusFailed, statusSuspended = 1, 3

func init() { selfexec.Handle(switcherRole, switcherMain) }

// A switcher is a process that holds a change in force until its standard input is closed, on purpose or by our
// death, or until we are stopped. It makes the change itself, so that no part of the change can come after its undoing.
type switcher struct {
	change  change
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	message bytes.Buffer
}

// startSwitcher returns once the change is in force. The switcher shares the process's lock.
func startSwitcher(ctx context.Context, c change, lock *os.File) (_ *switcher, err error) {
	s := &switcher{change: c, cmd: selfexec.Command(switcherRole)}
	// The user's command needs our environment, and must run as the same user as it would from here.
	s.cmd.Env = slices.Concat(os.Environ(), []string{"SUDO_UID="}, caller.Environ())
	s.cmd.ExtraFiles, s.cmd.Stderr = []*os.File{lock}, &s.message
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if s.stdin, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	done, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = s.stdin.Close() })() // Closing a pipe loses nothing.
	if err = json.NewEncoder(s.stdin).Encode(c); err == nil {
		_, err = done.Read(make([]byte, 1))
	}
	if err != nil {
		return nil, cmp.Or(s.stop(), err)
	}
	return s, nil
}

// stop has the change undone.
func (s *switcher) stop() error {
	_ = s.stdin.Close() // It may be closed already.
	err := s.cmd.Wait()
	switch {
	case err == nil:
		return nil
	case s.cmd.ProcessState.ExitCode() == statusSuspended:
		return trial.ErrSuspended
	case s.cmd.ProcessState.ExitCode() == statusFailed:
		return errors.New(strings.TrimSpace(s.message.String()))
	}
	return errors.Join(fmt.Errorf("the helper that switches the settings ended early: %w", err), s.change.undo())
}

func switcherMain([]string) int {
	const lockFD = 3
	syscall.CloseOnExec(lockFD)
	// The signals are caught and not ignored, or the user's command would ignore them too.
	signal.Notify(make(chan os.Signal, 1), append(selfexec.Signals, syscall.SIGPIPE)...)
	var c change
	if json.NewDecoder(os.Stdin).Decode(&c) != nil {
		return 0 // The harness is gone, and nothing was changed.
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go cancelOnStop(ctx, proc.Process(os.Getppid()), cancel)
	go func() {
		defer cancel(nil)
		_, _ = io.Copy(io.Discard, os.Stdin) // An error, too, means that the harness is gone.
	}()
	err := c.apply(ctx)
	if err == nil {
		fmt.Fprintln(os.Stdout)
		<-ctx.Done()
	}
	suspended, undoErr := errors.Is(context.Cause(ctx), trial.ErrSuspended), c.undo()
	if suspended && undoErr == nil {
		return statusSuspended
	}
	if err = errors.Join(err, undoErr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return statusFailed
	}
	return 0
}

// cancelOnStop watches the harness from outside, because it cannot catch every signal that stops it.
func cancelOnStop(ctx context.Context, harness proc.Process, cancel context.CancelCauseFunc) {
	for mono.Sleep(ctx, 100*time.Millisecond) {
		if s, _ := harness.Stat(); s.State == 'T' {
			cancel(trial.ErrSuspended)
		}
	}
}
