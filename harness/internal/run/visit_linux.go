package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/run/launch"
	"leadfoot/internal/goruntime/join"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// countsAll reports whether every process with a collector is observed, and not
// only the first. gctrace lines do not say which process printed them.
func (o Options) countsAll() bool { return !o.NoFollow && !o.usesGCTrace() }

// Loaded implements [launch.Visitor].
func (c *commandRun) Loaded(pid int, held bool) launch.Next {
	if c.observes(pid) {
		return launch.Next{Follow: c.follows(), AwaitExit: true}
	}
	o := c.newObservation(pid)
	o.wrapped, o.fromStart = pid != c.process.PID, true
	isCommand, isFirst := !c.result.Started, c.first.Load() == nil
	delete(c.starting, pid)
	err := c.observe(o, held)
	hasRuntime := !errors.Is(err, gc.ErrNoRuntime)
	switch {
	case errors.Is(err, gc.ErrStarting):
		c.starting[pid], err = true, nil
	case !hasRuntime:
		c.checkPrivileges(o)
		err = nil
	case err != nil && c.result.Started && !o.process.Running():
		err = nil // It was killed before its first instruction.
	case err != nil && !isFirst, o.mayGoUnobserved(err):
		hasRuntime = !isFirst // The first program that can be observed may be one that this starts.
		c.unobserved++
		c.firstReason = cmp.Or(c.firstReason, fmt.Sprintf("%s: %v", o.path, err))
		err = nil
	}
	if err == nil && isCommand {
		err = c.begin(o, held)
	}
	if err != nil {
		c.refuse(o, held, err)
		return launch.Next{}
	}
	if isCommand || isFirst && o.cycles != nil {
		c.board.Write(o.describe(c.start))
	}
	// With gctrace alone, a child's line is told by the program's count as it arrives.
	if c.relay != nil && o.givesEdges() {
		c.relay.Batch(join.BatchDelay)
	}
	// A later program without a runtime may want to trace its own children, as a debugger does.
	return launch.Next{Follow: c.follows(), AwaitExit: hasRuntime, Leave: !hasRuntime && !isFirst}
}

// mayGoUnobserved reports whether the first program with a runtime runs on after an error. It is refused only if it is
// the command itself, and the user can mend the cause without changing its collector.
func (o *observation) mayGoUnobserved(err error) bool {
	unfit, is := errors.AsType[gc.UnfitError](err)
	return is && (o.wrapped || unfit.Inherent)
}

// observes reports whether the program that a process runs now is observed.
func (c *commandRun) observes(pid int) bool {
	o := c.observationOf(pid)
	if o == nil || o.ended() {
		return false
	}
	o.cycles.Look()
	return o.cycles.Lost() == nil
}

// adopt is for a program that was not seen by tracing, or was seen both ways.
func (c *commandRun) adopt(pid int) {
	if !c.observes(pid) {
		c.process.Adopt(pid)
	}
}

// follows reports whether wrappers stay traced. Without root that takes their
// privileges from set-user-ID programs, so it ends at the first program with a runtime.
func (c *commandRun) follows() bool {
	noneYet := c.first.Load() == nil && len(c.starting) == 0
	return !c.NoFollow && (noneYet || c.countsAll() && os.Geteuid() == 0)
}

// begin starts what observes the command as a whole, at its first program.
func (c *commandRun) begin(o *observation, held bool) (err error) {
	if err := c.observeCPU(sampler.Target{PID: int(o.process), Held: held}); err != nil {
		return err
	}
	if c.countsAll() && held {
		if c.stopDiscovery, err = discover(o.process, c.adopt); err != nil {
			return err
		}
	}
	c.cpuBefore, _ = o.process.CPUTime()
	c.relayCPUBefore = c.relayCPU()
	c.markStart(int(o.process))
	return nil
}

// RuntimeStarted implements [launch.Visitor].
func (c *commandRun) RuntimeStarted(pid int) bool {
	if c.starting[pid] {
		c.Loaded(pid, true)
		return !c.starting[pid]
	}
	o := c.observationOf(pid)
	return o == nil || o.cycles.RuntimeStarted()
}

// Leaving implements [launch.Visitor].
func (c *commandRun) Leaving(pid, thread int) {
	c.peak.leaving(proc.Process(thread))
	if o := c.observationOf(pid); o != nil {
		o.cycles.Look()
		o.left.Store(true)
	}
}

// stopNeedlessTracing lets each program go once its exit has nothing to tell.
func (c *commandRun) stopNeedlessTracing() {
	for _, o := range c.observations() {
		if !o.untraced && !o.cycles.NeedsLastLook() && c.peak.aboveOurs(o.process) {
			o.untraced = true
			c.process.StopAwaiting(int(o.process))
		}
	}
}

// refuse ends a program that cannot be observed as asked, if it has not yet run
// an instruction, and the wrapper that waits for it.
func (c *commandRun) refuse(o *observation, held bool, cause error) {
	c.board.stopGovernor()
	c.failure = cause
	if held {
		c.process.Signal(unix.SIGTERM)
		_ = unix.Kill(int(o.process), unix.SIGKILL) // It is our tracee, so the ID is still its own.
	} else if !c.result.Started {
		c.markStart(int(o.process))
		c.board.Write(c.newObservation(int(o.process)).describe(c.start))
	}
	if c.result.Started {
		c.warn(warning.NoCycles, o.path+" could not be observed; the error says why.")
	}
}

func (c *commandRun) checkPrivileges(o *observation) {
	if launch.Privileged(o.path) && c.result.Started {
		c.warn(warning.PrivilegesWithheld, o.path+" ran without its privileges, because the wrapper that started it "+
			"was being followed. Pass --no-follow, or run Leadfoot with sudo.")
	}
}
