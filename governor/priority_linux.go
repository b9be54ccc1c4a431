package governor

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// priority is below that of the kernel's interrupt threads, 50.
const priority = 40

// raised is the argument of a governor's process that has real-time priority.
const raised = "real-time"

// takeRealTime starts this process again at real-time priority, unless that has
// been done. It must be called on the main thread, before any input is read.
//
// Threads of the Go runtime wait for each other by yielding in a loop, and a
// real-time thread yields only to its equals. So all must have the same priority,
// always. Raising them one by one cannot promise that: it misses a thread that
// is born meanwhile. After an exec there is one thread, and the rest inherit from it.
func takeRealTime(args []string) error {
	if slices.Contains(args, raised) {
		return nil
	}
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		return err
	}
	args, env := []string{os.Args[0], raised}, os.Environ()
	if err := unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: priority}, 0); err != nil {
		return err
	}
	return errors.Join(syscall.Exec("/proc/self/exe", args, env), unix.SchedSetAttr(0, before, 0))
}
