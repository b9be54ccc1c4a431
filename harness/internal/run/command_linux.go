package run

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/run/launch"
	"leadfoot/internal/caller"
	"leadfoot/internal/goruntime/join"
	"leadfoot/internal/goruntime/relay"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

// A commandRun is a run of a command that we start. It is a [launch.Visitor].
type commandRun struct {
	*session
	process *launch.Process
	// relay is nil unless gctrace was asked for.
	relay *relay.Relay
	// latest is r.observed, for those who must not wait for its lock.
	latest atomic.Pointer[observation]
	peak   peakMemory
	// What the process had used before it became the command.
	cpuBefore, relayCPUBefore time.Duration
	// failure is what kept a program from being observed.
	failure error
}

func (r *session) command(ctx context.Context) error {
	c := &commandRun{session: r}
	if err := c.prepare(); err != nil {
		return errors.Join(err, c.finishRelay())
	}
	r.board.recordIdle(ctx)
	if ctx.Err() != nil || len(r.Signals) > 0 {
		_, _, err := c.process.Reap()
		return errors.Join(fmt.Errorf("interrupted before %s started", r.Command[0]), err, c.finishRelay())
	}

	stopForwarding, stopTicking := c.process.Forward(r.Signals), r.startTicking(c.stopTracingIfNotNeeded)
	defer context.AfterFunc(ctx, func() { c.process.Signal(unix.SIGTERM) })()
	err := errors.Join(c.release(), c.process.Wait())
	ended := mono.Now()
	stopTicking()
	err = errors.Join(err, c.failure, c.finish(ended))
	stopForwarding()
	if r.result.Started {
		r.board.recordIdle(context.WithoutCancel(ctx))
	}
	return err
}

