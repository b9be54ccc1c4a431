package cpuuse

import (
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// pauseCPU is for a cycle that is one pause, in a recording without slices. It reports whether
// the time is known. Otherwise at least one thread worked, and perhaps all that the board has.
func pauseCPU(run *observed.Run, c recording.Cycle) (cpu Range, known bool) {
	if c.CPU != nil {
		return Exactly(max(0, *c.CPU).Seconds()), true
	}
	const usualCores = 4
	length := c.End.Sub(c.Start()).Seconds()
	return Range{length, length, length * max(usualCores, Procs(run, c))}, false
}

// grantedInPauses returns the part of the time in which the command had a core, in the cycles that are
// one pause. Some thread wants one all through those. It is one if there are none.
func (u *Use) grantedInPauses(run *observed.Run) float64 {
	var paused Stretch
	group := 0
	for g := range run.Groups() {
		if run.Cycles[g.From].Kind != "" {
			paused = paused.Plus(u.During[group])
		}
		group++
	}
	if paused.Awake == 0 {
		return 1
	}
	return min(1, paused.Awake/paused.Seconds)
}
