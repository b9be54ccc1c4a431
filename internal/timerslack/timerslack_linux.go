// Package timerslack keeps the Go runtime's monitor thread from costing more
// than the measuring does.
//
// A thread that spends its life in system calls, as a meter's does, has the
// monitor poll every 20 µs: thousands of wake-ups a second, each of which shows
// in the reading. The runtime has no setting for that, but the kernel lets a
// sleep run late by the thread's timer slack. So [Loosen] gives every thread a
// large slack, and the few that keep time take it back with [Tighten].
//
// A child inherits the slack of the thread that starts it, so every program of
// the user's is started through [Shield].
package timerslack

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Loose is how late a sleep or a Go timer may end after [Loosen]. It is less
// than the period of our fastest ticker.
const Loose = 8 * time.Millisecond

// original is the slack from before [Loosen], or zero.
var original atomic.Int64

// Loosen applies to the whole process for good, so it is for a main function.
// waiters is how many threads may be in system calls at once. Each keeps its
// processor until the monitor comes by, so GOMAXPROCS is raised above that.
func Loosen(waiters int) {
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), waiters+1))
	// A real-time thread has no slack, and its children must not get any.
	if slack := current(); slack <= 0 || !original.CompareAndSwap(0, int64(slack)) {
		return
	}
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(Loose), 0); errno == 0 {
		return
	}
	// A build with cgo has only this way, which takes root.
	threads, _ := os.ReadDir("/proc/self/task")
	for _, t := range threads {
		_ = os.WriteFile(fmt.Sprintf("/proc/%s/timerslack_ns", t.Name()), strconv.AppendInt(nil, int64(Loose), 10), 0)
	}
}

// Tighten locks the goroutine to its thread and has its sleeps end on time,
// until it calls undo.
func Tighten() (undo func()) { return hold(time.Nanosecond) }

// Shield calls a function that starts a process, which then gets the slack that
// we were started with.
func Shield(start func() error) error {
	if slack := original.Load(); slack != 0 {
		defer hold(time.Duration(slack))()
	}
	return start()
}

func hold(slack time.Duration) (undo func()) {
	runtime.LockOSThread()
	before := current()
	set(slack)
	return func() {
		set(before)
		runtime.UnlockOSThread()
	}
}

// Where a sandbox forbids these calls, no thread's slack ever changes.

func current() time.Duration {
	slack, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	return time.Duration(slack)
}

func set(slack time.Duration) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) }
