package clockfit

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// A curve is a sum of powers of the clock in GHz, each with its coefficient.
type curve struct{ exponents, coefficients []float64 }

var (
	// timeForm is a + b/f: time that waits on memory, and time that the clock sets.
	timeForm = []float64{0, -1}
	// powerForm is that of a board's profile. Its cube stands for a voltage that rises with the clock.
	powerForm = []float64{0, 1, 3}
)

func gigahertz(kHz int) float64 { return float64(kHz) / 1e6 }

func (c curve) at(kHz int) (y float64) {
	for i, exponent := range c.exponents {
		y += c.coefficients[i] * math.Pow(gigahertz(kHz), exponent)
	}
	return y
}

// fitCurve returns the curve of a form with the least squares of relative error, since the noise of a run grows
// with its length. No coefficient is below zero, which no board's could be: it tries each choice of terms.
func fitCurve(form []float64, kHz []int, y []float64) curve {
	best, least := curve{form, make([]float64, len(form))}, math.Inf(1)
	for choice := 1; choice < 1<<len(form); choice++ {
		var terms []int
		for term := range form {
			if choice>>term&1 == 1 {
				terms = append(terms, term)
			}
		}
		if len(terms) > len(kHz) {
			continue
		}
		// A value near zero must not outweigh all others.
		smallest := max(mat.Max(mat.NewVecDense(len(y), y))/100, math.SmallestNonzeroFloat32)
		a, b := mat.NewDense(len(y), len(terms), nil), mat.NewVecDense(len(y), nil)
		for i := range y {
			size := max(y[i], smallest)
			b.SetVec(i, y[i]/size)
			for column, term := range terms {
				a.Set(i, column, math.Pow(gigahertz(kHz[i]), form[term])/size)
			}
		}
		var x, errors mat.VecDense
		if x.SolveVec(a, b) != nil || mat.Min(&x) < 0 {
			continue
		}
		errors.MulVec(a, &x)
		errors.SubVec(&errors, b)
		if size := errors.Norm(2); size < least {
			least = size
			clear(best.coefficients)
			for column, term := range terms {
				best.coefficients[term] = x.AtVec(column)
			}
		}
	}
	return best
}

// between returns the value at a clock on the straight line that joins its two neighbours among kHz. The line
// is straight in the given power of the clock.
func between(kHz []int, y []float64, at int, exponent float64) float64 {
	i := 1
	for i < len(kHz)-1 && kHz[i] < at {
		i++
	}
	x := func(kHz int) float64 { return math.Pow(gigahertz(kHz), exponent) }
	return y[i-1] + (y[i]-y[i-1])*(x(at)-x(kHz[i-1]))/(x(kHz[i])-x(kHz[i-1]))
}
