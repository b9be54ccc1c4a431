package gccost

import (
	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/recording"
)

// Concurrent returns what a stretch of a collector's work between pauses took, on a board with so many cores.
//
// The scheduler is fair, so the program waited for a core about as long as the collector's threads did. It
// cannot have lost more than the collector's share of all cores in that way. The upper bound is for a program
// that ran out of memory and stood still until the work was done, which no counter shows.
func (s *Survey) Concurrent(c recording.Concurrent, cores int) Cycle {
	cpu, length := max(0, c.CPU).Seconds(), max(0, c.End.Sub(c.Start)).Seconds()
	share := min(length, cpu/float64(max(1, cores)))
	delay := Range{Estimate: clamp(c.Waited.Seconds(), 0, share), High: min(cpu, length)}
	return Cycle{Other: cpuuse.Exactly(cpu), Delay: delay.Times(cpuuse.Exactly(1 - s.CaughtUp()))}
}
