package measure

import (
	"fmt"
	"slices"
	"sort"
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// addClockEffects says what the clocks were during marking, under caps and after them.
func (r *measurement) addClockEffects(limits []recording.Limit) {
	g := r.Governor
	var marking []stretch
	for _, c := range r.run.Cycles {
		mark := observed.Working(c)
		marking = append(marking, stretch{start: mark.Start, end: mark.End})
	}
	everyDomain := !slices.ContainsFunc(g.Domains, func(d result.Domain) bool { return d.PolicyKHz != nil })
	var lifts []time.Duration
	for i := range g.Domains {
		d := &g.Domains[i]
		clock := clockOf(r.run, d.ID)
		d.MarkKHz = meanOver(marking, clock, func(_ stretch, kHz int) float64 { return float64(kHz) })
		if d.MarkKHz != nil && (everyDomain || d.PolicyKHz != nil) && (g.MarkKHz == nil || *d.MarkKHz > *g.MarkKHz) {
			g.MarkKHz = d.MarkKHz
		}
		caps := slices.DeleteFunc(limitsOf(r.run, d.ID, limits), func(s stretch) bool { return s.maxKHz == 0 })
		below := meanOver(caps, clock, func(s stretch, kHz int) float64 {
			if float64(kHz)*tableSlack < float64(s.maxKHz) {
				return 1
			}
			return 0
		})
		if below != nil && (g.BelowCapShare == nil || *below < *g.BelowCapShare) {
			g.BelowCapShare = below
		}
		lifts = append(lifts, r.liftDelays(d.ID, limits, clock)...)
	}
	g.LiftDelay = summarise(lifts)
}

// meanOver returns the mean over time of a function of the clock in the stretches, or
// nil if the clock is known in none of them.
func meanOver(stretches, clock []stretch, value func(s stretch, kHz int) float64) *float64 {
	var sum, total float64
	for _, s := range stretches {
		for _, c := range clockFrom(clock, s.start) {
			if c.start >= s.end {
				break
			}
			length := float64(min(c.end, s.end) - max(c.start, s.start))
			sum, total = sum+length*value(s, c.maxKHz), total+length
		}
	}
	return result.Quotient(&sum, &total)
}

// clockFrom returns the stretches that end after an instant.
func clockFrom(clock []stretch, at recording.Time) []stretch {
	return clock[sort.Search(len(clock), func(i int) bool { return clock[i].end > at }):]
}

// liftDelays gives the time from each request to lift a cap until the clock had risen.
// Where the cap had not pulled the clock down, or the clock did not rise before the next
// limit, it is the time until the kernel applied the lift.
func (r *measurement) liftDelays(domain int, limits []recording.Limit, clock []stretch) (delays []time.Duration) {
	limits = slices.DeleteFunc(slices.Clone(limits), func(l recording.Limit) bool { return l.Domain != domain })
	for i := 1; i < len(limits); i++ {
		set, lift, next := limits[i-1], limits[i], r.run.End
		if set.MaxKHz == 0 || lift.MaxKHz != 0 || lift.Asked < r.run.Start || lift.Asked >= r.run.End {
			continue
		}
		if i+1 < len(limits) {
			next = limits[i+1].Asked
		}
		done := lift.Applied
		above := func(s stretch) bool { return float64(s.maxKHz) > tableSlack*float64(set.MaxKHz) }
		if before := clockFrom(clock, set.Asked-1); len(before) > 0 && above(before[0]) {
			for _, c := range clockFrom(clock, lift.Asked) {
				if c.start >= next {
					break
				}
				if c.start >= lift.Asked && above(c) {
					done = c.start
					break
				}
			}
		}
		if done != 0 {
			delays = append(delays, done.Sub(lift.Asked))
		}
	}
	return delays
}

// warnOfHighCap says so if the kernel mostly chose a clock below the cap by itself.
func (r *measurement) warnOfHighCap() {
	if share := r.Governor.BelowCapShare; share != nil && *share > 0.5 && !r.warned(warning.PolicyIdle) {
		r.warn(warning.CapAboveClock, fmt.Sprintf("for %s of the capped time, the cap was above the clock that the "+
			"board chose anyway; choose a lower cap, or --governor performance", figure.Percent(*share)))
	}
}
