package analysis

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"leadfoot/recording"
)

// Governor says what the CPU's clocks did, and what a policy did to them.
type Governor struct {
	// Policy is as the user wrote it, or "stock" for none.
	Policy string `json:"policy"`
	// Actuator is "ceiling" or "userspace".
	Actuator *string `json:"actuator"`
	RealTime *bool   `json:"real_time"`
	// Requests counts the limits that the policy set, and not their lifting.
	Requests int `json:"requests"`
	// WriteDelay runs from the event that prompted a limit to the end of the
	// write, and ApplyDelay to when the kernel reported it.
	WriteDelay *Delay `json:"write_delay"`
	ApplyDelay *Delay `json:"apply_delay"`
	// MarkCappedShare is the part of marking in which a limit was in force and the
	// clock, where known, obeyed it. For a raised floor it is the same.
	MarkCappedShare *float64 `json:"mark_capped_share"`
	// SlowedApplication is set when a ceiling held on cores that also ran the
	// application.
	SlowedApplication bool     `json:"slowed_application"`
	Domains           []Domain `json:"domains"`
}

// A Delay summarises many.
type Delay struct {
	MedianS float64 `json:"median_s"`
	P99S    float64 `json:"p99_s"`
	MaxS    float64 `json:"max_s"`
}

// A Domain is a set of CPUs that share a clock.
type Domain struct {
	ID   int   `json:"id"`
	CPUs []int `json:"cpus"`
	// PolicyKHz is the policy's frequency, snapped to the domain's table.
	PolicyKHz *int `json:"policy_khz"`
	// Transitions counts changes of frequency. If Polled is set the clock was
	// looked at now and then, and there may have been more.
	Transitions *int `json:"transitions"`
	Polled      bool `json:"polled"`
	// Frequencies is in rising order.
	Frequencies []Residency `json:"frequencies"`
}

// Residency is the time that a domain spent at one frequency.
type Residency struct {
	KHz       int     `json:"khz"`
	DurationS float64 `json:"duration_s"`
}

// A stretch is a span of time with a frequency, or with limits to it.
type stretch struct {
	start, end     recording.Time
	minKHz, maxKHz int
}

func (r *Report) addGovernor() error {
	f := r.run.File
	governed, isGoverned, err := recording.Last[recording.Governed](f)
	if err != nil {
		return err
	}
	limits, err := recording.All[recording.Limit](f)
	if err != nil {
		return err
	}
	g := &Governor{Policy: cmp.Or(f.Header.Policy, governed.Policy, "stock"), Domains: []Domain{}}
	if g.Policy == "stock" && len(r.run.Frequencies) == 0 {
		return nil
	}
	r.Governor = g
	if isGoverned {
		g.Actuator, g.RealTime = unlessZero(governed.Actuator), &governed.RealTime
	}
	g.addDelays(limits)

	var held []stretch
	bit := false
	for _, d := range f.Header.Board.Domains {
		clock := r.clockOf(d.ID)
		g.Domains = append(g.Domains, r.describeDomain(d, clock, governed.KHz[d.ID]))
		obeyed := obeying(r.limitsOf(d.ID, limits), clock)
		held = append(held, obeyed...)
		bites := r.biting(d)
		for _, s := range obeyed {
			if bites(s) {
				// Only steering keeps the application's threads off the capped cores.
				bit, g.SlowedApplication = true, g.SlowedApplication || s.maxKHz != 0 && governed.Policy != "steer"
			}
		}
	}
	if g.Policy != "stock" {
		g.MarkCappedShare = r.partOfMarking(held)
		r.judgePolicy(governed.Policy, len(held) > 0, bit)
	}
	return nil
}

// biting returns a test of whether a limit kept a domain from a frequency that
// it would have used. It did if the clock was ever seen to pass the limit, or to
// move up against it.
func (r *Report) biting(d recording.Domain) func(stretch) bool {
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
		return s.maxKHz != 0 && s.maxKHz < top && (highest > s.maxKHz || highest == s.maxKHz && moved) ||
			s.minKHz > bottom && (lowest < s.minKHz || lowest == s.minKHz && moved)
	}
}

func (g *Governor) addDelays(limits []recording.Limit) {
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

func summarise(d []time.Duration) *Delay {
	if len(d) == 0 {
		return nil
	}
	slices.Sort(d)
	return &Delay{d[len(d)/2].Seconds(), d[len(d)*99/100].Seconds(), d[len(d)-1].Seconds()}
}

// clockOf returns a domain's frequencies through the run, each as a stretch
// whose limits are equal.
func (r *Report) clockOf(domain int) []stretch {
	var clock []stretch
	for _, f := range r.run.Frequencies {
		if f.Domain == domain && (len(clock) == 0 || clock[len(clock)-1].maxKHz != f.KHz) {
			clock = r.follow(clock, stretch{start: f.At, minKHz: f.KHz, maxKHz: f.KHz})
		}
	}
	return clock
}

// limitsOf returns the stretches in which a domain had a limit of the policy's.
func (r *Report) limitsOf(domain int, limits []recording.Limit) []stretch {
	var all []stretch
	for _, l := range limits {
		if l.Domain == domain {
			all = r.follow(all, stretch{start: cmp.Or(l.Applied, l.Written), minKHz: l.MinKHz, maxKHz: l.MaxKHz})
		}
	}
	return slices.DeleteFunc(all, func(s stretch) bool { return s.minKHz == 0 && s.maxKHz == 0 })
}

// follow appends a stretch that lasts to the end of the run, and ends the one
// before it.
func (r *Report) follow(all []stretch, next stretch) []stretch {
	next.start, next.end = max(next.start, r.run.Start), r.run.End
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

// obeying returns the parts of limits in which the clock was within them. With
// no record of the clock, that is all of them.
func obeying(limits, clock []stretch) []stretch {
	if len(clock) == 0 {
		return limits
	}
	// Some drivers report what they measure, a little off the table.
	const slack = 1.02
	var parts []stretch
	for _, l := range limits {
		for len(clock) > 0 && clock[0].end <= l.start {
			clock = clock[1:]
		}
		for _, c := range clock {
			if c.start >= l.end {
				break
			}
			if kHz := float64(c.maxKHz); kHz*slack >= float64(l.minKHz) && (l.maxKHz == 0 || kHz <= slack*float64(l.maxKHz)) {
				parts = append(parts, stretch{max(l.start, c.start), min(l.end, c.end), l.minKHz, l.maxKHz})
			}
		}
	}
	return parts
}

func (r *Report) describeDomain(d recording.Domain, clock []stretch, policyKHz int) Domain {
	out := Domain{ID: d.ID, CPUs: d.CPUs, PolicyKHz: unlessZero(policyKHz), Frequencies: []Residency{}}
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
		out.Frequencies = append(out.Frequencies, Residency{kHz, times[kHz].Seconds()})
	}
	return out
}

// partOfMarking returns how much of the mark phases lies in any of the stretches.
func (r *Report) partOfMarking(held []stretch) *float64 {
	slices.SortFunc(held, func(a, b stretch) int { return cmp.Compare(a.start, b.start) })
	var inside, all recording.Time
	for _, c := range r.run.Cycles {
		all += c.MarkTermination - c.Mark
		for len(held) > 0 && held[0].end <= c.Mark {
			held = held[1:]
		}
		counted := c.Mark
		for _, s := range held {
			if s.start >= c.MarkTermination {
				break
			}
			if from, to := max(s.start, counted), min(s.end, c.MarkTermination); to > from {
				inside, counted = inside+to-from, to
			}
		}
	}
	if all == 0 {
		return nil
	}
	return new(float64(inside) / float64(all))
}
