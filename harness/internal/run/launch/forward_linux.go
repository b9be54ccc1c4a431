package launch

import (
	"os"
	"sync"
	"syscall"
	"time"
)

// groupWindow is how far apart we and the member can get one signal. A service
// manager sends it to each process in turn.
const groupWindow = 150 * time.Millisecond

// A forwarder passes our signals to the command exactly once. A terminal's
// Ctrl-C goes to the whole process group, and many servers take a second one
// for a request to quit without cleaning up.
type forwarder struct {
	command *Process

	mu          sync.Mutex
	member      *member
	sentToGroup map[os.Signal]time.Time
}

// Forward passes each signal that we caught to the command, unless it went to
// the whole process group and so reached the command already. It does so until
// the returned function is called.
func (p *Process) Forward(caught <-chan os.Signal) (stop func()) {
	f := &forwarder{command: p, sentToGroup: map[os.Signal]time.Time{}}
	if caught != nil && !p.ownGroup {
		f.member = startMember()
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case sig := <-caught:
				at := time.Now()
				f.askMember(sig)
				time.AfterFunc(groupWindow, func() { f.forward(sig, at) })
			}
		}
	}()
	return func() {
		close(done)
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.member != nil {
			f.member.end()
			f.member = nil
		}
	}
}

// askMember returns when the member was last found to have had a signal. It
// can show each signal only once, so a new one then takes its place.
func (f *forwarder) askMember(sig os.Signal) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	used := f.member
	if before := used.signals(); len(before) > 0 {
		f.member = startMember()
		// A member that runs shows nothing of a signal while it handles it.
		for _, had := range append(before, used.signals()...) {
			f.sentToGroup[had] = time.Now()
		}
		used.end()
	}
	return f.sentToGroup[sig]
}

func (f *forwarder) forward(caught os.Signal, at time.Time) {
	wentToGroup := at.Sub(f.askMember(caught)) < groupWindow
	group, err := syscall.Getpgid(f.command.PID)
	if wentToGroup && err == nil && group == syscall.Getpgrp() {
		return
	}
	if sig, ok := caught.(syscall.Signal); ok {
		f.command.Signal(sig)
	}
}
