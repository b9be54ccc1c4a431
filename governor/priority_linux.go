package governor

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"leadfoot/recording"
)

// priority is below that of the kernel's interrupt threads, 50.
const priority = 40

// raised is the argument of a governor's process that has real-time priority.
const raised = "real-time"

// A process that is started with the argument ordinary is to do without real-time
// priority, and starts again with the argument favoured.
const ordinary, favoured = "ordinary", "favoured"

// suitsRealTime is false under schedutil, which sends the clock to the top whenever
// a real-time thread runs. An idle CPU then stays there.
func suitsRealTime(domains []recording.Domain) bool {
	return !slices.ContainsFunc(domains, func(d recording.Domain) bool { return d.Governor == "schedutil" })
}

// takePriority starts this process again at real-time priority, or at the highest
// ordinary one, unless that has been done. It must be called on the main thread,
// before any input is read.
//
// Threads of the Go runtime wait for each other by yielding in a loop, and a
// real-time thread yields only to its equals. So all must have the same priority,
// always. Raising them one by one cannot promise that: it misses a thread that
// is born meanwhile. After an exec there is one thread, and the rest inherit from it.
func takePriority(args []string) error {
	if slices.Contains(args, raised) || slices.Contains(args, favoured) {
		return nil
	}
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		return err
	}
	done, want := raised, unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: priority}
	if slices.Contains(args, ordinary) {
		done, want = favoured, unix.SchedAttr{Policy: unix.SCHED_NORMAL, Nice: -20}
	}
	args, env := []string{os.Args[0], done}, os.Environ()
	if err := unix.SchedSetAttr(0, &want, 0); err != nil {
		return err
	}
	return errors.Join(syscall.Exec("/proc/self/exe", args, env), unix.SchedSetAttr(0, before, 0))
}
