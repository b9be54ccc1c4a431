package measure

import (
	"cmp"
	"math"
	"time"

	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// cycleSums adds up the cycles of a window.
type cycleSums struct {
	counts observed.Counts
	// duringTime is the time in which any process was in a cycle. swept says whether a sweep was seen to end,
	// and phased whether a cycle had phases.
	duringTime    time.Duration
	phaseTimes    [4]time.Duration
	swept, phased bool
	// unlogged is the time between cycles whose numbers do not follow each other. The latest had latestNumber.
	unlogged     time.Duration
	latestNumber int64
	latestEnd    recording.Time

	during  sum
	byPhase [4]sum
	byKind  map[string]*sum
	// overlap says whether cycles overlapped, and shortest is what the meter resolves of the last one.
	overlap  bool
	shortest time.Duration

	// cost has that of each process, and priced counts the cycles in it, with fractions for parts of one.
	cost   []gccost.Sum
	priced []float64
}

func (r *measurement) newCycleSums() *cycleSums {
	return &cycleSums{
		byKind: map[string]*sum{},
		cost:   make([]gccost.Sum, len(r.Processes)), priced: make([]float64, len(r.Processes)),
	}
}

// chains returns a cycle's phases, and its sweep, which may have no cuts.
func chains(run *observed.Run, cycle int, edges *[5]recording.Time) (phases, sweep rail.Chain) {
	c := &run.Cycles[cycle]
	*edges = run.Edges(cycle)
	phases = rail.Chain{Cuts: edges[:4], StartError: c.StartError, DurationError: c.DurationError}
	if c.Kind != "" {
		phases.Cuts = edges[:2]
	}
	if edges[4] != 0 {
		sweep = rail.Chain{Cuts: edges[3:], StartError: c.StartError}
	}
	return phases, sweep
}

// lastEdge returns the latest end of a listed cycle or its sweep, or zero.
func (p *portion) lastEdge() (last recording.Time) {
	for i := range p.listed.Cycles {
		last = max(last, p.listed.Cycles[i].End, p.listed.SweepEnds[i])
	}
	return last
}

// addCuts gives a portion its integrator, if the window needs one.
func (r *measurement) addCuts(p *portion) {
	in := r.readings
	if in.pools == nil {
		return
	}
	p.integrator, p.cuts = rail.NewIntegrator(in.trace, 6*len(p.near.Cycles)+4), make([][2]int, len(p.near.Cycles))
	var edges [5]recording.Time
	for i := range p.near.Cycles {
		phases, sweep := chains(p.near, i, &edges)
		p.cuts[i] = [2]int{p.integrator.Add(phases), p.integrator.Add(sweep)}
	}
	if w := r.window; p.OnePart() && w.End.Sub(w.Start) >= in.trace.Shortest(0) {
		in.span = rail.Chain{Cuts: []recording.Time{w.Start, w.End}}
		in.spanCut = p.integrator.Add(in.span)
	}
}

// A sum adds up like spans of many cycles.
type sum struct {
	rail.Estimate
	known, resolved time.Duration
}

func (s *sum) add(e *rail.Estimate, length time.Duration, resolved bool) {
	if !e.Known {
		return
	}
	s.Add(e)
	if s.known += length; resolved {
		s.resolved += length
	}
}

// fill gives the sum to total. As in a single span, a small part without
// readings is taken at the mean power of the rest.
func (s *sum) fill(total *result.Span, spread float64) {
	if total.DurationS == nil {
		return
	}
	unknown := max(0, *total.DurationS-s.known.Seconds())
	if unknown > rail.MostMissing**total.DurationS {
		return
	}
	joules := s.Joules
	if s.known > 0 {
		joules *= *total.DurationS / s.known.Seconds()
	}
	total.EnergyJ, total.EnergyCIJ = &joules, interval(joules, math.Hypot(s.StandardError(), spread*unknown))
	total.Resolved = 2*s.resolved >= s.known
}

// chargeCycles gives each of a portion's cycles its energy.
func (r *measurement) chargeCycles(p *portion, cycles []result.Cycle, sums *cycleSums) {
	in := r.readings
	firstOwn, _ := p.near.Owned()
	cuts := p.cuts[firstOwn:]
	var edges [5]recording.Time
	for i := range cycles {
		c := &cycles[i]
		phases, sweep := chains(p.listed, i, &edges)
		shortest := in.trace.Shortest(phases.StartError)
		first, length := cuts[i][0], edges[3].Sub(edges[0])
		e := p.integrator.Between(in.pools, phases, first, first+len(phases.Cuts)-1)
		c.EnergyJ, c.EnergyCIJ = energyOf(&e)
		c.Resolved, c.GapS, c.ClippedS = e.Known && length >= shortest, e.Missing.Seconds(), e.Clipped.Seconds()
		if sums.shortest = shortest; c.Kind != "" {
			sums.byKind[c.Kind] = cmp.Or(sums.byKind[c.Kind], &sum{})
			sums.byKind[c.Kind].add(&e, length, c.Resolved)
			continue
		}
		for phase, span := range c.Phases.All() {
			switch {
			case phase < 3:
				e = p.integrator.Between(in.pools, phases, first+phase, first+phase+1)
			case sweep.Cuts != nil:
				e = p.integrator.Between(in.pools, sweep, cuts[i][1], cuts[i][1]+1)
			default:
				continue
			}
			length := edges[phase+1].Sub(edges[phase])
			span.EnergyJ, span.EnergyCIJ = energyOf(&e)
			span.Resolved = e.Known && length >= shortest
			sums.byPhase[phase].add(&e, length, span.Resolved)
		}
	}
	for g := range p.listed.Groups() {
		phases, _ := chains(p.listed, g.From, &edges)
		last := cuts[g.Last][0] + len(p.listed.Cycles[g.Last].Phases())
		e, length := p.integrator.Between(in.pools, phases, cuts[g.From][0], last), g.End.Sub(g.Start)
		sums.during.add(&e, length, length >= in.trace.Shortest(phases.StartError))
		sums.overlap = sums.overlap || g.To-g.From > 1
	}
}

func (r *measurement) addCycleEnergy(sums *cycleSums) {
	r.Meter.ResolvesS = new(cmp.Or(sums.shortest, r.readings.trace.Shortest(0)).Seconds())
	spread := r.readings.pools.Spread()
	sums.during.fill(&r.DuringGC, spread)
	// Where the cycles of several processes overlap, a sum by phase would count the same joules twice.
	if sums.overlap {
		return
	}
	for p, total := range r.Phases.All() {
		sums.byPhase[p].fill(total, spread)
	}
	for kind, sum := range sums.byKind {
		sum.fill(&kindOf(r.Run, kind).Span, spread)
	}
}
