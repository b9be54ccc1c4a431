package launch

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

const (
	traceProgram = unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXIT
	traceFamily  = traceProgram | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
)

// A tracer serves the stops of a command's processes, all from one thread. A
// request to a tracee fails only if SIGKILL took it, which the next wait shows.
//
// Of a program with a runtime it keeps only one thread. An exit or an exec ends all threads,
// and the memory stays until the last has gone, so one is enough for a last look.
// It is the first thread that the runtime makes once it is set up, here called its monitor.
// In Go that is the runtime's monitor, and in a JVM the handler of references. Neither runs the
// program's code or is preempted by a signal, so in an ordinary run it stops only as it starts and ends.
type tracer struct {
	command *Process
	visitor Visitor
	started bool
	// following says whether processes without a runtime stay traced.
	following bool

	// threads has the process of each traced thread.
	threads map[int]int
	// monitors has the monitor thread of each traced program with a runtime.
	monitors map[int]int
	// adopted has the processes that were seized and have not yet stopped.
	adopted map[int]bool
	// blocking has the monitors that block the terminal's stop signals for us. nextLook has all that should, with the
	// wait for those that cannot yet.
	blocking map[int]bool
	nextLook map[int]time.Duration
}

// Values of tracer.monitors that are no thread.
const (
	notYetMade = 0
	notNeeded  = -1
)

// serve returns when the command has exited.
func (t *tracer) serve() {
	// A wait could not be interrupted by a request, but the kernel also sends SIGCHLD.
	news := make(chan os.Signal, 1)
	signal.Notify(news, unix.SIGCHLD)
	defer signal.Stop(news)
	for !t.serveStops() {
		select {
		case <-news:
		case request := <-t.command.requests:
			request(t)
		}
	}
}

// serveStops deals with every stop that is waiting, and reports whether the
// command has exited.
func (t *tracer) serveStops() (exited bool) {
	for {
		child, err := peek(unix.P_PID, t.command.PID, unix.WNOHANG)
		if err != nil || child.pid != 0 && child.code != cldTrapped {
			return true
		}
		if child, err = peek(unix.P_ALL, 0, ownTracees|unix.WNOHANG); err != nil || child.pid == 0 {
			return false
		}
		thread := int(child.pid)
		if thread == t.command.PID && child.code != cldTrapped {
			return true
		}
		var status unix.WaitStatus
		if got, _ := unix.Wait4(thread, &status, unix.WALL|unix.WNOHANG, nil); got == thread && status.Stopped() {
			t.stopped(thread, status)
		} else if got == thread {
			t.forget(thread)
		}
	}
}

func (t *tracer) stopped(thread int, status unix.WaitStatus) {
	pid, known := t.threads[thread]
	if !known {
		pid = int(proc.Process(thread).Leader())
		t.threads[thread] = pid
	}
	event := ptraceEvent(status)
	if event == unix.PTRACE_EVENT_EXEC || t.adopted[thread] && event != unix.PTRACE_EVENT_EXIT {
		t.loaded(pid)
	}
	monitor, hasRuntime := t.monitors[pid]
	switch {
	case event == unix.PTRACE_EVENT_EXIT:
		if !hasRuntime || thread == monitor || thread == pid && monitor == notYetMade {
			t.visitor.Leaving(pid, thread)
			delete(t.monitors, pid)
		}
		t.detach(thread, status)
	case hasRuntime && monitor == notYetMade && event == unix.PTRACE_EVENT_CLONE && t.runtimeStarted(pid):
		made, _ := unix.PtraceGetEventMsg(thread)
		t.monitors[pid], t.threads[int(made)] = int(made), pid
		if madeGoMonitor(proc.Process(pid)) {
			t.nextLook[int(made)] = firstLook
			_ = ptrace(unix.PTRACE_INTERRUPT, int(made), 0) // Its first stop may have been served already.
		}
		t.detach(thread, status)
		t.interruptOthers(pid)
	case hasRuntime && thread == monitor:
		_ = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACEEXIT)
		t.blockStops(thread)
		resume(thread, status)
	case hasRuntime && monitor == notYetMade, !hasRuntime && t.following:
		resume(thread, status)
	default:
		t.detach(thread, status)
	}
}

