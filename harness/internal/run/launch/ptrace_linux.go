package launch

import (
	"errors"
	"math"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// onOwnThread runs f on a thread that ends with it, which detaches whatever f
// traces and leaves their pending signals in place. It returns when the thread is
// gone, since until then a wait in any thread would take a tracee's stop for news.
func onOwnThread(f func()) {
	ending := make(chan int, 1)
	go func() {
		defer close(ending)
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // The first thread never ends.
			defer runtime.UnlockOSThread()
			onOwnThread(f)
			return
		}
		f()
		ending <- unix.Gettid()
	}()
	if tid, ok := <-ending; ok {
		for unix.Tgkill(os.Getpid(), tid, 0) == nil {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

func ptraceEvent(status unix.WaitStatus) int { return int(status >> 16) }

// resume lets a stopped tracee do what it would have done untraced.
func resume(pid int, status unix.WaitStatus) {
	switch event := ptraceEvent(status); {
	case event == unix.PTRACE_EVENT_STOP && status.StopSignal() != unix.SIGTRAP:
		_ = ptrace(unix.PTRACE_LISTEN, pid, 0) // Job control stopped it, and will continue it.
	case event != 0:
		_ = unix.PtraceCont(pid, 0)
	default:
		_ = unix.PtraceCont(pid, int(status.StopSignal()))
	}
}

func ptrace(request, pid int, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(pid), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

const (
	cldTrapped = 4
	// ownTracees selects a thread's tracees and none of our other children. It is
	// __WCLONE, which is the sign bit, and __WNOTHREAD.
	ownTracees = math.MinInt32 | unix.WNOTHREAD
)

// childInfo is the start of the kernel's siginfo_t for SIGCHLD.
type childInfo struct {
	_, _, code int32
	_          [0]uintptr // The union is aligned as a pointer is.
	pid        int32
}

// peek waits for a child to exit or a tracee to stop, and leaves it waitable.
func peek(which, id, flags int) (childInfo, error) {
	var info struct {
		_ [0]uintptr
		unix.Siginfo
	}
	for {
		err := unix.Waitid(which, id, &info.Siginfo, unix.WEXITED|unix.WNOWAIT|flags, nil)
		if !errors.Is(err, unix.EINTR) {
			return *(*childInfo)(unsafe.Pointer(&info)), err
		}
	}
}
