package launch

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

// ErrNotHeld says that a command cannot be stopped before its first instruction.
var ErrNotHeld = errors.New("it cannot be held before its first instruction")

// A Visitor is told what a traced command does. The process that a call is about
// stands still until the call returns.
type Visitor interface {
	// Loaded is called for a process that has loaded a program and has not yet run
	// an instruction of it.
	Loaded(pid int) Next
	// RuntimeStarted reports whether the runtime of the program for which [OnlyExit]
	// was asked is set up. Threads made before that are a C library's.
	RuntimeStarted() bool
	// Leaving is called for a thread that is ending, while its program's memory
	// can still be read. It may be called from any goroutine.
	Leaving(thread int)
}

// Next says what is traced after [Visitor.Loaded].
type Next int

const (
	// Nothing ends the tracing.
	Nothing Next = iota
	// Everything follows the command and all that it starts.
	Everything
	// OnlyExit ends the tracing, except that Leaving is called when this Go program
	// exits or runs another. [Process.StopTracing] ends that too.
	OnlyExit
)

// Release runs the command. It returns when the visitor no longer asks for
// [Everything] or the command exits. After [ErrNotHeld] the command has not
// started, and [Process.ReleaseUnheld] may start it.
func (p *Process) Release(v Visitor) (err error) {
	t := tracer{command: p, visitor: v}
	onOwnThread(func() {
		if err = p.seize(); err == nil {
			_ = p.open() // An error means that a signal ended the starter, which Wait will show.
			t.serve()
		}
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotHeld, err)
	}
	if t.started {
		return nil
	}
	if err := p.execError(); err != nil {
		return err
	}
	return fmt.Errorf("%s was ended by a signal before it started", p.request.Args[0])
}

// ReleaseUnheld runs the command without tracing it.
func (p *Process) ReleaseUnheld() error {
	_ = p.open() // As in Release.
	return p.execError()
}

func (p *Process) seize() error {
	if Privileged(p.request.Path) {
		return errors.New("it is set-user-ID or has capabilities, which tracing would take away; " +
			"run Leadfoot with sudo")
	}
	if err := ptrace(unix.PTRACE_SEIZE, p.PID, unix.PTRACE_O_TRACEEXEC); err != nil {
		return fmt.Errorf("ptrace is forbidden (%w); check kernel.yama.ptrace_scope or the container's seccomp profile",
			err)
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

const (
	traceProgram = unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXIT
	traceFamily  = traceProgram | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
)

// A tracer serves the stops of a command's processes, all from one thread. A
// request to a tracee fails only if SIGKILL took it, which the next wait shows.
type tracer struct {
	command *Process
	visitor Visitor
	started bool

	// program is the process for which OnlyExit was asked. It runs until its runtime
	// has made a thread, the monitor. Both are then kept stopped.
	program, monitor int
	// newThreads has the program's threads that are kept at their first stop.
	newThreads []int
}

func (t *tracer) serve() {
	for done := false; !done; {
		child, err := peek(unix.P_ALL, 0, ownTracees)
		if err != nil || int(child.pid) == t.command.PID && child.code != cldTrapped {
			return
		}
		pid := int(child.pid)
		var status unix.WaitStatus
		if got, _ := unix.Wait4(pid, &status, unix.WALL|unix.WNOHANG, nil); got == pid && status.Stopped() {
			done = t.stopped(pid, status)
		}
	}
}

// stopped deals with one stop, and reports whether the tracing is over.
func (t *tracer) stopped(pid int, status unix.WaitStatus) (done bool) {
	inRuntime := func() bool {
		return t.program != 0 && int(proc.Process(pid).Leader()) == t.program && t.visitor.RuntimeStarted()
	}
	switch event := ptraceEvent(status); {
	case event == unix.PTRACE_EVENT_EXIT && (t.program == 0 || pid == t.program):
		t.visitor.Leaving(pid)
		done = pid == t.program
	case event == unix.PTRACE_EVENT_EXEC && t.program == 0:
		done = t.loaded(pid)
	case event == unix.PTRACE_EVENT_EXEC:
		done = pid == t.program
	case event == unix.PTRACE_EVENT_CLONE && t.monitor == 0 && inRuntime():
		made, _ := unix.PtraceGetEventMsg(pid)
		t.monitor = int(made)
		return t.handOver()
	case event == unix.PTRACE_EVENT_STOP && status.StopSignal() == unix.SIGTRAP && pid != t.program && inRuntime():
		t.newThreads = append(t.newThreads, pid)
		return t.handOver()
	}
	if !done {
		resume(pid, status)
	}
	return done
}

func (t *tracer) loaded(pid int) (done bool) {
	t.started = true
	// Whatever the visitor starts must not belong to this thread, which is about to end.
	next := make(chan Next)
	go func() { next <- t.visitor.Loaded(pid) }()
	switch <-next {
	case Everything:
		_ = unix.PtraceSetOptions(pid, traceFamily)
	case OnlyExit:
		t.program = pid
		_ = unix.PtraceSetOptions(pid, traceProgram)
	default:
		return true
	}
	return false
}

// handOver moves the monitor to a tracer of its own, once that thread and its
// maker have both stopped. They may do so in either order.
func (t *tracer) handOver() (done bool) {
	if !slices.Contains(t.newThreads, t.monitor) {
		return false
	}
	_ = unix.PtraceDetach(t.monitor)
	t.command.traceExit(t.monitor, t.visitor)
	return true
}
