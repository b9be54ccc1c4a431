package launch

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An Exec is a process of the command that has just loaded a program.
type Exec struct {
	PID int
	// Unheld says why the process could not be stopped first, and is nil if it
	// stands before its first instruction. Nothing follows an unheld process.
	Unheld error
}

// Release runs the command and calls visit for its program. For as long as
// visit returns true it is called again for each program that the command or
// its descendants load. Release returns when visit returns false or the command
// exits; after that nothing is traced.
func (p *Process) Release(visit func(Exec) (follow bool)) error {
	visited := false
	var traceErr error
	onOwnThread(func() {
		if traceErr = p.seize(); traceErr != nil {
			return
		}
		// An error here means that a signal ended the gate, which Wait will show.
		_ = p.open()
		p.trace(func(pid int) bool {
			visited = true
			// Whatever visit starts must not belong to the thread that is about to end.
			follow := make(chan bool)
			go func() { follow <- visit(Exec{PID: pid}) }()
			return <-follow
		})
	})
	if visited {
		return nil
	}
	if traceErr != nil {
		_ = p.open() // As above.
	}
	if err := p.execError(); err != nil {
		return err
	}
	if traceErr == nil {
		return fmt.Errorf("%s was ended by a signal before it started", p.order.Args[0])
	}
	visit(Exec{PID: p.PID, Unheld: traceErr})
	return nil
}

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

func (p *Process) seize() error {
	if Privileged(p.order.Path) {
		return errors.New("it is set-user-ID or has capabilities, which tracing would take away; run Leadfoot with sudo")
	}
	if err := ptrace(unix.PTRACE_SEIZE, p.PID, unix.PTRACE_O_TRACEEXEC); err != nil {
		return fmt.Errorf("ptrace is forbidden (%w); check kernel.yama.ptrace_scope or the container's seccomp profile", err)
	}
	return nil
}

// Privileged reports whether the program at path would gain privileges that it
// does not get while this process traces it.
func Privileged(path string) bool {
	info, err := os.Stat(path)
	if err != nil || os.Geteuid() == 0 {
		return false
	}
	_, err = unix.Getxattr(path, "security.capability", nil)
	return err == nil || info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0
}

// trace serves the tracees' stops until visit returns false or the command exits.
func (p *Process) trace(visit func(pid int) bool) {
	const followAll = unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE
	which, id, flags := unix.P_PID, p.PID, 0
	for {
		child, err := peek(which, id, flags)
		if err != nil || int(child.pid) == p.PID && child.code != cldTrapped {
			return
		}
		pid := int(child.pid)
		var status unix.WaitStatus
		if got, _ := unix.Wait4(pid, &status, unix.WALL|unix.WNOHANG, nil); got != pid || !status.Stopped() {
			continue
		}
		// A request fails only if SIGKILL took the tracee, which the next wait shows.
		switch event := int(status >> 16); {
		case event == unix.PTRACE_EVENT_EXEC:
			if !visit(pid) {
				_ = unix.PtraceDetach(pid)
				return
			}
			which, id, flags = unix.P_ALL, 0, ownTracees
			_ = unix.PtraceSetOptions(pid, followAll)
			_ = unix.PtraceCont(pid, 0)
		case event == unix.PTRACE_EVENT_STOP && status.StopSignal() != unix.SIGTRAP:
			_ = ptrace(unix.PTRACE_LISTEN, pid, 0) // Job control stopped it, and will continue it.
		case event != 0:
			_ = unix.PtraceCont(pid, 0)
		default:
			_ = unix.PtraceCont(pid, int(status.StopSignal()))
		}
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
