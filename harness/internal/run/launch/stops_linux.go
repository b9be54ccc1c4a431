package launch

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

// The kernel gives a process's signal to any thread that does not block it, and a traced thread waits for us before
// it acts on one. A terminal's stop signals stop us too, so the rest of the program would run on. Go's monitor
// therefore blocks them for as long as it is traced, and another thread takes them. SIGSTOP cannot be blocked.
const terminalStops = 1<<(unix.SIGTSTP-1) | 1<<(unix.SIGTTIN-1) | 1<<(unix.SIGTTOU-1)

// A new thread blocks every signal until it has set its own mask. It is looked at again after these times.
const firstLook, lastLook = 4 * time.Millisecond, 4 * time.Second

// madeGoMonitor reports whether the thread that a process has just made is Go's monitor: the only other thread, made
// once the runtime catches every signal. No other thread is given a mask, since one that runs the program's code would
// pass it on to its threads and children. In a JVM, the idle main thread takes the stop signals anyway.
func madeGoMonitor(p proc.Process) bool {
	const rarelyCaught = 1<<(unix.SIGVTALRM-1) | 1<<(unix.SIGPWR-1) | 1<<(unix.SIGURG-1)
	stat, _ := p.Stat()
	return stat.Threads == 2 && p.SignalMask("SigCgt")&rarelyCaught == rarelyCaught
}

// blockStops has Go's stopped monitor block the terminal's stop signals, now or as soon as it has set its own mask.
func (t *tracer) blockStops(monitor int) {
	var mask uint64
	switch wait, isGo := t.nextLook[monitor]; {
	case !isGo || t.blocking[monitor] || signalMask(unix.PTRACE_GETSIGMASK, monitor, &mask) != nil:
	case mask&terminalStops == 0:
		t.blocking[monitor] = signalMask(unix.PTRACE_SETSIGMASK, monitor, new(mask|terminalStops)) == nil
	case wait < lastLook:
		t.nextLook[monitor] = 2 * wait
		time.AfterFunc(wait, func() {
			t.command.askTracer(func(*tracer) { _ = ptrace(unix.PTRACE_INTERRUPT, monitor, 0) })
		})
	}
}

// unblockStops gives a stopped thread its own mask again.
func (t *tracer) unblockStops(thread int) {
	var mask uint64
	if t.blocking[thread] && signalMask(unix.PTRACE_GETSIGMASK, thread, &mask) == nil {
		_ = signalMask(unix.PTRACE_SETSIGMASK, thread, new(mask&^terminalStops))
	}
}

func signalMask(request, thread int, mask *uint64) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), unsafe.Sizeof(*mask),
		uintptr(unsafe.Pointer(mask)), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
