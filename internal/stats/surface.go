package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Point is a setting at which a quantity can be measured.
type Point struct {
	// Place has a coordinate on each axis. The baseline is at zero, and settings that are 2 apart on an axis may
	// differ as they like.
	Place []float64
	// Expected is the quantity's known shape: its difference from the baseline. Doubt is how far that may be off,
	// with its sign. One unknown factor on Doubt serves for all points.
	Expected, Doubt float64
}

// A Sample is one measurement of a quantity, which is usually a logarithm.
type Sample struct {
	Point
	Value float64
}

// A Surface estimates a quantity at every setting from noisy samples at a few. It is a Gaussian process: the
// expected shape, plus a smooth effect of each axis and a smaller one of each pair of axes, plus a slow drift of the
// machine. So the samples can overrule the expected shape.
type Surface struct {
	samples []Sample
	// sizes has the typical effect of each axis, and then the noise.
	sizes []float64
	// near caches, for each axis and coordinate, the likeness to each sample.
	near    []map[float64][]float64
	level   float64
	weights []float64
	inverse *mat.Dense
}

// FitSurface takes at least one sample, in the order in which they were made. The effect of an axis and the noise
// are guesses, from which it moves as far as the samples demand.
func FitSurface(samples []Sample, effect, noise float64) *Surface {
	axes := len(samples[0].Place)
	guesses := append(slices.Repeat([]float64{effect}, axes), noise)
	s := &Surface{samples: samples, sizes: slices.Clone(guesses), level: samples[0].Value - samples[0].Expected}
	for range axes {
		s.near = append(s.near, map[float64][]float64{})
	}
	rest := mat.NewVecDense(len(samples), nil)
	for i, sample := range samples {
		rest.SetVec(i, sample.Value-sample.Expected-s.level)
	}
	var factor mat.Cholesky
	var weights mat.VecDense
	// surprise is twice the negative logarithm of the chance of the samples and the sizes together.
	surprise := func() (sum float64) {
		if !factor.Factorize(s.covariances()) || factor.SolveVecTo(&weights, rest) != nil {
			return math.Inf(1)
		}
		for i, size := range s.sizes {
			sum += math.Pow(math.Log(size/guesses[i]), 2)
		}
		return sum + factor.LogDet() + mat.Dot(rest, &weights)
	}
	least := surprise()
	for _, step := range []float64{2.5, 1 / 2.5, 1.5, 1 / 1.5} {
		for i := range slices.Backward(s.sizes) {
			for {
				s.sizes[i] *= step
				now := surprise()
				if !(now < least) || s.sizes[i] < guesses[i]/20 {
					s.sizes[i] /= step
					break
				}
				least = now
			}
		}
	}
	surprise()
	var inverse mat.SymDense
	_ = factor.InverseTo(&inverse) // The noise on the diagonal keeps it regular.
	s.weights, s.inverse = weights.RawVector().Data, mat.DenseCopyOf(&inverse)
	return s
}

// Noise is the standard deviation of a sample.
func (s *Surface) Noise() float64 { return s.sizes[len(s.sizes)-1] }

// likeness is the covariance of an axis's effects at two coordinates. The effect at zero is zero.
func likeness(a, b float64) float64 {
	bell := func(d float64) float64 { return math.Exp(-d * d / 2) }
	return bell(a-b) - bell(a) - bell(b) + 1
}

// A covariance adds up the effects of the axes, and of their pairs.
type covariance struct{ single, sum, pairs float64 }

func (c *covariance) add(size, likeness float64) {
	c.single, c.pairs, c.sum = c.single+size*size*likeness, c.pairs+c.sum*size*likeness, c.sum+size*likeness
}

func (c covariance) total() float64 { return c.single + c.pairs/8 }

func (s *Surface) between(p, q Point) float64 {
	var c covariance
	for axis, x := range p.Place {
		c.add(s.sizes[axis], likeness(x, q.Place[axis]))
	}
	return c.total() + p.Doubt*q.Doubt
}

// withSamples is [Surface.between] for each sample.
func (s *Surface) withSamples(p Point) []float64 {
	sums, totals := make([]covariance, len(s.samples)), make([]float64, len(s.samples))
	for axis, x := range p.Place {
		if x == 0 {
			continue
		}
		near := s.near[axis][x]
		if near == nil {
			for _, sample := range s.samples {
				near = append(near, likeness(x, sample.Place[axis]))
			}
			s.near[axis][x] = near
		}
		for i := range sums {
			sums[i].add(s.sizes[axis], near[i])
		}
	}
	for i := range sums {
		totals[i] = sums[i].total() + p.Doubt*s.samples[i].Doubt
	}
	return totals
}

// levelVariance leaves the baseline's value to the samples.
const levelVariance = 1

func (s *Surface) covariances() *mat.SymDense {
	const driftShare, driftSamples = 0.5, 8 // of the noise's variance, and how long it lasts
	n, noise := len(s.samples), s.Noise()*s.Noise()
	drift := make([]float64, n)
	for apart := range drift {
		drift[apart] = driftShare * noise * math.Exp(-float64(apart)/driftSamples)
	}
	drift[0] += noise
	m := mat.NewSymDense(n, nil)
	for i, sample := range s.samples {
		for j, c := range s.withSamples(sample.Point)[:i+1] {
			m.SetSym(j, i, c+levelVariance+drift[i-j])
		}
	}
	return m
}

// At estimates the quantity at a point, and gives the estimate's standard deviation.
func (s *Surface) At(p Point) (value, sd float64) {
	with := s.withSamples(p)
	floats.AddConst(levelVariance, with)
	return s.estimate(s.level+p.Expected, s.between(p, p)+levelVariance, with)
}

// From returns a function like [Surface.At] for the difference from a point. That is known better than either value.
func (s *Surface) From(origin Point) func(Point) (difference, sd float64) {
	withOrigin, own := s.withSamples(origin), s.between(origin, origin)
	return func(p Point) (float64, float64) {
		with := s.withSamples(p)
		floats.Sub(with, withOrigin)
		return s.estimate(p.Expected-origin.Expected, s.between(p, p)-2*s.between(p, origin)+own, with)
	}
}

func (s *Surface) estimate(expected, variance float64, withSamples []float64) (value, sd float64) {
	for i, c := range withSamples {
		variance -= c * floats.Dot(s.inverse.RawRowView(i), withSamples)
	}
	return expected + floats.Dot(withSamples, s.weights), math.Sqrt(max(variance, 1e-12))
}
