// Package align finds a program's collections, or any other known stretches of
// load, in the trace of a meter that has a clock of its own.
package align

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"gonum.org/v1/gonum/stat"
)

// A Span is a stretch in which power differs from that around it. Its times
// count from the program's start.
type Span struct{ Start, End time.Duration }

type span struct{ start, end float64 }

// A Match says that the program's time t is Offset + t*(1+Drift) in the trace.
type Match struct {
	Offset time.Duration
	Drift  float64
	// Error is the standard error of a span's place, at the end of the run where
	// it is larger.
	Error time.Duration
	// DriftError is the standard error of Drift. Both are zero when the spans
	// are too close together to tell a drift.
	DriftError float64
	// Spans counts those that lie in the trace.
	Spans int
	// Falls is set when power is lower in the spans than around them.
	Falls bool
}

// The reasons for which [Find] refuses.
var (
	ErrWeak      = errors.New("the match is too weak")
	ErrAmbiguous = errors.New("the match is ambiguous")
)

const (
	minSpans = 8
	// maxSpans are plenty for a fit, and bound its time.
	maxSpans = 8192
	// minSignificance is in standard errors, taken across spans.
	minSignificance = 4
	rivalsTried     = 8
)

// Find places spans, which are in order and do not overlap, in the trace. It
// refuses unless one placement is clearly better than every other.
func Find(spans []Span, t *Trace) (Match, error) {
	if len(spans) < minSpans {
		return Match{}, fmt.Errorf("%w: it takes at least %d events, and there are %d", ErrWeak, minSpans, len(spans))
	}
	all := fit{trace: t}
	for _, s := range spans {
		all.spans = append(all.spans, span{s.Start.Seconds(), max(s.Start, s.End).Seconds()})
	}
	slices.SortFunc(all.spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	all.reach = max(typicalLength(all.spans), 2*t.period, 2*t.bin, 2e-3)

	part := all
	part.spans = searchable(all.spans, t, all.reach)
	best, err := choose(part, search(part.spans, t, part.reach))
	if err != nil {
		return Match{}, err
	}
	if len(part.spans) < len(all.spans) {
		first, last := part.covered(best).ends()
		best = all.atMost(maxSpans).scanDrifts(best, (first+last)/2)
	}
	all = all.covered(best)
	if len(all.spans) < minSpans || !holdsThroughout(all.contrasts(best)) {
		return Match{}, fmt.Errorf("%w: it holds for only a part of the run, "+
			"as when a clock jumps or drifts by more than %.0f ppm", ErrWeak, maxDrift*1e6)
	}
	m := measure(all.atMost(maxSpans), best)
	m.Spans = len(all.spans)
	return m, nil
}

// typicalLength is the median length of the spans, or of the rests between them
// if those are the shorter feature.
func typicalLength(spans []span) float64 {
	var lengths, rests []float64
	for i, s := range spans[1:] {
		lengths, rests = append(lengths, s.end-s.start), append(rests, s.start-spans[i].end)
	}
	slices.Sort(lengths)
	slices.Sort(rests)
	return min(stat.Quantile(0.5, stat.Empirical, lengths, nil), stat.Quantile(0.5, stat.Empirical, rests, nil))
}

// choose returns the best of the peaks if it beats those at other places. Among
// a million offsets some always look good, so a peak's height proves little:
// what counts is its lead over the next, span by span.
func choose(f fit, peaks []placement) (placement, error) {
	var distinct []placement
	for _, p := range peaks {
		inside := f.covered(p)
		samePlace := func(q placement) bool { return inside.same(p, q) }
		if len(inside.spans) == 0 || slices.ContainsFunc(distinct, samePlace) {
			continue
		}
		p = inside.atMost(maxSpans).climb(p, 4, true)
		if p.score = f.score(p); !slices.ContainsFunc(distinct, func(q placement) bool { return inside.same(p, q) }) {
			distinct = append(distinct, p)
		}
		if len(distinct) > rivalsTried {
			break
		}
	}
	slices.SortStableFunc(distinct, byScore)
	if len(distinct) < 2 || len(f.covered(distinct[0]).spans) < minSpans {
		return placement{}, fmt.Errorf("%w: the power file is flat, or too short or too slow to show %d events",
			ErrWeak, minSpans)
	}
	best := distinct[0]
	own := significance(f.covered(best).contrasts(best))
	for _, rival := range distinct[1:] {
		lead := f.contrasts(best)
		floats.Sub(lead, f.contrasts(rival))
		share := rival.score / best.score
		// A few spans cannot give a significant lead, but can all fit well. Even
		// a perfect match has a deep trough on each side.
		tolerated := 0.7
		first, _ := f.covered(best).ends()
		if rival.sign != best.sign && math.Abs(rival.at(first)-best.at(first)) < 2*f.reach {
			tolerated = 0.9
		}
		if share < 0.9 && significance(lead) >= minSignificance || share < tolerated && own >= 2*minSignificance {
			continue
		}
		reason := ErrAmbiguous
		if own < 2*minSignificance {
			reason = ErrWeak
		}
		return placement{}, fmt.Errorf("%w: an offset of %.3f s fits %.0f%% as well as the best, %.3f s",
			reason, rival.offset, 100*share, best.offset)
	}
	return best, nil
}

// same reports whether p and q put some part of the run in the same place.
func (f fit) same(p, q placement) bool {
	first, last := f.ends()
	early, late := p.at(first)-q.at(first), p.at(last)-q.at(last)
	return p.sign == q.sign && (early*late <= 0 || min(math.Abs(early), math.Abs(late)) < f.reach)
}

// holdsThroughout requires evidence from each third of the run.
func holdsThroughout(contrasts []float64) bool {
	n := len(contrasts)
	for third := range 3 {
		part := contrasts[third*n/3 : (third+1)*n/3]
		if floats.Sum(part) <= 0 || significance(part) < min(3, significance(contrasts)/4) {
			return false
		}
	}
	return true
}

func measure(f fit, p placement) Match {
	f, p = f.sharpen(p)
	seconds, driftError := f.standardErrors(p, true)
	// A drift that the run is too short to show would only add noise.
	if first, last := f.ends(); maxDrift*(last-first)/2 < max(2*seconds, f.trace.period/2, 0.5e-3) {
		p = f.climb(p.moved((first+last)/2, 0, -p.drift), fineRounds, false)
		p.drift, driftError = 0, 0
		seconds, _ = f.standardErrors(p, false)
		seconds = math.Hypot(seconds, maxDrift/3*(last-first)/2)
	}
	// Where in its interval a meter takes a sample is not known, and is the same
	// for all spans, so their standardErrors does not show it.
	seconds = math.Hypot(seconds, max(f.trace.period, f.trace.bin)/math.Sqrt(12))
	return Match{
		Offset: time.Duration(p.offset * 1e9), Drift: p.drift, Falls: p.sign < 0,
		Error: time.Duration(seconds * 1e9), DriftError: driftError,
	}
}
