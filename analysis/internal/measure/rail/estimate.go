package rail

import (
	"cmp"
	"math"
	"slices"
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

// A pool is the fit over all groups of one class.
type pool struct {
	spans   occupancy
	refined bool
	// watts is the power of the spans above the levels around them.
	watts, wattsError float64
	// prior is the error of watts before any reading.
	prior float64
	// gain is the change of watts for each joule of excess in one zone.
	gain float64
	// variation is how much the load varies within zones, in J²/s.
	variation float64
}

// Pool ends the integrator with the fits for spans that are too short to resolve.
// They leave out zones within sight of the program's start or end, where power
// steps for another reason.
func (s *Integrator) Pool(n Noise, start, end recording.Time) {
	s.begin(adding)
	s.noise = n
	// The chains of two processes can overlap, so their groups were not added in order of time.
	groups := make([]*cutGroup, len(s.groups))
	for i := range groups {
		groups[i] = &s.groups[i]
	}
	slices.SortFunc(groups, func(p, q *cutGroup) int { return cmp.Compare(s.cuts[p.first].at, s.cuts[q.first].at) })
	for _, p := range groups {
		if p.class != 0 {
			s.pools[p.class].spans.add(s.cuts[p.first].at, s.cuts[p.last].at)
		}
	}
	var members [classes][]member
	for _, p := range groups {
		if !p.known {
			continue
		}
		m := member{cutGroup: p}
		if p.class != 0 {
			// A neighbour of the same class may lie in the zone or in a level, so
			// the spans are viewed just as the readings were.
			spans := &s.pools[p.class].spans
			v := s.view(p, spans.seconds)
			m.exposure = v.excess
			for c := p.first; c <= p.last; c++ {
				s.cuts[c].lever = spans.seconds(s.cuts[c].at) - v.at(s.cuts[c].at)
			}
		}
		steady := s.pools[p.class].refined || p.from.at.Add(-s.reach(p)) >= start && p.to.at.Add(s.reach(p)) <= end
		if steady && p.from.missing == p.to.missing && p.from.clipped == p.to.clipped {
			members[p.class] = append(members[p.class], m)
		}
	}
	for c := range s.pools {
		s.fit(&s.pools[c], members[c])
	}
}

// A member is a group with usable readings. Its exposure is the excess that one
// watt of pooled power would give it.
type member struct {
	*cutGroup
	exposure float64
}

func (s *Integrator) fit(p *pool, members []member) {
	// Spans in one zone share its noise, so it counts by their number squared.
	var excess, exposure, level, misplaced, shared, scatter, edges, together float64
	for i, m := range members {
		if together++; i > 0 && m.from.at != members[i-1].from.at {
			together = 1
		}
		g := s.zone(m.cutGroup).scatter()
		excess, exposure, level = excess+m.excess, exposure+m.exposure, level+m.level
		// A step that is placed early or late leaves an excess too.
		misplaced += m.rise * s.trace.positionError(m.startError).Seconds()
		scatter, shared = scatter+g, shared+(2*together-1)*g
		edges += s.noise.edge * s.zone(m.cutGroup).edges()
	}
	// A pause can stop all cores but one, which is most of a board's range.
	prior, guess := 1.5*s.noise.Spread, s.noise.rough
	if p.refined {
		const unexplained = 1.0 / 8 // by the model
		prior, guess = unexplained*prior, s.noise.white+unexplained*unexplained*(guess-s.noise.white)
	}
	p.prior, p.wattsError, p.variation = prior, prior, guess-s.noise.white
	if len(members) == 0 {
		return
	}
	// The fit and the scatter about it depend on each other. The trace's own
	// roughness is the first guess, and counts as a few zones thereafter.
	const guessZones = 3
	rough, n := guess, float64(len(members))
	for range 3 {
		if exposure > 0 && prior > 0 {
			p.gain = exposure / (exposure*exposure + ((rough+edges/scatter)*shared+misplaced*misplaced)/(prior*prior))
			p.watts = p.gain * excess
			p.wattsError = prior * math.Sqrt(max(0, 1-p.gain*exposure))
		}
		var squares float64
		for _, m := range members {
			left := m.excess - p.watts*m.exposure
			squares += left * left
		}
		rough = max(s.noise.white, (n*(squares-edges)/scatter+guessZones*guess)/(n+guessZones))
	}
	p.variation = rough - s.noise.white
	if p.refined {
		return
	}
	// Without a model, some of the scatter is in step with the cycles, as with
	// the burst of allocation that sets one off. That part passes for the spans'
	// own power, and no number of cycles averages it away.
	const inStep = 0.25
	p.wattsError = math.Hypot(p.wattsError, inStep*p.gain*math.Sqrt(rough*scatter*n))
	// No program takes the board below idle.
	p.watts = max(p.watts, min(0, s.noise.IdleWatts-level/n))
}

// Between gives the energy from cut i to cut j, both of chain c.
func (s *Integrator) Between(c Chain, i, j int) Estimate {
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
	from, to := &s.pools[p.class], &s.pools[q.class]
	e.Joules = b.joules + b.lever*to.watts - a.joules - a.lever*from.watts
	e.pooled[q.class] += b.lever * to.wattsError
	e.pooled[p.class] -= a.lever * from.wattsError

	y, z := s.zone(p), s.zone(q)
	partA, stepA := y.weights(a.at)
	partB, stepB := z.weights(b.at)
	if p == q {
		part, step := partB-partA, stepB-stepA
		unseen := s.unseen(z, part, step, to.variation)
		if s.trace.response.margin() > 0 {
			// A smear makes zones much longer than their spans, yet the load may vary in the span alone.
			own, bound := length.Seconds()/max(z.span, 1e-9)-part, s.noise.Spread*length.Seconds()
			unseen = max(unseen, min(bound*bound, to.variation*z.scatter()*own*own))
		}
		e.variance = s.noise.white*(part*part*z.length()+2*step*step/z.reach) + unseen
		e.variance += s.noise.edge * z.edgesOf(0, part, step)
		// The spans within one zone are given one power, which they need not have.
		e.shape = to.prior * length.Seconds() * (1 - length.Seconds()/max(z.span, 1e-9))
		if to.wattsError > 0 {
			e.correlated[q.class] = s.noise.white * part * z.length() * to.gain / to.wattsError
		}
	} else {
		inner := max(0, q.from.at.Sub(p.to.at).Seconds())
		// Of each zone a part counts, and the inner levels count twice.
		edges := (1-partA)*(1-partA)*y.length() + 2*stepA + 2*stepA*stepA/y.reach +
			partB*partB*z.length() + 2*stepB + 2*stepB*stepB/z.reach
		unseen := s.unseen(y, partA, stepA, from.variation) + s.unseen(z, partB, stepB, to.variation)
		e.variance = s.noise.over(inner, s.noise.rough-s.noise.white) + s.noise.white*edges + unseen
		e.variance += s.noise.edge * (y.edgesOf(1, partA, stepA) + z.edgesOf(1, partB, stepB))
		if !to.refined {
			// Like edges of like cycles err alike, unless a model shows their shape.
			e.shape = math.Sqrt(unseen / 2)
		}
	}
	if w := s.noise.wander; w.variance > 0 {
		variance := w.over(length.Seconds())
		e.variance += variance
		e.wandered, e.wanderSeconds, e.at = math.Sqrt(variance), w.seconds, a.at.Add(length/2)
	}
	bridged := s.noise.Spread * (e.Missing + e.Clipped).Seconds()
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
func (s *Integrator) unseen(z zone, part, step, variation float64) float64 {
	bound := s.noise.Spread * min(part, 1-part) * z.length()
	return min(bound*bound, variation*(part*(1-part)*z.length()+2*step*step/z.reach))
}

// Spread is that of the [Noise] that Pool was given.
func (s *Integrator) Spread() float64 { return s.noise.Spread }
