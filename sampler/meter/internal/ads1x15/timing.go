package ads1x15

import "math"

// A timing is a belief about the converter's own clock: when a conversion ended
// and how long each takes, in nanoseconds, with their covariance. It is a
// Kalman filter whose only measurements are "the edge came before this instant"
// and "after it".
type timing struct {
	edge, period              float64
	varEdge, cross, varPeriod float64
}

const (
	// wander is how far the oscillator is taken to stray at each conversion, as
	// a fraction of its period. It adds up to 0.15% in a second.
	wander = 5e-5
	// latchNoise is the doubt about the instant of a quick read, in periods.
	latchNoise = 0.02
)

// newTiming starts from an edge between from and until, and from the data sheet.
func newTiming(from, until, nominal float64) timing {
	width := until - from
	return timing{
		edge: from + width/2, period: nominal, varEdge: width * width / 12, varPeriod: square(0.065 * nominal),
	}
}

func square(x float64) float64 { return x * x }

// uncertainty is the standard error of the edge, in periods.
func (b *timing) uncertainty() float64 { return math.Sqrt(b.varEdge) / b.period }

// advance moves on by n conversions.
func (b *timing) advance(n float64) {
	q := square(wander * b.period)
	b.edge += n * b.period
	b.varEdge += 2*n*b.cross + n*n*b.varPeriod + q*n*n*n/3
	b.cross += n*b.varPeriod + q*n*n/2
	b.varPeriod += q * n
}

// observe learns on which side of a probe the edge fell: +1 for after it and -1
// for before. It reports false if the belief all but ruled that out.
func (b *timing) observe(probe reading, side float64) bool {
	spread := math.Sqrt(b.varEdge + square(latchNoise*b.period) + square(float64(probe.until-probe.from))/12)
	z := side * (b.edge - probe.middle()) / spread
	if z < -3 {
		return false
	}
	// The mean and variance of a normal distribution that is cut off at z.
	pull := math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) / (math.Erfc(-z/math.Sqrt2) / 2)
	shrink := pull * (pull + z) / square(spread)
	b.edge += side * pull * b.varEdge / spread
	b.period += side * pull * b.cross / spread
	b.varPeriod -= shrink * b.cross * b.cross
	b.cross -= shrink * b.varEdge * b.cross
	b.varEdge -= shrink * b.varEdge * b.varEdge
	return true
}