// prepare makes the command's process, which does not run yet.
func (c *commandRun) prepare() (err error) {
	env, userTraces := c.environment()
	streams := [3]*os.File{c.Stdin, c.Stdout, c.Stderr}
	if c.usesGCTrace() {
		if c.relay, err = relay.Start(relay.Options{Stderr: c.Stderr, Keep: userTraces, Line: c.line}); err != nil {
			return err
		}
		if streams[2] = c.relay.Pipe; sameLog(c.Stdout, c.Stderr) {
			streams[1] = c.relay.Pipe
		}
	}
	c.process, err = launch.Start(launch.Spec{
		Command: c.Command, Env: env, Streams: streams, User: caller.Sudo(), OwnGroup: c.trial != nil,
	})
	if err == nil && c.Model != "" {
		c.process.Confine(c.Machine.Describe().Cores)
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
	if o := c.latest.Load(); o != nil && o.cycles != nil {
		o.cycles.Line(text, at)
	}
}

// release runs the command. A Go program that cannot be held would lose its
// first and last cycles, so it runs only with gctrace.
func (c *commandRun) release() error {
	notHeld := c.process.Release(c)
	if !errors.Is(notHeld, launch.ErrNotHeld) {
		return notHeld
	}
	if _, err := buildinfo.ReadFile(c.process.Path()); err == nil && !c.usesGCTrace() {
		c.process.Signal(unix.SIGKILL)
		return onlyGCTrace(c.Command[0], notHeld)
	}
	if err := c.process.ReleaseUnheld(); err != nil {
		return err
	}
	c.visit(c.process.PID, false)
	c.warn(warning.NotHeld, fmt.Sprintf("The program started before it could be observed, and what it starts is not "+
		"followed, because %v.", notHeld))
	return nil
}

// Loaded implements [launch.Visitor].
func (c *commandRun) Loaded(pid int) launch.Next { return c.visit(pid, true) }

// RuntimeStarted implements [launch.Visitor].
func (c *commandRun) RuntimeStarted() bool { return c.latest.Load().cycles.RuntimeStarted() }

// Leaving implements [launch.Visitor].
func (c *commandRun) Leaving(thread int) {
	c.peak.leaving(proc.Process(thread))
	if o := c.latest.Load(); o != nil && o.cycles != nil {
		o.cycles.Look()
	}
}

// stopTracingIfNotNeeded lets the program go once its exit has nothing to tell.
func (c *commandRun) stopTracingIfNotNeeded() {
	if o := c.latest.Load(); o != nil && o.cycles != nil && !o.cycles.NeedsLastLook() && c.peak.aboveOurs(o.process) {
		c.process.StopTracing()
	}
}

// visit looks at a program that the command has loaded. The first Go program is
// the one that is measured.
func (c *commandRun) visit(pid int, held bool) launch.Next {
	o := &observation{process: proc.Process(pid), wrapped: pid != c.process.PID}
	o.path = o.process.Program()
	first, next := !c.result.Started, launch.OnlyExit
	err := c.observeCycles(o, held)
	switch isGo := !errors.Is(err, gc.ErrNoRuntime); {
	case !isGo && !first:
		c.checkPrivileges(o)
		return launch.Everything
	case !isGo && c.NoFollow:
		err, next = nil, launch.Nothing
	case !isGo:
		err, next = nil, launch.Everything
	case !first && o.cycles == nil && !o.process.Running():
		return launch.Everything // It was killed before its first instruction.
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.observed != nil {
		err, c.observed = c.observed.stop(), nil
	}
	if err == nil {
		err = c.observeUse(o, held)
	}
	if err != nil {
		c.refuse(o, held, err)
		return launch.Nothing
	}

	c.latest.Store(o)
	// With gctrace alone, a child's line is told by the program's count as it arrives.
	if c.relay != nil && o.givesEdges() {
		c.relay.Batch(join.BatchDelay)
	}
	if first {
		c.cpuBefore, _ = o.process.CPUTime()
		c.relayCPUBefore = c.relayCPU()
		c.begin(pid)
	}
	c.observed = o
	c.board.Write(o.describe(c.start))
	return next
}

// refuse ends a program that cannot be observed as asked, if it has not yet run
// an instruction, and the wrapper that waits for it.
func (c *commandRun) refuse(o *observation, held bool, cause error) {
	c.board.stopGovernor()
	c.failure = errors.Join(cause, o.stop())
	if held {
		c.process.Signal(unix.SIGTERM)
		_ = unix.Kill(int(o.process), unix.SIGKILL) // It is our tracee, so the ID is still its own.
	} else if !c.result.Started {
		c.begin(int(o.process))
		c.board.Write((&observation{process: o.process, path: o.path}).describe(c.start))
	}
	if c.result.Started {
		c.warn(warning.NoCycles, o.path+" could not be observed; the error says why.")
	}
}

func (c *commandRun) checkPrivileges(o *observation) {
	if launch.Privileged(o.path) {
		c.warn(warning.PrivilegesWithheld, o.path+" ran without its privileges, "+
			"because the wrapper that started it was being followed; pass --no-follow, or run Leadfoot with sudo.")
	}
}

// finish closes a run whose command has exited.
func (c *commandRun) finish(ended recording.Time) error {
	helpers := c.board.stopGovernor() + max(0, c.relayCPU()-c.relayCPUBefore)
	err := c.finishRelay()
	if o := c.observed; o != nil {
		c.explainCommand(o)
		err = errors.Join(err, o.stop())
	}
	status, usage, reapErr := c.process.Reap()
	if !c.result.Started || reapErr != nil {
		return errors.Join(err, reapErr)
	}
	if c.result.Status = status.ExitStatus(); status.Signaled() {
		c.result.Status, c.result.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
	c.explainStatus()
	c.end(recording.Exit{At: ended, Status: &c.result.Status, Signal: c.result.Signal, Usage: c.usage(usage)}, helpers)
	return err
}

func (c *commandRun) relayCPU() (used time.Duration) {
	if c.relay != nil {
		used, _ = proc.Process(c.relay.PID).CPUTime()
	}
	return used
}

func (c *commandRun) finishRelay() error {
	if c.relay == nil {
		return nil
	}
	err := c.relay.Finish()
	if c.relay.Guesses > 0 {
		c.warn(warning.StderrAmbiguous, fmt.Sprintf("The program wrote a bare number or newline to standard error "+
			"in the middle of a gctrace line, %d times. Some may be misplaced. A run without gctrace avoids that.",
			c.relay.Guesses))
	}
	return err
}

func (c *commandRun) usage(kernel unix.Rusage) *recording.Usage {
	return &recording.Usage{
		CPU:             max(0, time.Duration(kernel.Utime.Nano()+kernel.Stime.Nano())-c.cpuBefore),
		PeakMemoryBytes: c.peak.bytes(int64(kernel.Maxrss) << 10),   //nolint:unconvert // 32 bits on ARM.
		ContextSwitches: int64(kernel.Nvcsw) + int64(kernel.Nivcsw), //nolint:unconvert // The same.
	}
}
