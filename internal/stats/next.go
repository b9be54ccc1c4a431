package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// NextValue returns bounds for one more value from the same source, of which each holds with chance [Confidence].
// They are wider than an interval of the mean, and do not shrink to nothing. Values that are all above zero, such as
// times and sizes, are taken to vary by factors. It needs at least two values.
func NextValue(values []float64) (low, high float64) {
	least := slices.Min(values)
	if least == slices.Max(values) {
		return least, least
	}
	back := func(x float64) float64 { return x }
	if values = slices.Clone(values); least > 0 {
		back = func(x float64) float64 { return math.Exp(min(x, 700)) }
		for i, x := range values {
			values[i] = math.Log(x)
		}
	}
	mean, sd := stat.MeanStdDev(values, nil)
	half := student(len(values)).Quantile(Confidence) * sd * math.Sqrt(1+1/float64(len(values)))
	return back(mean - half), back(mean + half)
}
