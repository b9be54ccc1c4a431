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
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// clockSums adds up what the clocks and the policy did in the portions of a window, or of several.
type clockSums struct {
	// governor is nil for as long as there is neither a policy nor a record of frequency. It has the
	// figures that need no sums. name is that of its policy.
	governor *result.Governor
	name     string
	domains  []*domainSums

	written, applied, lifts delays
	// held says whether the clock ever obeyed a limit, and restricted whether that changed it.
	held, restricted bool
	// markingHeld is the part of marking in which a limit held.
	marking, markingHeld recording.Time
}

type domainSums struct {
	result.Domain
	times map[int]time.Duration
	// lastKHz is zero until the clock is known.
	lastKHz           int
	markKHz, belowCap timeMean
}

// add takes the next portion, and the selection of its window.
func (c *clockSums) add(run *observed.Run, window observed.Selection, onlyPauses bool) error {
	h := run.File.Header
	governed, isGoverned, err := recording.Last[recording.Governed](run.File)
	policy := cmp.Or(h.Policy, governed.Policy, "stock")
	if err != nil || policy == "stock" && len(run.Clocks) == 0 {
		return err
	}
	c.governor, c.name = cmp.Or(c.governor, &result.Governor{}), governed.Policy
	g := c.governor
	if g.Policy = policy; isGoverned {
		g.Actuator, g.RealTime = unlessZero(governed.Actuator), &governed.RealTime
	}
	limits := policysOwn(slices.Clone(run.Limits))
	for _, l := range limits {
		if run.Owns(l.Written) && l.Written >= window.From && l.Written < window.To {
			c.addRequest(l)
		}
	}

	var held []stretch
	for _, d := range h.Board.Domains {
		clock, sums := clockOf(run, d.ID), c.domain(d)
		sums.PolicyKHz = unlessZero(governed.KHz[d.ID])
		sums.addClock(run, clock)
		c.addClockEffects(run, sums, limits, clock)
		obeyed := obeying(limitsOf(run, d.ID, limits), clock)
		held = append(held, obeyed...)
		restricts := restrictionTest(run, d)
		for _, s := range obeyed {
			if restricts(s) {
				// Only steering keeps the application's threads off the capped cores.
				// A cap in a pause finds none of them running.
				inPauses := onlyPauses && governed.Policy != "always" && governed.Policy != "random"
				slowed := s.maxKHz != 0 && governed.Policy != "steer" && !inPauses
				c.restricted, g.SlowedApplication = true, g.SlowedApplication || slowed
			}
		}
	}
	c.held = c.held || len(held) > 0
	c.addMarking(run, held)
	return nil
}

func (c *clockSums) domain(d recording.Domain) *domainSums {
	i := slices.IndexFunc(c.domains, func(s *domainSums) bool { return s.ID == d.ID })
	if i < 0 {
		i = len(c.domains)
		c.domains = append(c.domains,
			&domainSums{Domain: result.Domain{ID: d.ID, CPUs: d.CPUs}, times: map[int]time.Duration{}})
	}
	return c.domains[i]
}

