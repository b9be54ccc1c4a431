package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Confidence is the chance that all the intervals of a family hold at once.
	Confidence = 0.95
	// Power is the chance of finding an effect that is called detectable.
	Power = 0.8
)

// Ratios holds the logarithm of each round's ratio between two quantities that were
// measured side by side. Whatever scales a whole round, such as the room's temperature,
// cancels. For two arms that are alike the logarithm is symmetric however skewed the
// runs are, which is what Student's t needs.
//
// Its methods need at least two rounds. They take the number of comparisons in the
// family, and give changes as fractions: -0.03 is 3% less.
type Ratios []float64

// Add appends a round, unless either value is not a positive number.
func (s *Ratios) Add(base, other float64) {
	if ratio := math.Log(other / base); base > 0 && !math.IsNaN(ratio) && !math.IsInf(ratio, 0) {
		*s = append(*s, ratio)
	}
}

// Change returns the geometric mean change and its interval.
func (s Ratios) Change(family int) (estimate, low, high float64) {
	mean, sd := stat.MeanStdDev(s, nil)
	half := critical(len(s), family) * sd / math.Sqrt(float64(len(s)))
	return math.Expm1(mean), math.Expm1(mean - half), math.Expm1(min(mean+half, 700))
}

// Detectable returns the smallest saving that the given number of rounds would
// find with chance [Power], were they as noisy as these.
func (s Ratios) Detectable(rounds, family int) float64 {
	shift := critical(rounds, family) + student(rounds).Quantile(Power)
	return -math.Expm1(-shift * stat.StdDev(s, nil) / math.Sqrt(float64(rounds)))
}

// Rounds returns how many rounds make the given saving detectable.
func (s Ratios) Rounds(saving float64, family int) int {
	const most = 1_000_000
	// The normal distribution gives a few rounds too few.
	shift := distuv.UnitNormal.Quantile(upperTail(family)) + distuv.UnitNormal.Quantile(Power)
	rounds := 2
	if guess := math.Pow(shift*stat.StdDev(s, nil)/math.Log1p(-saving), 2); guess > 2 {
		rounds = int(min(guess, most))
	}
	for rounds < most && s.Detectable(rounds, family) > saving {
		rounds++
	}
	return rounds
}

// upperTail applies Šidák's correction, which holds although the comparisons
// share a baseline, and unlike Dunnett's lets arms differ in noise.
func upperTail(family int) float64 { return (1 + math.Pow(Confidence, 1/float64(family))) / 2 }

func critical(rounds, family int) float64 { return student(rounds).Quantile(upperTail(family)) }

func student(rounds int) distuv.StudentsT {
	return distuv.StudentsT{Sigma: 1, Nu: float64(rounds - 1)}
}
