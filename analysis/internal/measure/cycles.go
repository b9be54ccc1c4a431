package measure

import (
	"math"
	"time"

	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// chains returns a cycle's phases, and its sweep, which may have no cuts.
func (r *measurement) chains(cycle int, edges *[5]recording.Time) (phases, sweep rail.Chain) {
	c := &r.run.Cycles[cycle]
	*edges = r.run.Edges(cycle)
	phases = rail.Chain{Cuts: edges[:4], StartError: c.StartError, DurationError: c.DurationError}
	if c.Kind != "" {
		phases.Cuts = edges[:2]
	}
	if edges[4] != 0 {
		sweep = rail.Chain{Cuts: edges[3:], StartError: c.StartError}
	}
	return phases, sweep
}

func (r *measurement) addCuts(in *readings) {
	cuts := 4*len(r.Cycles) + 4
	if r.Phases.Sweep.DurationS != nil {
		cuts += 2 * len(r.Cycles)
	}
	in.integrator, in.cuts = rail.NewIntegrator(in.trace, cuts), make([][2]int, len(r.Cycles))
	var edges [5]recording.Time
	for i := range r.Cycles {
		phases, sweep := r.chains(i, &edges)
		in.cuts[i] = [2]int{in.integrator.Add(phases), in.integrator.Add(sweep)}
	}
	if r.run.Duration() >= in.trace.Shortest(0) {
		in.span = rail.Chain{Cuts: []recording.Time{r.run.Start, r.run.End}}
		in.spanCut = in.integrator.Add(in.span)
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

func (r *measurement) addCycleEnergy(in *readings) {
	var during sum
	var byPhase [4]sum
	byKind := make([]sum, len(r.Kinds))
	var edges [5]recording.Time
	shortest := in.trace.Shortest(0)
	for i := range r.Cycles {
		c := &r.Cycles[i]
		phases, sweep := r.chains(i, &edges)
		shortest = in.trace.Shortest(phases.StartError)
		first, length := in.cuts[i][0], edges[3].Sub(edges[0])
		e := in.integrator.Between(phases, first, first+len(phases.Cuts)-1)
		c.EnergyJ, c.EnergyCIJ = energyOf(&e)
		c.Resolved, c.GapS, c.ClippedS = e.Known && length >= shortest, e.Missing.Seconds(), e.Clipped.Seconds()
		if c.Kind != "" {
			byKind[r.kindOf(c)].add(&e, length, c.Resolved)
			continue
		}
		for p, span := range c.Phases.All() {
			switch {
			case p < 3:
				e = in.integrator.Between(phases, first+p, first+p+1)
			case sweep.Cuts != nil:
				e = in.integrator.Between(sweep, in.cuts[i][1], in.cuts[i][1]+1)
			default:
				continue
			}
			length := edges[p+1].Sub(edges[p])
			span.EnergyJ, span.EnergyCIJ = energyOf(&e)
			span.Resolved = e.Known && length >= shortest
			byPhase[p].add(&e, length, span.Resolved)
		}
	}
	overlap := false
	for g := range r.run.Groups() {
		phases, _ := r.chains(g.From, &edges)
		last := in.cuts[g.Last][0] + len(r.run.Cycles[g.Last].Phases())
		e, length := in.integrator.Between(phases, in.cuts[g.From][0], last), g.End.Sub(g.Start)
		during.add(&e, length, length >= in.trace.Shortest(phases.StartError))
		overlap = overlap || g.To-g.From > 1
	}
	r.Meter.ResolvesS = new(shortest.Seconds())
	spread := in.integrator.Spread()
	during.fill(&r.DuringGC, spread)
	// Where the cycles of several processes overlap, a sum by phase would count the same joules twice.
	if overlap {
		return
	}
	for p, total := range r.Phases.All() {
		byPhase[p].fill(total, spread)
	}
	for k := range byKind {
		byKind[k].fill(&r.Kinds[k].Span, spread)
	}
}
