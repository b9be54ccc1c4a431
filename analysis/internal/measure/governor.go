package measure

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

func (r *measurement) addGovernor() error {
	f := r.run.File
	governed, isGoverned, err := recording.Last[recording.Governed](f)
	limits, limitsErr := recording.All[recording.Limit](f)
	if err := cmp.Or(err, limitsErr); err != nil {
		return err
	}
	g := &result.Governor{Policy: cmp.Or(f.Header.Policy, governed.Policy, "stock"), Domains: []result.Domain{}}
	if g.Policy == "stock" && len(r.run.Frequencies) == 0 {
		return nil
	}
	r.Governor = g
	if isGoverned {
		g.Actuator, g.RealTime = unlessZero(governed.Actuator), &governed.RealTime
	}
	limits = policysOwn(limits)
	addDelays(g, limits)

	var held []stretch
	restricted := false
	for _, d := range f.Header.Board.Domains {
		clock := clockOf(r.run, d.ID)
		g.Domains = append(g.Domains, r.describeDomain(d, clock, governed.KHz[d.ID]))
		obeyed := obeying(limitsOf(r.run, d.ID, limits), clock)
		held = append(held, obeyed...)
		restricts := r.restrictionTest(d)
		for _, s := range obeyed {
			if restricts(s) {
				// Only steering keeps the application's threads off the capped cores.
				// A cap in a pause finds none of them running.
				inPauses := r.Origin.Runtime().OnlyPauses && governed.Policy != "always" && governed.Policy != "random"
				slowed := s.maxKHz != 0 && governed.Policy != "steer" && !inPauses
				restricted, g.SlowedApplication = true, g.SlowedApplication || slowed
			}
		}
	}
	r.addClockEffects(limits)
	if g.BelowCapShare != nil && *g.BelowCapShare == 1 {
		g.SlowedApplication = false
	}
	if g.Policy != "stock" {
		g.MarkCappedShare = r.partOfMarking(held)
		r.judgePolicy(governed.Policy, len(held) > 0, restricted)
		r.warnOfHighCap()
	}
	return nil
}

// policysOwn drops the writes that only kept the kernel's governor to its own choice.
func policysOwn(limits []recording.Limit) []recording.Limit {
	last := map[int][2]int{}
	return slices.DeleteFunc(limits, func(l recording.Limit) bool {
		before, asked := last[l.Domain], [2]int{l.MinKHz, l.MaxKHz}
		last[l.Domain] = asked
		return asked == before
	})
}

// restrictionTest returns a test of whether a limit kept a domain from a frequency that
// it would have used. It did if the clock was ever seen to pass the limit, or to
// move up against it.
func (r *measurement) restrictionTest(d recording.Domain) func(stretch) bool {
	bottom, top := 0, math.MaxInt
	if len(d.StepsKHz) > 0 {
		bottom, top = slices.Min(d.StepsKHz), slices.Max(d.StepsKHz)
	}
	lowest, highest := math.MaxInt, 0
	for _, f := range r.run.Frequencies {
		if f.Domain == d.ID {
			lowest, highest = min(lowest, f.KHz), max(highest, f.KHz)
		}
	}
	switch {
	case highest == 0:
		lowest, highest = bottom, top
	// These two governors say where the clock would be without a look at it.
	case d.Governor == "performance":
		highest = top
	case d.Governor == "powersave":
		lowest = bottom
	}
	return func(s stretch) bool {
		moved := lowest < highest
		heldDown := s.maxKHz != 0 && s.maxKHz < top && (highest > s.maxKHz || highest == s.maxKHz && moved)
		heldUp := s.minKHz > bottom && (lowest < s.minKHz || lowest == s.minKHz && moved)
		return heldDown || heldUp
	}
}

func addDelays(g *result.Governor, limits []recording.Limit) {
	var written, applied []time.Duration
	for _, l := range limits {
		if l.MinKHz == 0 && l.MaxKHz == 0 {
			continue
		}
		if g.Requests++; l.Asked == 0 {
			continue
		}
		written = append(written, l.Written.Sub(l.Asked))
		if l.Applied != 0 {
			applied = append(applied, l.Applied.Sub(l.Asked))
		}
	}
	g.WriteDelay, g.ApplyDelay = summarise(written), summarise(applied)
}

func summarise(d []time.Duration) *result.Delay {
	if len(d) == 0 {
		return nil
	}
	at := func(share float64) float64 { return stats.Quantile(d, share).Seconds() }
	return &result.Delay{MedianS: at(0.5), P99S: at(0.99), MaxS: at(1)}
}

func (r *measurement) describeDomain(d recording.Domain, clock []stretch, policyKHz int) result.Domain {
	out := result.Domain{ID: d.ID, CPUs: d.CPUs, PolicyKHz: unlessZero(policyKHz), Frequencies: []result.Residency{}}
	if len(clock) == 0 {
		return out
	}
	out.Transitions = new(len(clock) - 1)
	// The first reading of a domain is always a look.
	out.Polled = slices.ContainsFunc(r.run.Frequencies, func(f recording.Frequency) bool {
		return f.Domain == d.ID && f.Polled && f.At > clock[0].start
	})
	times := map[int]time.Duration{}
	for _, s := range clock {
		times[s.maxKHz] += s.end.Sub(s.start)
	}
	for _, kHz := range slices.Sorted(maps.Keys(times)) {
		out.Frequencies = append(out.Frequencies, result.Residency{KHz: kHz, DurationS: times[kHz].Seconds()})
	}
	return out
}

// partOfMarking returns how much of the mark phases lies in any of the stretches.
func (r *measurement) partOfMarking(held []stretch) *float64 {
	slices.SortFunc(held, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	var inside, all recording.Time
	for _, c := range r.run.Cycles {
		mark := observed.Working(c)
		all += mark.End - mark.Start
		for len(held) > 0 && held[0].end <= mark.Start {
			held = held[1:]
		}
		counted := mark.Start
		for _, s := range held {
			if s.start >= mark.End {
				break
			}
			if from, to := max(s.start, counted), min(s.end, mark.End); to > from {
				inside, counted = inside+to-from, to
			}
		}
	}
	if all == 0 {
		return nil
	}
	return new(float64(inside) / float64(all))
}

// judgePolicy warns if a policy did nothing, or acted too late.
func (r *measurement) judgePolicy(name string, held, restricted bool) {
	g := r.Governor
	const code, same = warning.PolicyIdle, ", so this run is like one without it"
	switch wholeCycles := name == "cap" || name == "midpoint" || name == "boost"; {
	case r.warned(warning.AlreadyLimited, warning.LimitIgnored, warning.LimitTaken): // The governor has said why.
	case g.Requests == 0 && len(r.Cycles) == 0:
		r.warn(code, "the policy had no cycle to act on"+same)
	case g.Requests == 0:
		r.warn(code, "the policy never set a limit"+same+"; the cycles may be too short for it")
	case !held:
		r.warn(code, "the clock never followed the policy's limits"+same+
			"; the cycles may be too short, or the kernel ignores requests (see \"leadfoot doctor\")")
	case !restricted:
		r.warn(code, "the clock was within the policy's limits anyway"+same+
			"; choose another frequency, or another kernel governor")
	case wholeCycles && g.MarkCappedShare != nil && *g.MarkCappedShare < 0.5:
		r.warn(warning.PolicyLate,
			fmt.Sprintf("the limit held for only %s of %s; "+
				"a change of frequency takes too long for such short cycles",
				figure.Percent(*g.MarkCappedShare), r.Origin.Runtime().Work))
	}
}
