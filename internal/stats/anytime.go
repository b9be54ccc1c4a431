package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// AnyTimeChange is like [Ratios.Change], but its intervals hold after every round at once. So an experiment may
// look at them as often as it likes, and stop when it likes what it sees. They are about 1.7 times as wide. Before
// the fifth round, or a little later in a large family, the interval has no bounds, and ok is false.
//
// The interval holds the means that Wang and Ramdas's sequential t-test (arXiv 2310.03722) has not rejected.
func (s Ratios) AnyTimeChange(family int) (estimate, low, high float64, ok bool) {
	n, alpha := float64(len(s)), 2*(1-upperTail(family))
	q := math.Pow(alpha*alpha/(n+1), 1/n)
	if (n+1)*q <= 1 {
		return 0, 0, 0, false
	}
	mean, variance := stat.PopMeanVariance(s, nil)
	half := math.Sqrt(max(variance, 0) * (n + 1) * (1 - q) / ((n+1)*q - 1))
	return math.Expm1(mean), math.Expm1(mean - half), math.Expm1(min(mean+half, 700)), true
}
