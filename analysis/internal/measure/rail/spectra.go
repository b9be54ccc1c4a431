package rail

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"
)

const (
	// fittedBins is the most bins that are fitted. They lie within nearBins of a change of load.
	fittedBins, nearBins = 1 << 14, 256
	// leastBand is the fewest frequencies in a band.
	leastBand = 16
)

// spectra holds the load and the readings by frequency.
type spectra struct {
	load, readings []complex128
	bands          []band
	// steps lists the bins in which the load begins to change.
	steps []int
}

// A band holds neighbouring frequencies.
type band struct {
	from, to int
	// radians is their mean, for each bin.
	radians float64
	// ratio is that of the readings to the load, and weight is one over the variance of each of its parts.
	ratio  complex128
	weight float64
	// scatter is the variance of the readings about that ratio, at one frequency.
	scatter float64
}

// compare finds the ratio of the readings to the load in each band. Weighing a band by its own
// scatter keeps wander, and load that the recording does not show, from misleading the fit.
func compare(e *excerpt, load []float64) *spectra {
	// Changes from bin to bin are used, so that the stretches that are kept join without a step.
	s := &spectra{load: make([]complex128, 0, fittedBins), readings: make([]complex128, 0, fittedBins)}
	changes := func(i int) bool { return i > 0 && i < len(load) && math.Abs(load[i]-load[i-1]) > 1e-6 }
	until := 0
	for i := -nearBins; i < len(load) && len(s.load) < fittedBins; i++ {
		if changes(i + nearBins) {
			until = i + 2*nearBins
		}
		if i <= 0 || i >= until || !e.whole(i-1, i+1) {
			continue
		}
		if n := len(s.steps); changes(i) && (n == 0 || len(s.load) > s.steps[n-1]+1) {
			s.steps = append(s.steps, len(s.load))
		}
		s.load = append(s.load, complex(load[i]-load[i-1], 0))
		s.readings = append(s.readings, complex(e.watts(i)-e.watts(i-1), 0))
	}
	if len(s.steps) < leastParts {
		return s
	}
	bins := float64(len(s.load))
	padded := 1 << bits.Len(uint(len(s.load)-1))
	s.load, s.readings = fourier.CoefficientsRadix2(s.load[:padded]), fourier.CoefficientsRadix2(s.readings[:padded])
	for from, to := 1, 1+leastBand; to <= len(s.load)/2; from, to = to, to+max(leastBand, to/16) {
		var xx, yy, radians float64
		var xy complex128
		for k := from; k < to; k++ {
			x, y := s.load[k], s.readings[k]
			xx, yy, xy = xx+squared(x), yy+squared(y), xy+cmplx.Conj(x)*y
			radians += squared(x) * s.radians(k)
		}
		// The padding adds frequencies, but no knowledge. No fit is better than a part in a thousand.
		scatter := (yy - squared(xy)/xx + 1e-6*yy) / (bins/float64(len(s.load))*float64(to-from) - 2)
		if xx > 0 && scatter > 0 {
			s.bands = append(s.bands, band{from, to, radians / xx, xy / complex(xx, 0), 2 * xx / scatter, scatter})
		}
	}
	return s
}

func (s *spectra) radians(frequency int) float64 {
	return 2 * math.Pi * float64(frequency) / float64(len(s.load))
}

func squared(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// A shape is a response while it is being fitted, in bins. It has two filters.
type shape [4]float64

const (
	lag = iota
	width
	tail
	otherTail
)

// at is the ratio of the readings to the load at one frequency.
func (h shape) at(radians float64) complex128 {
	filters := complex(1, -radians*h[tail]) * complex(1, -radians*h[otherTail])
	size := 1 / squared(filters)
	if half := radians * h[width] / 2; half > 0 {
		size *= math.Sin(half) / half
	}
	return cmplx.Rect(size, radians*(h[tail]+h[otherTail]-h[lag])) * filters
}

// misfit is the chi-square of a shape, given the watts for each unit of load that suit it best.
func (s *spectra) misfit(h shape) (chiSquare, watts float64) {
	var rr, rh, hh float64
	for _, b := range s.bands {
		expected := h.at(b.radians)
		rr += b.weight * squared(b.ratio)
		rh += b.weight * real(b.ratio*cmplx.Conj(expected))
		hh += b.weight * squared(expected)
	}
	return rr - rh*rh/hh, rh / hh
}

// moves are the directions in which search looks. Some trade one part for another that looks alike.
var moves = []shape{
	{lag: 1}, {width: 2}, {tail: 1}, {lag: 1, tail: 1}, {width: -2, tail: 1},
	{otherTail: 1}, {tail: -1, otherTail: 1}, {width: -2, tail: -1, otherTail: 1, lag: -0.5},
}

// search tries simple shapes of each size, and then improves the best in ever smaller steps.
func (s *spectra) search(longest float64) (best shape, least float64) {
	least, _ = s.misfit(best)
	try := func(h shape) bool {
		for part := width; part < len(h); part++ {
			h[part] = max(0, h[part])
		}
		if h == best || max(-h[lag], slices.Max(h[:])) > longest {
			return false
		}
		misfit, _ := s.misfit(h)
		// A gain that is far below chance is not worth another step.
		better := misfit < least-0.05
		if better {
			best, least = h, misfit
		}
		return better
	}
	for n := 0.5; n <= longest; n *= 1.5 {
		try(shape{lag: n, tail: n})
		try(shape{lag: n / 2, width: n})
		try(shape{lag: n, tail: n / 2, otherTail: n / 2})
		// Aligning an import may have taken the lag away.
		try(shape{lag: n / 3, tail: n})
		try(shape{width: n})
	}
	size := max(1, best[width]/2, best[tail])
	for step := size / 4; step > size/200 && best != (shape{}); {
		moved := false
		for _, move := range moves {
			for _, by := range []float64{step, -step} {
				h := best
				for part := range h {
					h[part] += by * move[part]
				}
				moved = try(h) || moved
			}
		}
		if !moved {
			step /= 2
		}
	}
	return best, least
}

// The excerpt is scored in so many parts, each with a step of load or more.
const leastParts, mostParts = 8, 32

// score says by how many standard errors a shape fits the parts of the excerpt better than no
// smear does. Chi-square cannot say that: a chance step beside an edge counts at every frequency.
func (s *spectra) score(h shape) float64 {
	left := func(h shape) []complex128 {
		_, watts := s.misfit(h)
		z := make([]complex128, len(s.load))
		for _, b := range s.bands {
			for k := b.from; k < b.to; k++ {
				expected := complex(watts, 0) * h.at(s.radians(k)) * s.load[k]
				z[k] = (s.readings[k] - expected) * complex(1/math.Sqrt(b.scatter), 0)
			}
		}
		return fourier.SequenceRadix2(z)
	}
	without, with := left(shape{}), left(h)
	gains := make([]float64, min(mostParts, len(s.steps)))
	step := 0
	for i := range with {
		if step+1 < len(s.steps) && 2*i > s.steps[step]+s.steps[step+1] {
			step++
		}
		gains[step*len(gains)/len(s.steps)] += real(without[i])*real(without[i]) - real(with[i])*real(with[i])
	}
	mean, deviation := stat.MeanStdDev(gains, nil)
	return mean / stat.StdErr(deviation, float64(len(gains)))
}
