package rail

import (
	"math"
	"time"

	"leadfoot/internal/stats"
	"leadfoot/recording"
)

// A stretch is a time in which the load may have been steady, so that the readings show the sensor alone.
type stretch struct{ start, end recording.Time }

func (s stretch) length() time.Duration { return s.end.Sub(s.start) }

// stretches returns those in which the program did not run, and those between its cycles. They
// keep clear of what the sensor still shows of their ends.
func (t *Trace) stretches() (idle, between []stretch) {
	e, r := t.excerpt, t.response
	margin := t.margin(e.startError) + e.bin
	first, last := e.curve[0].at.Add(r.reach()-r.lag), e.end().Add(-r.reach()-r.lag)
	add := func(to []stretch, start, end recording.Time) []stretch {
		if s := (stretch{max(first, start.Add(margin)), min(last, end.Add(-margin))}); s.length() >= e.bin {
			return append(to, s)
		}
		return to
	}
	for _, i := range e.run.Idle {
		idle = add(idle, i.Start, i.End)
	}
	if len(e.run.Idle) == 0 {
		idle = add(idle, first, e.run.Start)
	}
	from := e.run.Start
	for i, start := range e.cycles.starts {
		between, from = add(between, from, start), e.cycles.ends[i]
	}
	return idle, add(between, from, e.run.End)
}

// mean returns the power of a stretch with the response undone, and whether all of its readings are good.
func (t *Trace) mean(s stretch) (watts float64, good bool) {
	e, r := t.excerpt, t.response
	// The excerpt was read before the lag was known.
	start, end := s.start.Add(r.lag), s.end.Add(r.lag)
	total := r.sharpened(e.joules)
	good = e.whole(e.cell(start.Add(-r.reach())), e.cell(end.Add(r.reach()))+1)
	return (total(end) - total(start)) / s.length().Seconds(), good
}

// smearedNoise returns the noise, in J²/s, that was smeared along with the load. Neighbouring
// samples share it, so it shows only between longer blocks, beyond what n explains.
func (t *Trace) smearedNoise(n Noise, stretches []stretch) float64 {
	r := t.response
	if r.margin() == 0 || len(stretches) == 0 {
		return 0
	}
	lengths := make([]time.Duration, len(stretches))
	for i, s := range stretches {
		lengths[i] = s.length()
	}
	length := min(4*r.margin()+t.excerpt.bin, stats.Quantile(lengths, 0.75)/2)
	var differences []float64
	for _, s := range stretches {
		for at := s.start; at.Add(2*length) <= s.end && len(differences) < keptDifferences; at = at.Add(length) {
			a, goodA := t.mean(stretch{at, at.Add(length)})
			b, goodB := t.mean(stretch{at.Add(length), at.Add(2 * length)})
			if goodA && goodB {
				differences = append(differences, math.Abs(a-b)*length.Seconds())
			}
		}
	}
	// summed is the variance of a sum over so many seconds of unit noise that is spread over a width.
	spread := math.Hypot(r.width.Seconds(), r.slope.Seconds()/2)
	summed := func(seconds float64) float64 {
		near := min(seconds, spread)
		return seconds - near + near*near/spread*(1-near/spread/3)
	}
	sd, seconds := steadyDeviation(differences), length.Seconds()
	return max(0, sd*sd-n.white*seconds-3*n.edge) / (2*summed(seconds) - summed(2*seconds)/2)
}

// A block is the mean of a part of a stretch, with the variance that fast noise gives it.
type block struct {
	at              recording.Time
	watts, variance float64
}

const (
	// mostBlocks bounds the time that the fit of wander takes.
	mostBlocks = 1500
	// shortestBlock is short beside wander.
	shortestBlock = 8 * time.Millisecond
)

func (t *Trace) blocks(n Noise, stretches []stretch) []block {
	var total time.Duration
	for _, s := range stretches {
		total += s.length()
	}
	longest := max(shortestBlock, 2*t.excerpt.bin, 4*t.response.margin(), total/mostBlocks)
	blocks := make([]block, 0, mostBlocks)
	for _, s := range stretches {
		parts := max(1, s.length()/longest)
		length := s.length() / parts
		seconds := length.Seconds()
		for i := range parts {
			at := s.start.Add(i * length)
			if watts, good := t.mean(stretch{at, at.Add(length)}); good && len(blocks) < mostBlocks {
				blocks = append(blocks, block{at.Add(length / 2), watts, (n.white + 2*n.edge/seconds) / seconds})
			}
		}
	}
	return blocks
}
