package main

import (
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/linux/proc"
)

func isStopped(p proc.Process) bool {
	s, _ := p.Stat()
	return s.State == 'T'
}

// Ctrl-Z stops Leadfoot too, which can then pass on no signal that the traced thread takes.
func TestCtrlZStopsTheProgramWhicheverThreadIsOfferedIt(t *testing.T) {
	t.Parallel()
	v := invoke(t, "--events", "poll", "--", plainProgram(t), "hold")
	input, _ := v.startUntilReady()
	ours := proc.Process(v.Process.Pid)
	children, _ := ours.Children()
	program := children[slices.IndexFunc(children, func(p proc.Process) bool {
		return filepath.Base(p.Program()) == "plain"
	})]
	threads, _ := program.Threads()
	for _, signal := range []syscall.Signal{syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU} {
		// The first try may come before Leadfoot has finished setting up.
		awaitFor(t, "the program to stop by "+signal.String(), func() bool {
			noError(t, v.Process.Signal(syscall.SIGSTOP))
			defer func() { noError(t, syscall.Kill(-v.Process.Pid, syscall.SIGCONT)) }()
			awaitFor(t, "Leadfoot to stop", func() bool { return isStopped(ours) })
			// The signal is for the whole process, and the kernel offers it to the named thread first.
			noError(t, syscall.Kill(threads[1], signal))
			time.Sleep(100 * time.Millisecond)
			return isStopped(program)
		})
	}
	noError(t, input.Close())
	v.finish(0)
}
