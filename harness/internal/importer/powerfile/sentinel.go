package powerfile

import (
	"cmp"
	"math"
	"slices"

	"leadfoot/internal/stats"
)

// A numberKind says whether a number in a column is a reading.
type numberKind int

const (
	ordinary numberKind = iota
	// doubtful is kept, since it may be a real spike, and shown.
	doubtful
	// sentinel is what a meter writes when it has no reading.
	sentinel
)

// supplyWatts is about the most that a board's power supply gives.
const supplyWatts = 25

// A codeFilter tells sentinels from readings as they stream by. The size of a jump
// cannot do that, since a device that wakes draws a thousand times more. What
// counts is how a number is spelled, and the power that it would mean.
type codeFilter struct {
	// Readings so far lie from low to high, as the integers that are kept.
	low, high int64
	// The rest are magnitudes on that scale. A code counts as a reading up to
	// codeLimit. Any other number is doubtful above large, and is no reading above ceiling.
	typical, codeLimit, large, ceiling float64
	hasUnit                            bool
}

// isCode reports whether d is spelled as meters spell "no reading": -1, a row
// of nines, or the limit of a register or a float.
func isCode(d decimal) bool {
	for d.digits != 0 && d.digits%10 == 0 {
		d.digits, d.exponent = d.digits/10, d.exponent+1
	}
	switch n := max(d.digits, -d.digits); {
	case n == math.MaxInt16, n == -math.MinInt16, n == math.MaxUint16, n == math.MaxInt32, n == -math.MinInt32,
		n == math.MaxUint32:
		return true
	case n == 0 || d.exponent > 0:
		return n != 0 && d.exponent >= 30
	case n%10 == 9:
		x := d.float()
		return (x <= -99 || x >= 999) && slices.Contains(powersOfTen[:], n+1)
	}
	return d == decimal{digits: -1}
}

// newCodeFilter learns what is usual in c from the file's first rows, which come period nanoseconds apart.
func (f *file) newCodeFilter(c *column, period float64) codeFilter {
	if f.counter != nil {
		return codeFilter{low: -largest, high: largest} // A total passes through every number.
	}
	var kept []int64
	var sizes []float64
	for _, row := range f.table.rows {
		if d, ok := c.read(row); ok && !isCode(d) {
			if n, ok := d.scaled(c.shift); ok {
				kept, sizes = append(kept, n), append(sizes, math.Abs(float64(n)))
			}
		}
	}
	s := codeFilter{typical: stats.Quantile(sizes, 0.5), hasUnit: c.unit.of != "" || c.of == sensor}
	// watt is one watt on the column's scale, or one volt for the supply.
	watt := math.Pow10(c.shift - c.unit.exponent)
	if c.of == current || c.of == sensor {
		watt /= cmp.Or(f.opts.Volts, 5)
	}
	if c.of == energy {
		watt *= period / 1e9 / float64(c.unit.factor)
	}
	if c.of == sensor {
		watt /= math.Abs(f.opts.Curve.Gain)
	}
	// The multiples of what is typical allow for a header with the wrong unit.
	s.codeLimit = supplyWatts * watt
	s.large, s.ceiling = max(boardWatts*watt, 30*s.typical), max(possibleWatts.high*watt, 100*s.typical)
	if !s.hasUnit {
		s.ceiling = max(s.ceiling, 1e6*max(s.typical, watt))
	}
	if kept = slices.DeleteFunc(kept, func(n int64) bool { return math.Abs(float64(n)) > s.large }); len(kept) > 0 {
		s.low, s.high = slices.Min(kept), slices.Max(kept)
	}
	return s
}

// spans reports whether n lies among the readings so far.
func (s *codeFilter) spans(n int64) bool { return s.low <= n && n <= s.high }

// accepts reports whether a number is ordinary, and learns only from one that is.
func (s *codeFilter) accepts(d decimal, n int64) bool {
	trial := *s
	if trial.classify(d, n) != ordinary {
		return false
	}
	*s = trial
	return true
}

// classify takes a cell's number, and the integer that is kept of it.
func (s *codeFilter) classify(d decimal, n int64) numberKind {
	if s.spans(n) {
		return ordinary
	}
	x, low, high := float64(n), float64(s.low), float64(s.high)
	size := math.Abs(x)
	// A battery's gauge counts discharge as negative.
	backwards := x < 0 && high >= -low && x < 3*low
	switch code := isCode(d); {
	case size > s.ceiling, backwards && size > s.large && s.hasUnit:
		return sentinel
	case code && d.float() < 0 && d.float() > -2:
		// Only where readings keep well clear of zero is -1 no noise.
		if low > s.typical/4 {
			return sentinel
		}
	case code && backwards:
		return sentinel
	case code && size > 3*max(high, -low) && size > s.codeLimit:
		return sentinel
	case code && size > 2*max(high, -low):
		return doubtful
	}
	s.low, s.high = min(s.low, n), max(s.high, n)
	if size > s.large && size > 3*max(high, -low) {
		return doubtful
	}
	return ordinary
}
