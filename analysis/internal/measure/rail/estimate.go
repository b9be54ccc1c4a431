package rail

import (
	"math"
	"time"

	"leadfoot/recording"
)

// An Estimate is the energy of a span, or of several.
type Estimate struct {
	// Known is false when too much of the span is missing or clipped.
	Known            bool
	Joules           float64
	Missing, Clipped time.Duration

	// variance is the span's own. The other errors are shared between spans, so
	// they add up before they are squared: that of the meter's position in
	// time, that of the shape of power within zones, and that of each class's
	// pooled power, which in turn is correlated with the span's own noise.
	variance           float64
	shift, shape       float64
	pooled, correlated [classes]float64

	// Spans share their wander by how near they are. wandered is the standard error that it
	// gives them, with each span's part faded by its distance from at, the middle of the last.
	wandered, wanderSeconds float64
	at                      recording.Time
}

// Add makes e the estimate of its spans and o's together. Add spans in order of time.
func (e *Estimate) Add(o *Estimate) {
	e.Known = true
	e.Joules += o.Joules
	e.Missing += o.Missing
	e.Clipped += o.Clipped
	e.variance += o.variance
	if o.wandered > 0 {
		e.wandered *= math.Exp(-o.at.Sub(e.at).Abs().Seconds() / o.wanderSeconds)
		e.variance += 2 * e.wandered * o.wandered
		e.wandered, e.wanderSeconds, e.at = e.wandered+o.wandered, o.wanderSeconds, o.at
	}
	e.shift += o.shift
	e.shape += o.shape
	for c := range classes {
		e.pooled[c] += o.pooled[c]
		e.correlated[c] += o.correlated[c]
	}
}

// StandardError covers noise and timing, and not calibration.
func (e *Estimate) StandardError() float64 {
	v := e.variance + e.shift*e.shift + e.shape*e.shape
	for c := range classes {
		v += e.pooled[c]*e.pooled[c] + 2*max(0, e.pooled[c]*e.correlated[c])
	}
	return math.Sqrt(v)
}

// Between gives the energy from cut i to cut j, both of chain c.
func (s *Integrator) Between(pools *Pools, c Chain, i, j int) Estimate {
	noise := &pools.noise
	a, b := &s.cuts[i], &s.cuts[j]
	p, q := &s.groups[a.cutGroup], &s.groups[b.cutGroup]
	length := b.at.Sub(a.at)
	if !p.known || !q.known {
		return Estimate{Missing: length}
	}
	e := Estimate{Missing: q.to.missing - p.from.missing, Clipped: q.to.clipped - p.from.clipped}
	if e.Known = withinLimits(length, e.Missing, e.Clipped); !e.Known {
		e.Missing, e.Clipped = min(e.Missing, length), min(e.Clipped, length)
		return e
	}
	from, to := &pools.classes[p.class], &pools.classes[q.class]
	e.Joules = b.joules + b.lever*to.watts - a.joules - a.lever*from.watts
	e.pooled[q.class] += b.lever * to.wattsError
	e.pooled[p.class] -= a.lever * from.wattsError

	y, z := s.zone(p), s.zone(q)
	partA, stepA := y.weights(a.at)
	partB, stepB := z.weights(b.at)
	if p == q {
		part, step := partB-partA, stepB-stepA
		unseen := noise.unseen(z, part, step, to.variation)
		if s.trace.response.margin() > 0 {
			// A smear makes zones much longer than their spans, yet the load may vary in the span alone.
			own, bound := length.Seconds()/max(z.span, 1e-9)-part, noise.Spread*length.Seconds()
			unseen = max(unseen, min(bound*bound, to.variation*z.scatter()*own*own))
		}
		e.variance = noise.white*(part*part*z.length()+2*step*step/z.reach) + unseen
		e.variance += noise.edge * z.edgesOf(0, part, step)
		// The spans within one zone are given one power, which they need not have.
		e.shape = to.prior * length.Seconds() * (1 - length.Seconds()/max(z.span, 1e-9))
		if to.wattsError > 0 {
			e.correlated[q.class] = noise.white * part * z.length() * to.gain / to.wattsError
		}
	} else {
		inner := max(0, q.from.at.Sub(p.to.at).Seconds())
		// Of each zone a part counts, and the inner levels count twice.
		edges := (1-partA)*(1-partA)*y.length() + 2*stepA + 2*stepA*stepA/y.reach +
			partB*partB*z.length() + 2*stepB + 2*stepB*stepB/z.reach
		unseen := noise.unseen(y, partA, stepA, from.variation) + noise.unseen(z, partB, stepB, to.variation)
		e.variance = noise.over(inner, noise.rough-noise.white) + noise.white*edges + unseen
		e.variance += noise.edge * (y.edgesOf(1, partA, stepA) + z.edgesOf(1, partB, stepB))
		if !to.refined {
			// Like edges of like cycles err alike, unless a model shows their shape.
			e.shape = math.Sqrt(unseen / 2)
		}
		// With another machine's clock, the step at each edge may lie anywhere within the bound. The two errors
		// need not cancel, since a step close to an edge then passes for the edge's own.
		if clock := s.trace.Clock; clock != nil && clock.Bounded {
			e.shape = math.Hypot(e.shape, (math.Abs(p.rise)+math.Abs(q.rise))*clock.Error.Seconds())
		}
	}
	if w := noise.wander; w.variance > 0 {
		variance := w.over(length.Seconds())
		e.variance += variance
		e.wandered, e.wanderSeconds, e.at = math.Sqrt(variance), w.seconds, a.at.Add(length/2)
	}
	bridged := noise.Spread * (e.Missing + e.Clipped).Seconds()
	// A span's length is known no worse than to its own size.
	watts := q.level
	if p == q {
		watts = q.level + max(0, to.watts)
	}
	stretched := watts * min(c.DurationError, length/2).Seconds()
	e.variance += bridged*bridged + stretched*stretched
	e.shift = (q.level - p.level) * s.trace.positionError(c.StartError).Seconds()
	return e
}

// unseen is the variance that comes of not knowing where in a zone its energy
// was drawn.
func (n Noise) unseen(z zone, part, step, variation float64) float64 {
	bound := n.Spread * min(part, 1-part) * z.length()
	return min(bound*bound, variation*(part*(1-part)*z.length()+2*step*step/z.reach))
}
