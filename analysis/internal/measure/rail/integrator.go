package rail

import (
	"cmp"
	"slices"
	"time"

	"leadfoot/recording"
)

// An Integrator measures the energy between chosen instants, called cuts.
//
// A cut falls inside a sample, which mixes the power before it with the power
// after. Around each cut the integrator takes a zone of whole samples, wide enough
// to hold the meter's smear, and reads the level of power on either side. The
// zone's energy is then divided as a step between those levels would divide
// it, and what that leaves over is spread evenly. No energy is made or lost, so
// the shape of the smear need not be known. Only the long tail of a filter fits
// in no zone, so the integrator undoes that first.
//
// A span too short to resolve lies within one zone. Its power above the levels
// around it is taken to be the same for all spans of its class, and is fitted
// to what all their zones leave over.
//
// Call Add for every chain, Feed with the whole trace, Refine if there is a
// model of the load, and Settle. Add it to the [Pools], alone or with the integrators of the
// other parts of a window, and fit them. Then Between gives the results.
type Integrator struct {
	trace  *Trace
	cuts   []cut
	groups []cutGroup
	// order lists the groups by the first instant that they need.
	order []int32
	done  int
	curve curve
	pass  pass

	// spans has the spans of each class, and refined says whether a model has shaped its zones.
	spans   [classes]occupancy
	refined [classes]bool
	// byTime lists the groups in order of their first cuts.
	byTime []*cutGroup
}

type pass uint8

const (
	adding pass = iota
	feeding
	refining
)

type cut struct {
	at       recording.Time
	cutGroup int32
	// joules is the running total of energy. lever is its change for each watt
	// of its class's pooled power.
	joules, lever float64
}

// A cutGroup is the zone around one cut, or around several that are too close
// together to resolve.
type cutGroup struct {
	first, last int32 // cuts
	class       uint8
	known       bool
	margin      time.Duration
	startError  time.Duration // of its chain

	from, to knot
	// level is the power midway between the two sides, and rise their difference.
	level, rise float64
	// excess is the zone's energy beyond the step between the two sides.
	excess float64
	// exposure is the excess that one watt of its class's pooled power would give it.
	exposure float64
}

// A class is a set of a chain's spans, as bits, or classAlone for a chain of
// one span. Class 0 is a single cut.
const (
	classAlone = 8
	classes    = 9
)

// A Chain is up to three spans that touch, such as the phases of a cycle.
type Chain struct {
	Cuts []recording.Time
	// The standard errors of the chain's position and of its length.
	StartError, DurationError time.Duration
}

// NewIntegrator prepares to measure about the given number of cuts in t.
func NewIntegrator(t *Trace, cuts int) *Integrator {
	return &Integrator{trace: t, cuts: make([]cut, 0, cuts), groups: make([]cutGroup, 0, cuts*2/3)}
}

// Add asks for a chain and returns the number of its first cut. The others
// follow in order. Chains may overlap, and may be added in any order.
func (s *Integrator) Add(c Chain) int {
	base := len(s.cuts)
	shortest, smear := s.trace.Shortest(c.StartError), s.trace.margin(c.StartError)
	// A zone and its level must leave the far end of a resolved span alone.
	room := func(i int) time.Duration {
		if i < 0 || i+1 >= len(c.Cuts) {
			return smear
		}
		return max(0, c.Cuts[i+1].Sub(c.Cuts[i])-3*s.trace.Step) / 3
	}
	for first := 0; first < len(c.Cuts); {
		last, class := first, uint8(0)
		for last+1 < len(c.Cuts) && c.Cuts[last+1].Sub(c.Cuts[last]) < shortest {
			class |= 1 << last
			last++
		}
		if class != 0 && len(c.Cuts) == 2 {
			class = classAlone
		}
		for _, at := range c.Cuts[first : last+1] {
			s.cuts = append(s.cuts, cut{at: at, cutGroup: int32(len(s.groups))})
		}
		s.groups = append(s.groups, cutGroup{
			first: int32(base + first), last: int32(base + last), class: class,
			startError: c.StartError, margin: min(smear, room(first-1), room(last)),
		})
		first = last + 1
	}
	return base
}

// reach is how far beyond its zone a group reads the levels.
func (s *Integrator) reach(p *cutGroup) time.Duration { return max(2*s.trace.Step, p.margin) }

// needs returns the stretch of the trace that a group reads, given that the
// cells at the ends of its zone may be as long as dead time allows.
func (s *Integrator) needs(p *cutGroup) (from, to recording.Time) {
	if s.pass == refining {
		return p.from.at.Add(-s.reach(p)), p.to.at.Add(s.reach(p))
	}
	around := p.margin + s.reach(p) + s.trace.response.reach() + (silentSteps+1)*s.trace.Step
	return s.cuts[p.first].at.Add(-around), s.cuts[p.last].at.Add(around)
}

// Feed takes the next cells of the trace.
func (s *Integrator) Feed(cells []Cell) { s.advance(feeding, cells) }

