package measure

import (
	"fmt"
	"slices"
	"sort"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// addClockEffects adds what a domain's clock was during marking, under caps and after them.
func (c *clockSums) addClockEffects(run *observed.Run, d *domainSums, limits []recording.Limit, clock []stretch) {
	var marking []stretch
	for _, cycle := range run.Cycles {
		mark := observed.Working(cycle)
		marking = append(marking, stretch{start: mark.Start, end: mark.End})
	}
	d.markKHz.add(marking, clock, func(_ stretch, kHz int) float64 { return float64(kHz) })
	caps := slices.DeleteFunc(limitsOf(run, d.ID, limits), func(s stretch) bool { return s.maxKHz == 0 })
	d.belowCap.add(caps, clock, func(s stretch, kHz int) float64 {
		if float64(kHz)*tableSlack < float64(s.maxKHz) {
			return 1
		}
		return 0
	})
	c.addLifts(run, d.ID, limits, clock)
}

// A timeMean is the mean over time of a function of the clock.
type timeMean struct{ sum, total float64 }

// value is nil if the clock was known in none of the stretches that were added.
func (m *timeMean) value() *float64 { return result.Quotient(&m.sum, &m.total) }

func (m *timeMean) add(stretches, clock []stretch, value func(s stretch, kHz int) float64) {
	for _, s := range stretches {
		for _, c := range clockFrom(clock, s.start) {
			if c.start >= s.end {
				break
			}
			length := float64(min(c.end, s.end) - max(c.start, s.start))
			m.sum, m.total = m.sum+length*value(s, c.maxKHz), m.total+length
		}
	}
}

// clockFrom returns the stretches that end after an instant.
func clockFrom(clock []stretch, at recording.Time) []stretch {
	return clock[sort.Search(len(clock), func(i int) bool { return clock[i].end > at }):]
}

// addLifts adds the time from each request to lift a cap until the clock had risen.
// Where the cap had not pulled the clock down, or the clock did not rise before the next
// limit, it is the time until the kernel applied the lift.
func (c *clockSums) addLifts(run *observed.Run, domain int, limits []recording.Limit, clock []stretch) {
	limits = slices.DeleteFunc(slices.Clone(limits), func(l recording.Limit) bool { return l.Domain != domain })
	for i := 1; i < len(limits); i++ {
		set, lift, next := limits[i-1], limits[i], run.End
		if set.MaxKHz == 0 || lift.MaxKHz != 0 || lift.Asked < run.Start || lift.Asked >= run.End {
			continue
		}
		if i+1 < len(limits) {
			next = limits[i+1].Asked
		}
		done := lift.Applied
		above := func(s stretch) bool { return float64(s.maxKHz) > tableSlack*float64(set.MaxKHz) }
		if before := clockFrom(clock, set.Asked-1); len(before) > 0 && above(before[0]) {
			for _, s := range clockFrom(clock, lift.Asked) {
				if s.start >= next {
					break
				}
				if s.start >= lift.Asked && above(s) {
					done = s.start
					break
				}
			}
		}
		if done != 0 {
			c.lifts.add(done.Sub(lift.Asked))
		}
	}
}

// warnOfHighCap says so if the kernel mostly chose a clock below the cap by itself.
func (r *measurement) warnOfHighCap() {
	if share := r.Governor.BelowCapShare; share != nil && *share > 0.5 && !r.warned(warning.PolicyIdle) {
		r.warn(warning.CapAboveClock, fmt.Sprintf("for %s of the capped time, the cap was above the clock that the "+
			"board chose anyway; choose a lower cap, or --governor performance", figure.Percent(*share)))
	}
}
