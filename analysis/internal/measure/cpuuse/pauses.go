package cpuuse

import (
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// pauseCPU is for a cycle that is one pause, in a recording without slices. If the time is not
// known, at least one thread worked, and perhaps all that the board has.
func pauseCPU(run *observed.Run, c recording.Cycle) Range {
	if c.CPU != nil {
		return Exactly(max(0, *c.CPU).Seconds())
	}
	const usualCores = 4
	length := c.End.Sub(c.Start()).Seconds()
	return Range{length, length, length * max(usualCores, Procs(run, c))}
}

// addPauses sums a part's own cycles that are one pause.
func (t *Sums) addPauses(run *observed.Run, seen *Seen) {
	group := 0
	for g := range run.Groups() {
		if run.Cycles[g.From].Kind != "" && run.Owns(g.Start) {
			t.paused = t.paused.Plus(seen.during[group])
		}
		group++
	}
}

// grantedInPauses returns the part of the time in which the command had a core, in the cycles that are
// one pause. Some thread wants one all through those. It is one if there are none.
func (t *Sums) grantedInPauses() float64 {
	if t.paused.Awake == 0 {
		return 1
	}
	return min(1, t.paused.Awake/t.paused.Seconds)
}
