// Package wakeup sets how the kernel wakes our threads: promptly for those that
// keep time, and seldom for the Go runtime's monitor.
//
// A thread that spends its life in system calls, as a meter's does, has the
// monitor poll every 20 µs: thousands of wake-ups a second, each of which shows
// in the reading. The runtime has no setting for that, but the kernel lets a
// sleep run late by the thread's timer slack, which [SlowMonitor] raises.
//
// A child inherits the slack of the thread that starts it, so every program of
// the user's is started through [WithOriginalSlack].
package wakeup

import (
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// monitorSlack is near the monitor's own longest sleep.
	monitorSlack = 8 * time.Millisecond
	// sharedSlack is what every thread can bear. The scheduler sleeps for a moment
	// before it takes over a waiting goroutine, which may be a meter's.
	sharedSlack = time.Millisecond
	// spareThreads run goroutines while all waiters wait.
	spareThreads = 4
)

// original is the slack from before [SlowMonitor], or zero.
var original atomic.Int64

// SlowMonitor applies to the whole process for good, so it is for a main function.
// waiters is how many threads may be in system calls at once. Each keeps its
// processor until the monitor comes by, so GOMAXPROCS is raised above that.
func SlowMonitor(waiters int) {
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), waiters+1))
	// A real-time thread has no slack, and its children must not get any.
	if slack := current(); slack <= 0 || !original.CompareAndSwap(0, int64(slack)) {
		return
	}
	// A thread that the monitor had to start would inherit its slack.
	makeThreads(waiters + spareThreads)
	if slowMonitorAlone() != nil {
		// Without root it is all threads or none, and in a build with cgo it is none.
		_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(sharedSlack), 0)
	}
}

// slowMonitorAlone takes CAP_SYS_NICE.
func slowMonitorAlone() error {
	slack := Batched(monitorSlack)
	return os.WriteFile("/proc/"+monitor()+"/timerslack_ns", strconv.AppendInt(nil, int64(slack), 10), 0)
}

// monitor returns the ID of the monitor's thread, or "". It is the first that
// the runtime starts, and the kernel lists threads in the order of their birth.
func monitor() string {
	dir, err := os.Open("/proc/self/task")
	if err != nil {
		return ""
	}
	defer dir.Close() //nolint:errcheck // It was only read.
	if threads, _ := dir.Readdirnames(2); len(threads) == 2 {
		return threads[1]
	}
	return ""
}

// makeThreads leaves the scheduler with at least n threads.
func makeThreads(n int) {
	var locked, done sync.WaitGroup
	locked.Add(n)
	for range n {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()
}

// OnTime locks the goroutine to its thread and has its sleeps end on time, until
// it calls undo.
func OnTime() (undo func()) { return lockWithSlack(time.Nanosecond) }

// WithOriginalSlack calls a function that starts a process, which then gets the slack that
// we were started with.
func WithOriginalSlack(start func() error) error {
	if slack := original.Load(); slack != 0 {
		defer lockWithSlack(time.Duration(slack))()
	}
	return start()
}

func lockWithSlack(slack time.Duration) (undo func()) {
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
