package launch

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// ErrNotHeld says that a command cannot be stopped before its first instruction.
var ErrNotHeld = errors.New("it cannot be held before its first instruction")

// A Visitor is told what a traced command does. The process that a call is about
// stands still until the call returns. The calls come one at a time.
type Visitor interface {
	// Loaded is called for a process that has loaded a program. held says that the
	// program has at most begun to set itself up, and has only one thread.
	Loaded(pid int, held bool) Next
	// RuntimeStarted reports whether a program's runtime is set up. It is asked whenever
	// the program makes a thread, until it says true.
	RuntimeStarted(pid int) bool
	// Leaving is called for a thread that is ending, while its program's memory
	// can still be read.
	Leaving(pid, thread int)
}

// Next says what is traced after [Visitor.Loaded].
type Next struct {
	// Follow keeps tracing the processes that have no runtime, and what they
	// start. Once it has been false, it stays so.
	Follow bool
	// AwaitExit says that this program has a runtime. Leaving is then called when it exits
	// or runs another program, and nothing else of it is traced.
	AwaitExit bool
	// Leave ends the tracing of this process, which has no runtime.
	Leave bool
}

// Run runs the command until it exits. After [ErrNotHeld] the command has not
// started, and [Process.ReleaseUnheld] may start it.
func (p *Process) Run(v Visitor) (err error) {
	t := tracer{
		command: p, visitor: v, following: true,
		threads: map[int]int{}, monitors: map[int]int{}, adopted: map[int]bool{},
		blocking: map[int]bool{}, nextLook: map[int]time.Duration{},
	}
	onOwnThread(func() {
		if err = p.seize(); err == nil {
			_ = p.open() // An error means that a signal ended the starter, which Wait will show.
			t.serve()
		}
	})
	close(p.untraced)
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

// Adopt has the visitor shown a descendant of the command that is not traced.
func (p *Process) Adopt(pid int) { p.askTracer(func(t *tracer) { t.adopt(pid) }) }

// StopAwaiting ends what [Next.AwaitExit] began.
func (p *Process) StopAwaiting(pid int) { p.askTracer(func(t *tracer) { t.stopAwaiting(pid) }) }

func (p *Process) askTracer(request func(*tracer)) {
	select {
	case p.requests <- request:
	case <-p.untraced:
	}
}

// ReleaseUnheld runs the command without tracing it.
func (p *Process) ReleaseUnheld() error {
	_ = p.open() // As in Run.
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
