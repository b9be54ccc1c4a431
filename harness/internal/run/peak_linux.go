package run

import (
	"os"
	"sync"

	"leadfoot/internal/linux/proc"
)

// peakMemory finds the most memory that any process of a command had. The
// kernel's account of a child starts from its parent's peak, so up to our own it
// says nothing. A smaller peak has to be read while the process exits.
type peakMemory struct {
	mu sync.Mutex
	// atExit is the largest peak that was read in that way.
	atExit int64
	// passed is set once the program has been seen above our own peak.
	passed bool
}

func ownPeak() int64 { return proc.Process(os.Getpid()).PeakMemory() }

func (m *peakMemory) leaving(p proc.Process) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.atExit = max(m.atExit, p.PeakMemory())
}

// aboveOurs reports whether the kernel's account will be that of the command.
func (m *peakMemory) aboveOurs(p proc.Process) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.passed = m.passed || p.PeakMemory() > ownPeak()
	return m.passed
}

// bytes returns the peak, given the kernel's account, or zero if it is not known.
func (m *peakMemory) bytes(account int64) int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.passed || account > ownPeak() {
		return account
	}
	return m.atExit
}
