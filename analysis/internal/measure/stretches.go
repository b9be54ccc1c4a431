package measure

import (
	"cmp"
	"slices"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// A stretch is a span of time with a frequency, or with limits to it.
type stretch struct {
	start, end     recording.Time
	minKHz, maxKHz int
}

// clockOf returns a domain's frequencies through the run, each as a stretch
// whose limits are equal.
func clockOf(run *observed.Run, domain int) []stretch {
	var clock []stretch
	for _, f := range run.Frequencies {
		if f.Domain == domain && (len(clock) == 0 || clock[len(clock)-1].maxKHz != f.KHz) {
			clock = appendStretch(run, clock, stretch{start: f.At, minKHz: f.KHz, maxKHz: f.KHz})
		}
	}
	return clock
}

// limitsOf returns the stretches in which a domain had a limit of the policy's.
func limitsOf(run *observed.Run, domain int, limits []recording.Limit) []stretch {
	var all []stretch
	for _, l := range limits {
		if l.Domain == domain {
			all = appendStretch(run, all,
				stretch{start: cmp.Or(l.Applied, l.Written), minKHz: l.MinKHz, maxKHz: l.MaxKHz})
		}
	}
	return slices.DeleteFunc(all, func(s stretch) bool { return s.minKHz == 0 && s.maxKHz == 0 })
}

// appendStretch appends a stretch that lasts to the end of the run, and ends the one
// before it.
func appendStretch(run *observed.Run, all []stretch, next stretch) []stretch {
	next.start, next.end = max(next.start, run.Start), run.End
	if next.start >= next.end {
		return all
	}
	for len(all) > 0 && all[len(all)-1].start >= next.start {
		all = all[:len(all)-1]
	}
	if len(all) > 0 {
		all[len(all)-1].end = next.start
	}
	return append(all, next)
}

// tableSlack allows for drivers that report what they measure, a little off the table.
const tableSlack = 1.02

// obeying returns the parts of limits in which the clock was within them. With
// no record of the clock, that is all of them.
func obeying(limits, clock []stretch) []stretch {
	if len(clock) == 0 {
		return limits
	}
	var parts []stretch
	for _, l := range limits {
		for len(clock) > 0 && clock[0].end <= l.start {
			clock = clock[1:]
		}
		for _, c := range clock {
			if c.start >= l.end {
				break
			}
			kHz := float64(c.maxKHz)
			aboveFloor := kHz*tableSlack >= float64(l.minKHz)
			belowCap := l.maxKHz == 0 || kHz <= tableSlack*float64(l.maxKHz)
			if aboveFloor && belowCap {
				parts = append(parts, stretch{max(l.start, c.start), min(l.end, c.end), l.minKHz, l.maxKHz})
			}
		}
	}
	return parts
}
