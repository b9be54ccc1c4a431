package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

func checkPID(pid int) error {
	p := proc.Process(pid)
	_, err := os.Stat(p.Exe())
	switch {
	case pid < 0 || p.Leader() == 0:
		return fmt.Errorf("there is no process %d; it may have exited or restarted, so look up its ID again", pid)
	case p.Leader() != p:
		return fmt.Errorf("%d is a thread; its process is %d", pid, p.Leader())
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("process %d is another user's or is protected; run Leadfoot with sudo", pid)
	case err != nil:
		return fmt.Errorf("process %d runs no program: it has exited, or is part of the kernel", pid)
	}
	return nil
}

// attach observes a running process.
func (r *session) attach(ctx context.Context) error {
	o := &observation{process: proc.Process(r.PID)}
	o.path = o.process.Program()
	o.since.Store(math.MaxInt64)
	err := r.observeCycles(o, false)
	if errors.Is(err, gc.ErrNoRuntime) {
		return fmt.Errorf("process %d runs %s, which is not a Go program; "+
			"if it is a wrapper, give the ID of its child (pgrep -P %[1]d)", r.PID, o.path)
	}
	if err == nil {
		err = r.observeUse(o, false)
	}
	if err != nil {
		r.board.stopGovernor()
		return errors.Join(err, o.stop())
	}
	r.begin(r.PID)
	program := o.describe(r.start)
	program.Attached = true
	r.board.Write(program)
	o.since.Store(int64(r.start))
	r.observed = o

	stopTicking := r.startTicking(func() {})
	if exited := r.waitAttached(ctx, o.process); exited {
		r.warn(warning.ProgramExited, "The process exited while it was observed; "+
			"the figures cover the time up to then.")
	}
	ended := mono.Now()
	stopTicking()
	helpers := r.board.stopGovernor()
	err = o.stop()
	r.end(recording.Exit{At: ended}, helpers)
	return err
}

// waitAttached returns when it is time to leave, and whether the process left first.
func (r *session) waitAttached(ctx context.Context, p proc.Process) (exited bool) {
	var timeUp <-chan time.Time
	if r.Duration > 0 {
		timeUp = time.After(r.Duration)
	}
	leave, gone := context.WithCancel(ctx)
	defer gone()
	go func() {
		defer gone()
		p.WaitExit(leave)
	}()
	select {
	case <-timeUp:
	case <-r.Signals:
	case <-leave.Done():
		return ctx.Err() == nil
	}
	return false
}
