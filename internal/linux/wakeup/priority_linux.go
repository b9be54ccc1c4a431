package wakeup

import (
	"time"

	"golang.org/x/sys/unix"
)

// Promptly is like [OnTime], and also asks that the thread get a CPU as soon as it
// wakes. From Linux 6.12 anyone may trade a short time slice for that.
//
// It must not raise the thread's priority. A thread that wakes while the Go
// runtime's monitor or collector is looking at it spins until that is done, and
// with a higher priority it would keep that very thread off the CPU.
func Promptly() (undo func()) {
	unlock := OnTime()
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil || before.Policy != unix.SCHED_NORMAL {
		return unlock
	}
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Nice: before.Nice, Runtime: uint64(100 * time.Microsecond)}, 0)
	return func() {
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Nice: before.Nice}, 0)
		unlock()
	}
}