// Refine takes the next cells of a model of the load, which knows what a meter
// cannot: how power moves within a sample. Only its shape within zones is used,
// and the readings keep the last word on their sum.
func (s *Integrator) Refine(cells []Cell) { s.advance(refining, cells) }

func (s *Integrator) advance(p pass, cells []Cell) {
	if s.pass != p {
		s.begin(p)
	}
	s.curve = s.curve.extended(cells)
	keep := s.curve.end()
	for ; s.done < len(s.order); s.done++ {
		p := &s.groups[s.order[s.done]]
		from, to := s.needs(p)
		if to > s.curve.end() {
			keep = min(keep, from)
			break
		}
		s.read(p)
	}
	s.curve = s.curve.since(keep)
}

// begin finishes one pass and starts the next.
func (s *Integrator) begin(next pass) {
	for _, i := range s.order[s.done:] {
		s.read(&s.groups[i])
	}
	s.pass, s.order, s.done, s.curve = next, s.order[:0], 0, s.curve[:0]
	if next == adding {
		return
	}
	for i := range s.groups {
		// An inexact cut is not where the model has it.
		if p := &s.groups[i]; next == feeding || p.known && p.startError == 0 {
			s.order = append(s.order, int32(i))
		}
	}
	slices.SortFunc(s.order, func(a, b int32) int {
		x, _ := s.needs(&s.groups[a])
		y, _ := s.needs(&s.groups[b])
		return cmp.Compare(x, y)
	})
}

func (s *Integrator) read(p *cutGroup) {
	if len(s.curve) < 2 {
		return
	}
	cuts := s.cuts[p.first : p.last+1]
	if s.pass == refining {
		v := s.view(p, s.curve.joules)
		for i := range cuts {
			cuts[i].joules += s.curve.joules(cuts[i].at) - v.at(cuts[i].at)
		}
		p.excess -= v.excess
		s.refined[p.class] = true
		return
	}
	start, end := cuts[0].at, cuts[len(cuts)-1].at
	if start < s.curve[0].at || end > s.curve.end() {
		return
	}
	i := s.curve.cell(start.Add(-p.margin))
	p.from, p.to, p.known = s.curve[i], s.curve[max(i, s.curve.cell(end.Add(p.margin)-1))+1], true
	v := s.view(p, s.trace.response.sharpened(s.curve.joules))
	for i := range cuts {
		cuts[i].joules = v.at(cuts[i].at)
	}
	p.level, p.rise, p.excess = (v.before+v.after)/2, v.after-v.before, v.excess
}

// A zone is the geometry of a group, in seconds: the parts before, between and
// after its cuts, and the reach of its levels.
type zone struct {
	start                    recording.Time
	lead, span, trail, reach float64
}

func (s *Integrator) zone(p *cutGroup) zone {
	first, last := s.cuts[p.first].at, s.cuts[p.last].at
	return zone{p.from.at, first.Sub(p.from.at).Seconds(), last.Sub(first).Seconds(), p.to.at.Sub(last).Seconds(),
		s.reach(p).Seconds()}
}

func (z zone) length() float64 { return z.lead + z.span + z.trail }

// weights returns how the running total at a cut depends on the readings: the
// part of the zone's energy that it holds, and the seconds by which it
// multiplies the level before less the level after.
func (z zone) weights(t recording.Time) (part, step float64) {
	into := t.Sub(z.start).Seconds()
	part = into / z.length()
	return part, (z.lead+into)/2 - part*(z.lead+z.span/2)
}

// scatter is the variance of the zone's excess for each J²/s of noise.
func (z zone) scatter() float64 {
	lead, trail := z.lead+z.span/2, z.trail+z.span/2
	return z.length() + (lead*lead+trail*trail)/z.reach
}

// edges is the variance of the zone's excess for each J² of error in the running total.
func (z zone) edges() float64 {
	lead, trail := (z.lead+z.span/2)/z.reach, (z.trail+z.span/2)/z.reach
	return lead*lead + (1+lead)*(1+lead) + trail*trail + (1+trail)*(1+trail)
}

// edgesOf is the same for the sum whose weights are given, which takes base times the running
// total at the zone's start.
func (z zone) edgesOf(base, part, step float64) float64 {
	level := step / z.reach
	return 2*level*level + (base-part+level)*(base-part+level) + (part+level)*(part+level)
}

// A view is what a group sees of some running total.
type view struct {
	zone
	base, sum, before, after, excess float64
}

func (s *Integrator) view(p *cutGroup, total func(recording.Time) float64) view {
	v := view{zone: s.zone(p), base: total(p.from.at)}
	top := total(p.to.at)
	v.sum = top - v.base
	v.before = (v.base - total(p.from.at.Add(-s.reach(p)))) / v.reach
	v.after = (total(p.to.at.Add(s.reach(p))) - top) / v.reach
	v.excess = v.sum - v.before*(v.lead+v.span/2) - v.after*(v.trail+v.span/2)
	return v
}

// at estimates the running total at one of the group's cuts.
func (v view) at(t recording.Time) float64 {
	part, step := v.weights(t)
	return v.base + part*v.sum + step*(v.before-v.after)
}
