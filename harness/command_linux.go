package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/join"
	"leadfoot/harness/internal/launch"
	"leadfoot/harness/internal/relay"
	"leadfoot/internal/caller"
	"leadfoot/internal/mono"
	"leadfoot/internal/proc"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

// A commandRun is a run of a command that we start.
type commandRun struct {
	*run
	relay   *relay.Relay
	process *launch.Process
	// traced is the observation that gctrace lines go to.
	traced atomic.Pointer[observation]
	// What the process had used before it became the command.
	cpuBefore, relayCPUBefore time.Duration
	// failure is what kept a program from being observed.
	failure error
}

func (r *run) command(ctx context.Context) error {
	c := &commandRun{run: r}
	env, userTraces := r.environment()
	forward := newForwarder(r.Signals)
	var err error
	c.relay, err = relay.Start(relay.Options{Stderr: r.Stderr, Keep: userTraces, Line: c.line, Signal: forward.witness})
	if err != nil {
		return err
	}
	streams := [3]*os.File{r.Stdin, r.Stdout, c.relay.Pipe}
	if r.NoGCTrace {
		streams[2] = r.Stderr
	} else if sameLog(r.Stdout, r.Stderr) {
		streams[1] = c.relay.Pipe
	}
	c.process, err = launch.Start(launch.Spec{Command: r.Command, Env: env, Streams: streams, User: caller.Sudo(), OwnGroup: r.ownGroup})
	if err != nil {
		return errors.Join(err, c.relay.Finish())
	}
	if r.model != "" {
		c.process.Confine(r.board.Describe().Cores)
	}
	r.stage.rest(ctx)
	if ctx.Err() != nil || len(r.Signals) > 0 {
		_, _, err := c.process.Reap()
		return errors.Join(fmt.Errorf("interrupted before %s started", r.Command[0]), err, c.relay.Finish())
	}

	stopForwarding, stopTicking := forward.to(ctx, c.process), r.keepUp()
	err = errors.Join(c.process.Release(c.visit), c.process.Wait())
	ended := mono.Now()
	stopTicking()
	err = errors.Join(err, c.failure, c.finish(ended))
	stopForwarding()
	if r.result.Started {
		r.stage.rest(context.WithoutCancel(ctx))
	}
	return err
}

// sameLog reports whether two streams lead to one file or pipe, as after 2>&1.
// Both then go through the relay, which keeps their lines in order.
func sameLog(stdout, stderr *os.File) bool {
	a, errA := stdout.Stat()
	b, errB := stderr.Stat()
	return errA == nil && errB == nil && os.SameFile(a, b) && a.Mode()&os.ModeDevice == 0
}

func (c *commandRun) line(text string, at recording.Time) {
	if o := c.traced.Load(); o != nil {
		o.joiner.Line(text, at)
	}
}

