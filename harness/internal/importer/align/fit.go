package align

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A fit rates placements of some spans on a trace.
type fit struct {
	spans []span
	trace *Trace
	reach float64
}

// contrasts returns each span's evidence for p: zero where the trace has none.
func (f fit) contrasts(p placement) []float64 {
	all := make([]float64, len(f.spans))
	for i, s := range f.spans {
		c := f.trace.contrast(p.at(s.start), p.at(s.end), f.reach)
		all[i] = p.sign * c
	}
	return all
}

func (f fit) score(p placement) (sum float64) {
	for _, s := range f.spans {
		c := f.trace.contrast(p.at(s.start), p.at(s.end), f.reach)
		sum += c
	}
	return p.sign * sum
}

// covered keeps the spans that p places inside the trace.
func (f fit) covered(p placement) fit {
	f.spans = slices.DeleteFunc(slices.Clone(f.spans), func(s span) bool {
		return !f.trace.covers(p.at(s.start)-f.reach, p.at(s.end)+f.reach)
	})
	return f
}

// every keeps each nth span, from the given one on.
func (f fit) every(n, first int) fit {
	var kept []span
	for i := first; i < len(f.spans); i += n {
		kept = append(kept, f.spans[i])
	}
	f.spans = kept
	return f
}

func (f fit) atMost(n int) fit { return f.every((len(f.spans)+n-1)/n, 0) }

func (f fit) ends() (first, last float64) { return f.spans[0].start, f.spans[len(f.spans)-1].end }

// climb finds the best placement near p on ever finer grids. With turn it varies
// the drift as well as the offset.
func (f fit) climb(p placement, rounds int, turn bool) placement {
	first, last := f.ends()
	pivot, lever := (first+last)/2, max((last-first)/2, f.reach)
	p.score = f.score(p)
	for step := f.reach / 4; rounds > 0; step, rounds = step/2, rounds-1 {
		centre := p
		for shift := -2.0; shift <= 2; shift++ {
			for tilt := -2.0; tilt <= 2; tilt++ {
				q := centre.moved(pivot, shift*step, tilt*step/lever)
				if tilt != 0 && (!turn || math.Abs(q.drift) > 2*maxDrift) {
					continue
				}
				if q.score = f.score(q); q.score > p.score {
					p = q
				}
			}
		}
	}
	return p
}

// scanDrifts tries every drift about the time pivot, at which p is known to hold.
func (f fit) scanDrifts(p placement, pivot float64) placement {
	first, last := f.ends()
	step := max(f.reach/4/max(last-pivot, pivot-first), maxDrift/4096)
	best := p
	best.score = f.score(p)
	for drift := -maxDrift; drift <= maxDrift; drift += step {
		q := p.moved(pivot, 0, drift-p.drift)
		if q.score = f.score(q); q.score > best.score {
			best = q
		}
	}
	return best
}

// sharpen narrows the reach for as long as the edges stand clear of the noise.
// A narrow reach is not misled by what power does inside a span or after it.
func (f fit) sharpen(p placement) (fit, placement) {
	// gctrace gives a cycle's start to a millisecond.
	narrowest := max(2*f.trace.period, 2*f.trace.bin, 1.5e-3)
	p = f.climb(p, 4, true)
	for f.reach > narrowest {
		narrower := f
		narrower.reach = max(f.reach/2, narrowest)
		q := narrower.climb(p, 4, true)
		if significance(narrower.contrasts(q)) < 2*minSignificance {
			break
		}
		f, p = narrower, q
	}
	return f, f.climb(p, fineRounds, true)
}

const fineRounds = 7

// standardErrors fits interleaved groups of the spans apart, and from their
// disagreement gives the standard errors of the drift and of the worse end.
func (f fit) standardErrors(p placement, turn bool) (seconds, drift float64) {
	groups := min(8, len(f.spans)/2)
	first, last := f.ends()
	var early, late, drifts []float64
	for g := range groups {
		q := f.every(groups, g).climb(p, fineRounds, turn)
		early, late, drifts = append(early, q.at(first)), append(late, q.at(last)), append(drifts, q.drift)
	}
	root := math.Sqrt(float64(groups))
	return max(stat.StdDev(early, nil), stat.StdDev(late, nil)) / root, stat.StdDev(drifts, nil) / root
}

// significance is the mean of xs in standard errors.
func significance(xs []float64) float64 {
	mean, deviation := stat.MeanStdDev(xs, nil)
	if mean <= 0 {
		return 0
	}
	return mean / stat.StdErr(deviation, float64(len(xs)))
}
