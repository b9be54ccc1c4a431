package rail

import (
	"cmp"
	"math"
	"slices"

	"leadfoot/recording"
)

// Pools holds the fits for spans that are too short to resolve. Add integrators to the zero value, and Fit it.
type Pools struct {
	classes [classes]pool
	noise   Noise
}

// A pool is the fit over all groups of one class.
type pool struct {
	members members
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

// members sums the groups of a class that have usable readings.
type members struct {
	n, excess, exposure, level, misplaced, scatter, edges float64
	// Spans in one zone share its noise, so in shared it counts by their number squared. together
	// counts those in the latest zone, which starts at zoneStart.
	shared, together float64
	zoneStart        recording.Time
	// points has the excess and the exposure of each, or fewer points with the same sums of squares.
	points []point
}

type point struct{ excess, exposure float64 }

const mostPoints = 1 << 15

// Settle ends the integrator's passes.
func (s *Integrator) Settle() {
	s.begin(adding)
	// The chains of two processes can overlap, so their groups were not added in order of time.
	s.byTime = make([]*cutGroup, len(s.groups))
	for i := range s.groups {
		s.byTime[i] = &s.groups[i]
	}
	slices.SortFunc(s.byTime, func(p, q *cutGroup) int { return cmp.Compare(s.cuts[p.first].at, s.cuts[q.first].at) })
	for _, p := range s.byTime {
		if p.class != 0 {
			s.spans[p.class].add(s.cuts[p.first].at, s.cuts[p.last].at)
		}
	}
	for _, p := range s.byTime {
		if !p.known || p.class == 0 {
			continue
		}
		// A neighbour of the same class may lie in the zone or in a level, so
		// the spans are viewed just as the readings were.
		spans := &s.spans[p.class]
		v := s.view(p, spans.seconds)
		p.exposure = v.excess
		for c := p.first; c <= p.last; c++ {
			s.cuts[c].lever = spans.seconds(s.cuts[c].at) - v.at(s.cuts[c].at)
		}
	}
}

// Add takes the zones of a settled integrator whose first cut it owns. It leaves out those within sight of the
// program's start or end, where power steps for another reason.
func (all *Pools) Add(s *Integrator, owns func(recording.Time) bool, start, end recording.Time) {
	for c, refined := range s.refined {
		all.classes[c].refined = all.classes[c].refined || refined
	}
	for _, p := range s.byTime {
		steady := s.refined[p.class] || p.from.at.Add(-s.reach(p)) >= start && p.to.at.Add(s.reach(p)) <= end
		whole := p.from.missing == p.to.missing && p.from.clipped == p.to.clipped
		if p.known && steady && whole && owns(s.cuts[p.first].at) {
			all.classes[p.class].members.add(s, p)
		}
	}
}

func (m *members) add(s *Integrator, p *cutGroup) {
	if m.together++; p.from.at != m.zoneStart {
		m.together, m.zoneStart = 1, p.from.at
	}
	z := s.zone(p)
	m.n, m.excess, m.exposure, m.level = m.n+1, m.excess+p.excess, m.exposure+p.exposure, m.level+p.level
	// A step that is placed early or late leaves an excess too.
	m.misplaced += p.rise * s.trace.positionError(p.startError).Seconds()
	m.scatter, m.shared, m.edges = m.scatter+z.scatter(), m.shared+(2*m.together-1)*z.scatter(), m.edges+z.edges()
	if m.points = append(m.points, point{p.excess, p.exposure}); len(m.points) == mostPoints {
		m.points = condensed(m.points)
	}
}

// condensed returns two points that leave the same sum of squares about any line through zero.
func condensed(points []point) []point {
	var xx, xy, yy float64
	for _, p := range points {
		xx, xy, yy = xx+p.exposure*p.exposure, xy+p.exposure*p.excess, yy+p.excess*p.excess
	}
	along := point{exposure: math.Sqrt(xx)}
	if xx > 0 {
		along.excess = xy / along.exposure
	}
	return append(points[:0], along, point{excess: math.Sqrt(max(0, yy-along.excess*along.excess))})
}

// Fit ends the adding.
func (all *Pools) Fit(n Noise) {
	all.noise = n
	for c := range all.classes {
		all.classes[c].fit(n)
	}
}

// Spread is that of the [Noise] that Fit was given.
func (all *Pools) Spread() float64 { return all.noise.Spread }

func (p *pool) fit(noise Noise) {
	m := p.members
	p.members = members{}
	// A pause can stop all cores but one, which is most of a board's range.
	prior, guess := 1.5*noise.Spread, noise.rough
	if p.refined {
		const unexplained = 1.0 / 8 // by the model
		prior, guess = unexplained*prior, noise.white+unexplained*unexplained*(guess-noise.white)
	}
	p.prior, p.wattsError, p.variation = prior, prior, guess-noise.white
	if m.n == 0 {
		return
	}
	// The fit and the scatter about it depend on each other. The trace's own
	// roughness is the first guess, and counts as a few zones thereafter.
	const guessZones = 3
	rough, edges := guess, noise.edge*m.edges
	for range 3 {
		if m.exposure > 0 && prior > 0 {
			variance := (rough+edges/m.scatter)*m.shared + m.misplaced*m.misplaced
			p.gain = m.exposure / (m.exposure*m.exposure + variance/(prior*prior))
			p.watts = p.gain * m.excess
			p.wattsError = prior * math.Sqrt(max(0, 1-p.gain*m.exposure))
		}
		var squares float64
		for _, point := range m.points {
			left := point.excess - p.watts*point.exposure
			squares += left * left
		}
		rough = max(noise.white, (m.n*(squares-edges)/m.scatter+guessZones*guess)/(m.n+guessZones))
	}
	p.variation = rough - noise.white
	if p.refined {
		return
	}
	// Without a model, some of the scatter is in step with the cycles, as with
	// the burst of allocation that sets one off. That part passes for the spans'
	// own power, and no number of cycles averages it away.
	const inStep = 0.25
	p.wattsError = math.Hypot(p.wattsError, inStep*p.gain*math.Sqrt(rough*m.scatter*m.n))
	// No program takes the board below idle.
	p.watts = max(p.watts, min(0, noise.IdleWatts-m.level/m.n))
}
