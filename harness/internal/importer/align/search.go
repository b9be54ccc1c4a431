package align

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
)

const (
	// maxDrift is three times what a poor crystal is off by.
	maxDrift = 300e-6
	// maxDriftSteps, on each side of zero, and maxLags bound the search's time.
	maxDriftSteps = 8
	maxLags       = 1 << 20
	// peaksKept is how many places are remembered for each drift.
	peaksKept = 12
)

// A placement maps the program's time to the meter's, both in seconds.
type placement struct {
	offset, drift float64
	// sign is 1 if power rises in a span, and -1 if it falls.
	sign  float64
	score float64
}

func (p placement) at(t float64) float64 { return p.offset + t*(1+p.drift) }

// moved shifts p at the time pivot, and turns it about that time.
func (p placement) moved(pivot, shift, drift float64) placement {
	p.offset += shift - drift*pivot
	p.drift += drift
	return p
}

// searchable returns the longest run of spans across which the drifts that are
// tried leave no span more than a quarter of reach from its place.
func searchable(spans []span, t *Trace, reach float64) []span {
	limit := maxDriftSteps * reach / maxDrift
	if t.length <= limit {
		return spans
	}
	var best []span
	for first, last := 0, 0; last < len(spans); last++ {
		for first < last && spans[last].end-spans[first].start > limit {
			first++
		}
		if last+1-first > len(best) {
			best = spans[first : last+1]
		}
	}
	return best
}

// search correlates the spans with the trace at every offset and a range of
// drifts, and returns the peaks, the highest first.
func search(spans []span, t *Trace, reach float64) []placement {
	origin := spans[0].start
	extent := spans[len(spans)-1].end - origin
	step := max(reach/4, (t.length+extent*(1+maxDrift))/(maxLags-8))
	powerSteps := int(t.length/step) + 1
	size := 1 << bits.Len(uint(powerSteps+int(extent*(1+maxDrift)/step)+2))

	series := make([]float64, size)
	for i := range powerSteps {
		series[i] = t.contrast(float64(i)*step, float64(i+1)*step, reach)
	}
	fft := fourier.NewFFT(size)
	power := fft.Coefficients(nil, series)
	product := make([]complex128, len(power))

	var peaks []placement
	driftSteps := min(maxDriftSteps, int(math.Round(maxDrift*min(extent, t.length)/reach)))
	for d := -driftSteps; d <= driftSteps; d++ {
		drift := maxDrift * float64(d) / float64(max(1, driftSteps))
		clear(series)
		for _, s := range spans {
			addSpan(series, (s.start-origin)*(1+drift)/step, (s.end-origin)*(1+drift)/step)
		}
		for i, c := range fft.Coefficients(product, series) {
			product[i] = power[i] * cmplx.Conj(c)
		}
		for _, lag := range highest(fft.Sequence(series, product)) {
			p := placement{drift: drift, sign: math.Copysign(1, series[lag]), score: math.Abs(series[lag])}
			if lag >= powerSteps {
				lag -= size // The program started before the meter.
			}
			p.offset = float64(lag)*step - origin*(1+drift)
			peaks = append(peaks, p)
		}
	}
	slices.SortStableFunc(peaks, byScore)
	return peaks
}

func byScore(a, b placement) int { return cmp.Compare(b.score, a.score) }

// addSpan adds to each element the share of it that lies between from and to.
func addSpan(series []float64, from, to float64) {
	for i := int(from); float64(i) < to && i < len(series); i++ {
		series[i] += min(to, float64(i+1)) - max(from, float64(i))
	}
}

// highest returns the places of the largest peaks and troughs.
func highest(series []float64) []int {
	var places []int
	height := func(i int) float64 { return math.Abs(series[(i+len(series))%len(series)]) }
	for i := range series {
		tooLow := len(places) == peaksKept && math.Abs(series[i]) <= height(places[peaksKept-1])
		if tooLow || height(i) <= height(i-1) || height(i) < height(i+1) {
			continue
		}
		rank, _ := slices.BinarySearchFunc(places, i, func(a, b int) int { return cmp.Compare(height(b), height(a)) })
		places = slices.Insert(places, rank, i)
		places = places[:min(len(places), peaksKept)]
	}
	return places
}
