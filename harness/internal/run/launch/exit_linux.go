package launch

import (
	"os"
	"os/signal"
	"sync"

	"golang.org/x/sys/unix"
)

// traceExit calls v.Leaving when a Go program exits or runs another program. Both
// end all of its threads, and the memory stays until the last of them has gone,
// so it is enough to trace one. The first thread that Go's runtime makes is its
// monitor. It runs none of the program's code and is never preempted by a signal,
// so in an ordinary run it stops only this once.
func (p *Process) traceExit(thread int, v Visitor) {
	seized, stop, gone := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		onOwnThread(func() {
			// A wait could not be called off, but the kernel also sends SIGCHLD.
			stops := make(chan os.Signal, 1)
			signal.Notify(stops, unix.SIGCHLD)
			defer signal.Stop(stops)
			err := ptrace(unix.PTRACE_SEIZE, thread, unix.PTRACE_O_TRACEEXIT)
			close(seized)
			for done := err != nil; !done; {
				select {
				case <-stop:
					return
				case <-stops:
					done = serveThread(thread, v)
				}
			}
		})
	}()
	<-seized
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopTracing = sync.OnceFunc(func() {
		close(stop)
		<-gone
	})
}

// serveThread deals with the thread's stop, if it has one, and reports whether
// the thread is ending.
func serveThread(thread int, v Visitor) (done bool) {
	var status unix.WaitStatus
	got, err := unix.Wait4(thread, &status, unix.WALL|unix.WNOHANG, nil)
	switch {
	case err == nil && got == 0:
		return false
	case err != nil || !status.Stopped():
		return true
	case ptraceEvent(status) == unix.PTRACE_EVENT_EXIT:
		v.Leaving(thread)
		_ = unix.PtraceDetach(thread) // The end of this thread would do it too, a little later.
		return true
	}
	resume(thread, status)
	return false
}

// StopTracing ends what [OnlyExit] began, if [Process.Release] has returned.
func (p *Process) StopTracing() {
	p.mu.Lock()
	stop := p.stopTracing
	p.mu.Unlock()
	if stop != nil {
		stop()
	}
}