// visit looks at a program that the command has loaded, and reports whether to
// go on looking for a Go program.
func (c *commandRun) visit(e launch.Exec) (follow bool) {
	o := &observation{process: proc.Process(e.PID), wrapped: e.PID != c.process.PID}
	o.path = o.process.Program()
	first := !c.result.Started
	err := c.observeCycles(o, e.Unheld == nil)
	if isGo := !errors.Is(err, gc.ErrNotGo); !isGo && !first {
		c.checkPrivileges(o)
		return true
	} else if !isGo {
		err, follow = nil, !c.NoFollow
	} else if !first && o.cycles == nil && !o.process.Running() {
		return true // It was killed before its first instruction.
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.watching != nil {
		err, c.watching = c.stop(c.watching), nil
	}
	if err == nil {
		err = c.observeUse(o, e.Unheld == nil)
	}
	if err != nil {
		c.giveUp(o, e.Unheld == nil, err)
		return false
	}

	if o.joiner != nil {
		c.traced.Store(o)
	}
	// With gctrace alone, a child's line is told by the program's count as it arrives.
	if o.givesEdges() {
		c.relay.Batch(join.BatchDelay)
	}
	if first {
		c.cpuBefore, _ = o.process.CPUTime()
		c.relayCPUBefore, _ = proc.Process(c.relay.PID).CPUTime()
		c.begin(e.PID)
	}
	c.watching = o
	c.stage.Write(o.describe(c.start))
	if e.Unheld != nil {
		c.warn("not_held", fmt.Sprintf("The program started before it could be observed, and what it starts is not followed: %v.", e.Unheld))
	}
	return follow
}

// giveUp ends a program that cannot be observed as asked, if it has not yet run
// an instruction, and the wrapper that waits for it.
func (c *commandRun) giveUp(o *observation, held bool, cause error) {
	c.stage.ungovern()
	c.failure = errors.Join(cause, c.stop(o))
	if held {
		c.process.Signal(unix.SIGTERM)
		_ = unix.Kill(int(o.process), unix.SIGKILL) // It is our tracee, so the ID is still its own.
	} else if !c.result.Started {
		c.begin(int(o.process))
		c.stage.Write((&observation{process: o.process, path: o.path}).describe(c.start))
	}
	if c.result.Started {
		c.warn("no_cycles", o.path+" could not be observed; the error says why.")
	}
}

func (c *commandRun) checkPrivileges(o *observation) {
	if launch.Privileged(o.path) {
		c.warn("privileges_withheld", o.path+" ran without its privileges, because the wrapper that started it was being followed; pass --no-follow, or run Leadfoot with sudo.")
	}
}

// finish closes a run whose command has exited.
func (c *commandRun) finish(ended recording.Time) error {
	helpers := c.stage.ungovern()
	if used, ok := proc.Process(c.relay.PID).CPUTime(); ok {
		helpers += used - c.relayCPUBefore
	}
	err := c.relay.Finish()
	o := c.watching
	if c.relay.Guesses > 0 {
		c.warn("stderr_ambiguous", fmt.Sprintf("The program wrote bare numbers or newlines to standard error amid gctrace lines (%d times), and some may be misplaced; --no-gctrace avoids that.", c.relay.Guesses))
	}
	if o != nil {
		c.explainCommand(o)
		err = errors.Join(err, c.stop(o))
	}
	status, usage, reapErr := c.process.Reap()
	if !c.result.Started || reapErr != nil {
		return errors.Join(err, reapErr)
	}
	if c.result.Status = status.ExitStatus(); status.Signaled() {
		c.result.Status, c.result.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
	c.explainStatus()
	c.end(recording.Exit{At: ended, Status: &c.result.Status, Signal: c.result.Signal, Usage: c.usage(usage, o)}, helpers)
	return err
}

func (c *commandRun) usage(kernel unix.Rusage, o *observation) *recording.Usage {
	u := &recording.Usage{
		CPU:             max(0, time.Duration(kernel.Utime.Nano()+kernel.Stime.Nano())-c.cpuBefore),
		PeakMemoryBytes: int64(kernel.Maxrss) << 10,                 //nolint:unconvert // 32 bits on ARM.
		ContextSwitches: int64(kernel.Nvcsw) + int64(kernel.Nivcsw), //nolint:unconvert // The same.
	}
	// A child inherits its parent's peak, so up to our own that figure says
	// nothing, and the last look at the program has to do, if there was one.
	if o != nil && u.PeakMemoryBytes <= proc.Process(os.Getpid()).PeakMemory() {
		u.PeakMemoryBytes = o.peakMemory
	}
	return u
}

// explainCommand warns when what was observed may not be what was meant.
func (c *commandRun) explainCommand(o *observation) {
	name := filepath.Base(c.Command[0])
	switch {
	case c.failure != nil:
	case o.cycles == nil && c.NoFollow:
		c.warn("not_go", name+" is not a Go program, and --no-follow left what it started unobserved, so there are no cycles; name the Go program itself.")
	case o.cycles == nil:
		c.warn("not_go", name+" is not a Go program and was not seen to start one, so there are no cycles. Name the Go program itself; if a service manager or a container starts it, use --pid.")
	case filepath.Base(o.path) == "go":
		c.warn("go_command", "These are the cycles of the go command, not of what it builds or runs. For those use go run -exec 'leadfoot run --' or go test -exec 'leadfoot run --'.")
	case o.wrapped && o.process.Running():
		c.warn("wrapper_left", fmt.Sprintf("%s exited and left %s running, so the recording ends early; have it wait, or use --pid %d.", name, o.path, o.process))
	case o.wrapped:
		c.warn("wrapper_followed", fmt.Sprintf("Cycles are those of %s, the first Go program that %s started; totals cover all of %[2]s.", o.path, name))
	}
}

func (c *commandRun) explainStatus() {
	switch r := c.result; {
	case r.Signal != "":
		c.warn("program_signalled", "The program was ended by "+r.Signal+"; the figures cover the run up to then.")
	case r.Status != 0:
		c.warn("program_failed", fmt.Sprintf("The program exited with status %d; see its own output. The figures cover the run up to then.", r.Status))
	}
}
