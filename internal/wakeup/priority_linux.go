package wakeup

import (
	"time"

	"golang.org/x/sys/unix"
)

// Hurry is like [OnTime], and also asks that the thread get a CPU as soon as it
// wakes, as far as this user may ask. With realTime it takes that CPU by force.
//
// A real-time thread that wakes while the runtime's monitor or collector is
// looking at it spins until that is done. If it took the looker's CPU, that lasts
// until the kernel has moved the looker to another. [Calm] makes it rarer.
func Hurry(realTime bool) (undo func()) {
	unlock := OnTime()
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil || before.Policy == unix.SCHED_FIFO || before.Policy == unix.SCHED_RR || before.Policy == unix.SCHED_DEADLINE {
		return unlock
	}
	if !realTime || unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: 1}, 0) != nil {
		// From Linux 6.12 anyone may trade a short time slice for an early turn.
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: before.Policy, Nice: before.Nice, Runtime: uint64(100 * time.Microsecond)}, 0)
	}
	return func() {
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: before.Policy, Nice: before.Nice}, 0)
		unlock()
	}
}
