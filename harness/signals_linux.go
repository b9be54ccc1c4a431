package harness

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"leadfoot/harness/internal/launch"
)

// groupWindow is how far apart we and the relay can learn of one signal.
const groupWindow = 150 * time.Millisecond

// A forwarder passes our signals to the command exactly once. A terminal's
// Ctrl-C goes to the whole process group, and many servers take a second one
// for an order to quit without cleaning up. A signal does not say how it was
// addressed, but if the relay got it too then it went to the group.
type forwarder struct {
	signals <-chan os.Signal

	mu        sync.Mutex
	witnessed map[syscall.Signal]time.Time
}

func newForwarder(signals <-chan os.Signal) *forwarder {
	return &forwarder{signals: signals, witnessed: map[syscall.Signal]time.Time{}}
}

// witness notes that the relay got a signal.
func (f *forwarder) witness(sig syscall.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.witnessed[sig] = time.Now()
}

// to forwards until the returned function is called.
func (f *forwarder) to(ctx context.Context, p *launch.Process) (stop func()) {
	done := make(chan struct{})
	cancelled := context.AfterFunc(ctx, func() { p.Signal(syscall.SIGTERM) })
	go func() {
		for {
			select {
			case <-done:
				return
			case caught := <-f.signals:
				if sig, ok := caught.(syscall.Signal); ok {
					f.forward(sig, p)
				}
			}
		}
	}()
	return func() {
		cancelled()
		close(done)
	}
}

func (f *forwarder) forward(sig syscall.Signal, p *launch.Process) {
	caught := time.Now()
	time.AfterFunc(groupWindow, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		group, err := syscall.Getpgid(p.PID)
		if err == nil && group == syscall.Getpgrp() && caught.Sub(f.witnessed[sig]) < groupWindow {
			return
		}
		p.Signal(sig)
	})
}