func (r *measurement) addGovernor() {
	c, g := r.clocks, r.clocks.governor
	if r.Governor = g; g == nil {
		return
	}
	g.WriteDelay, g.ApplyDelay, g.LiftDelay = c.written.summary(), c.applied.summary(), c.lifts.summary()
	g.Domains = []result.Domain{}
	everyDomain := !slices.ContainsFunc(c.domains, func(d *domainSums) bool { return d.PolicyKHz != nil })
	for _, sums := range c.domains {
		d := sums.result()
		g.Domains = append(g.Domains, d)
		if d.MarkKHz != nil && (everyDomain || d.PolicyKHz != nil) && (g.MarkKHz == nil || *d.MarkKHz > *g.MarkKHz) {
			g.MarkKHz = d.MarkKHz
		}
		if below := sums.belowCap.value(); below != nil && (g.BelowCapShare == nil || *below < *g.BelowCapShare) {
			g.BelowCapShare = below
		}
	}
	if g.BelowCapShare != nil && *g.BelowCapShare == 1 {
		g.SlowedApplication = false
	}
	if g.Policy != "stock" {
		g.MarkCappedShare = result.Quotient(new(float64(c.markingHeld)), new(float64(c.marking)))
		r.judgePolicy(c.name, c.held, c.restricted)
		r.warnOfHighCap()
	}
	if r.warned(warning.LimitIgnored) {
		// These rest on the kernel's reports of the clock, which may only repeat what was asked for.
		g.MarkCappedShare, g.MarkKHz, g.ApplyDelay, g.LiftDelay, g.SlowedApplication = nil, nil, nil, nil, false
		for i := range g.Domains {
			g.Domains[i].MarkKHz = nil
		}
	}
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
func restrictionTest(run *observed.Run, d recording.Domain) func(stretch) bool {
	bottom, top := 0, math.MaxInt
	if len(d.StepsKHz) > 0 {
		bottom, top = slices.Min(d.StepsKHz), slices.Max(d.StepsKHz)
	}
	lowest, highest := math.MaxInt, 0
	for _, f := range run.Clocks {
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

func (c *clockSums) addRequest(l recording.Limit) {
	if l.MinKHz == 0 && l.MaxKHz == 0 {
		return
	}
	if c.governor.Requests++; l.Asked == 0 {
		return
	}
	if c.written.add(l.Written.Sub(l.Asked)); l.Applied != 0 {
		c.applied.add(l.Applied.Sub(l.Asked))
	}
}

func (d *domainSums) addClock(run *observed.Run, clock []stretch) {
	if len(clock) == 0 {
		return
	}
	d.Transitions = cmp.Or(d.Transitions, new(0))
	if *d.Transitions += len(clock) - 1; d.lastKHz != 0 && d.lastKHz != clock[0].maxKHz {
		*d.Transitions++
	}
	d.lastKHz = clock[len(clock)-1].maxKHz
	// The first reading of a domain is always a look.
	d.Polled = d.Polled || slices.ContainsFunc(run.Frequencies, func(f recording.Frequency) bool {
		return f.Domain == d.ID && f.Polled && f.At > clock[0].start
	})
	for _, s := range clock {
		d.times[s.maxKHz] += s.end.Sub(s.start)
	}
}

func (d *domainSums) result() result.Domain {
	out := d.Domain
	out.MarkKHz, out.Frequencies = d.markKHz.value(), []result.Residency{}
	for _, kHz := range slices.Sorted(maps.Keys(d.times)) {
		out.Frequencies = append(out.Frequencies, result.Residency{KHz: kHz, DurationS: d.times[kHz].Seconds()})
	}
	return out
}

// addMarking finds how much of the mark phases lies in any of the stretches.
func (c *clockSums) addMarking(run *observed.Run, held []stretch) {
	slices.SortFunc(held, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	for _, cycle := range run.Cycles {
		mark := observed.Working(cycle)
		c.marking += mark.End - mark.Start
		for len(held) > 0 && held[0].end <= mark.Start {
			held = held[1:]
		}
		counted := mark.Start
		for _, s := range held {
			if s.start >= mark.End {
				break
			}
			if from, to := max(s.start, counted), min(s.end, mark.End); to > from {
				c.markingHeld, counted = c.markingHeld+to-from, to
			}
		}
	}
}

// judgePolicy warns if a policy did nothing, or acted too late.
func (r *measurement) judgePolicy(name string, held, restricted bool) {
	g := r.Governor
	const code, same = warning.PolicyIdle, ", so this run is like one without it"
	switch wholeCycles := name == "cap" || name == "midpoint" || name == "boost"; {
	case r.warned(warning.AlreadyLimited, warning.LimitIgnored, warning.LimitTaken): // The governor has said why.
	case g.Requests == 0 && r.Listed().Count == 0:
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
