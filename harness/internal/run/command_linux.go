package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/run/launch"
	"leadfoot/internal/caller"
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
	peak  peakMemory
	// What the process had used before it became the command.
	cpuBefore, relayCPUBefore time.Duration
	// failure is what kept a program from being observed.
	failure error
	// unobserved counts the processes that ran on although they could not be observed, and
	// firstReason says why for the first of them.
	unobserved    int
	firstReason   string
	stopDiscovery func() error
	// starting has the processes whose runtime cannot be observed until it has set itself up.
	starting map[int]bool
}

func (r *session) command(ctx context.Context) error {
	c := &commandRun{session: r, starting: map[int]bool{}}
	if err := c.prepare(); err != nil {
		return errors.Join(err, c.finishRelay())
	}
	r.board.recordIdle(ctx)
	if ctx.Err() != nil || len(r.Signals) > 0 {
		_, _, err := c.process.Reap()
		return errors.Join(fmt.Errorf("interrupted before %s started", r.Command[0]), err, c.finishRelay())
	}

	stopForwarding, stopTicking := c.process.Forward(r.Signals), r.startTicking(c.stopNeedlessTracing)
	defer context.AfterFunc(ctx, func() { c.process.Signal(unix.SIGTERM) })()
	err := errors.Join(c.release(), c.process.Wait())
	ended := mono.Now()
	stopTicking()
	err = errors.Join(err, c.failure, c.finish(ended))
	stopForwarding()
	if r.result.Started {
		r.recordLastIdle(ctx)
	}
	return err
}

// prepare makes the command's process, which does not run yet.
func (c *commandRun) prepare() (err error) {
	env, userTraces := c.environment()
	path, err := launch.Find(c.Command[0])
	if err != nil {
		return err
	}
	command, env, err := gc.Apply(path, c.Command, env)
	if err != nil {
		return err
	}
	streams := [3]*os.File{c.Stdin, c.Stdout, c.Stderr}
	if c.usesGCTrace() {
		if c.relay, err = relay.Start(relay.Options{Stderr: c.Stderr, Keep: userTraces, Line: c.line}); err != nil {
			return err
		}
		if streams[2] = c.relay.Pipe; sameLog(c.Stdout, c.Stderr) {
			streams[1] = c.relay.Pipe
		}
	}
	spec := launch.Spec{Command: command, Env: env, Streams: streams, User: caller.Sudo()}
	if c.trial != nil {
		spec.OwnGroup, spec.Dir = true, c.trial.Dir
	}
	c.process, err = launch.Start(spec)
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
	if o := c.first.Load(); o != nil {
		o.cycles.Line(text, at)
	}
}

// release runs the command. A Go program that cannot be held would lose its
// first and last cycles, so it runs only with gctrace.
func (c *commandRun) release() error {
	notHeld := c.process.Run(c)
	if !errors.Is(notHeld, launch.ErrNotHeld) {
		return notHeld
	}
	if !c.usesGCTrace() && gc.NeedsHold(c.process.Path()) {
		c.process.Signal(unix.SIGKILL)
		return onlyGCTrace(c.Command[0], notHeld)
	}
	if err := c.process.ReleaseUnheld(); err != nil {
		return err
	}
	c.Loaded(c.process.PID, false)
	c.warn(warning.NotHeld, fmt.Sprintf("The program started before it could be observed, and what it starts is not "+
		"followed, because %v.", notHeld))
	return nil
}

// finish closes a run whose command has exited.
func (c *commandRun) finish(ended recording.Time) error {
	helpers := c.board.stopGovernor() + max(0, c.relayCPU()-c.relayCPUBefore)
	err := c.finishRelay()
	if c.stopDiscovery != nil {
		err = errors.Join(err, c.stopDiscovery())
	}
	if c.result.Started {
		c.explainCommand()
	}
	err = errors.Join(err, c.stopObserving())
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