// loaded shows the visitor a process whose main thread is stopped.
func (t *tracer) loaded(pid int) {
	t.started = true
	delete(t.adopted, pid)
	delete(t.monitors, pid)
	threads, _ := proc.Process(pid).Threads()
	held := len(threads) <= 1
	// Whatever the visitor starts must not belong to this thread, which will end.
	answer := make(chan Next)
	go func() { answer <- t.visitor.Loaded(pid, held) }()
	next := <-answer

	if t.following && !next.Follow {
		t.following = false
		t.interrupt(func(owner int) bool {
			_, hasRuntime := t.monitors[owner]
			return !hasRuntime && owner != pid
		})
	}
	switch {
	case next.Leave:
		t.monitors[pid] = notNeeded
	case !next.AwaitExit:
		_ = unix.PtraceSetOptions(pid, traceFamily)
	case held:
		t.monitors[pid] = notYetMade
		_ = unix.PtraceSetOptions(pid, traceProgram)
	case ptrace(unix.PTRACE_SEIZE, threads[1], unix.PTRACE_O_TRACEEXIT) == nil:
		t.monitors[pid], t.threads[threads[1]] = threads[1], pid
	default:
		t.visitor.Leaving(pid, pid) // It is ending, and waits only for its main thread.
		t.monitors[pid] = notNeeded
	}
}

// runtimeStarted asks from another thread, for the same reason as loaded.
func (t *tracer) runtimeStarted(pid int) bool {
	answer := make(chan bool)
	go func() { answer <- t.visitor.RuntimeStarted(pid) }()
	return <-answer
}

// interruptOthers lets go of the threads that a program made before its monitor.
func (t *tracer) interruptOthers(pid int) {
	for thread, owner := range t.threads {
		if owner == pid && thread != t.monitors[pid] {
			_ = ptrace(unix.PTRACE_INTERRUPT, thread, 0)
		}
	}
}

// adopt stops a process that is not traced, so that it is shown to the visitor.
func (t *tracer) adopt(pid int) {
	_, traced := t.threads[pid]
	if monitor, hasRuntime := t.monitors[pid]; traced || hasRuntime && monitor != notNeeded {
		return
	}
	if ptrace(unix.PTRACE_SEIZE, pid, traceProgram) == nil {
		t.threads[pid], t.adopted[pid] = pid, true
		_ = ptrace(unix.PTRACE_INTERRUPT, pid, 0)
	}
}

func (t *tracer) stopAwaiting(pid int) {
	if _, hasRuntime := t.monitors[pid]; hasRuntime {
		t.monitors[pid] = notNeeded
		t.interrupt(func(owner int) bool { return owner == pid })
	}
}

// interrupt stops the threads of some processes, since only a stopped thread can
// be detached.
func (t *tracer) interrupt(chosen func(pid int) bool) {
	for thread, pid := range t.threads {
		if chosen(pid) {
			_ = ptrace(unix.PTRACE_INTERRUPT, thread, 0)
		}
	}
}

// detach passes on the signal that the thread stopped for, if there is one.
func (t *tracer) detach(thread int, status unix.WaitStatus) {
	signal := uintptr(0)
	if ptraceEvent(status) == 0 {
		signal = uintptr(status.StopSignal())
	}
	t.unblockStops(thread)
	_ = ptrace(unix.PTRACE_DETACH, thread, signal)
	t.forget(thread)
}

func (t *tracer) forget(thread int) {
	if pid := t.threads[thread]; t.monitors[pid] == thread || thread == pid && t.monitors[pid] == notNeeded {
		delete(t.monitors, pid)
	}
	delete(t.threads, thread)
	delete(t.adopted, thread)
	delete(t.blocking, thread)
	delete(t.nextLook, thread)
}
