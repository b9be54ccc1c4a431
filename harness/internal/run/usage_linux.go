package run

import (
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// A usageCount finds what a running process uses from the moment that it is made. The kernel counts from the
// process's start.
type usageCount struct {
	process proc.Process
	before  recording.Usage
	// peak is the most resident memory that was seen.
	peak int64
}

func countUsage(p proc.Process) *usageCount {
	return &usageCount{process: p, before: usageOf(p), peak: p.ResidentMemory()}
}

func usageOf(p proc.Process) recording.Usage {
	cpu, _ := p.CPUTime() // It is zero for a process that is gone.
	return recording.Usage{CPU: cpu, PeakMemoryBytes: p.PeakMemory(), ContextSwitches: p.ContextSwitches()}
}

// look must be called several times a second. A runtime takes longer than that to give memory back.
func (u *usageCount) look() { u.peak = max(u.peak, u.process.ResidentMemory()) }

// total returns nil if the process has ended.
func (u *usageCount) total() *recording.Usage {
	u.look()
	now := usageOf(u.process)
	if !u.process.Running() {
		return nil
	}
	// The kernel's peak is of this stretch only if it has risen.
	if now.PeakMemoryBytes > u.before.PeakMemoryBytes {
		u.peak = max(u.peak, now.PeakMemoryBytes)
	}
	return &recording.Usage{
		CPU: now.CPU - u.before.CPU, PeakMemoryBytes: u.peak,
		ContextSwitches: max(now.ContextSwitches-u.before.ContextSwitches, 0), // A thread may have ended.
	}
}
