package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A Difference says how two quantities of an arm differed from the baseline's in one round.
type Difference struct{ X, Y float64 }

// A Line is fitted through the baseline and the mean difference of each other arm.
type Line struct {
	Slope float64
	// Spread is the distance in X between the outermost arms.
	Spread float64
	// slopeVariance and slopeSkew describe the rounds' noise. misfitVariance is that of the arms
	// around the line, beyond what this noise explains.
	slopeVariance, slopeSkew, misfitVariance float64
	// squaresX is the sum of the squared distances in X from the arms to their mean.
	squaresX     float64
	rounds, arms int
}

// FitLine takes each arm's differences by round, with nil for a round that does not count.
// Each arm needs at least two rounds. The slope is NaN if no arm differs in X.
//
// Only the arms' means set the slope. Within an arm, X and Y can rise together for reasons
// that have nothing to do with each other. The noise is found by leaving out one round at a
// time, which allows for the shared baseline and for arms that differ in noise.
func FitLine(arms [][]*Difference) Line {
	sums, counts := make([]Difference, len(arms)), make([]float64, len(arms))
	counted := make([]bool, len(arms[0]))
	for a, rounds := range arms {
		for round, d := range rounds {
			if d != nil {
				sums[a], counts[a], counted[round] = Difference{sums[a].X + d.X, sums[a].Y + d.Y}, counts[a]+1, true
			}
		}
	}
	// without fits the line without one round, or with all for -1. The last point is the baseline.
	without := func(round int) (xs []float64, slope float64, residuals []float64) {
		xs, ys := make([]float64, len(arms)+1), make([]float64, len(arms)+1)
		for a, sum := range sums {
			xs[a], ys[a] = sum.X/counts[a], sum.Y/counts[a]
			if round >= 0 && arms[a][round] != nil {
				d := arms[a][round]
				xs[a], ys[a] = (sum.X-d.X)/(counts[a]-1), (sum.Y-d.Y)/(counts[a]-1)
			}
		}
		intercept, slope := stat.LinearRegression(xs, ys, nil, false)
		for a := range ys {
			ys[a] -= intercept + slope*xs[a]
		}
		return xs, slope, ys
	}
	xs, slope, residuals := without(-1)
	l := Line{Slope: slope, Spread: slices.Max(xs) - slices.Min(xs), arms: len(xs)}
	l.squaresX = stat.Variance(xs, nil) * float64(l.arms-1)
	var slopes []float64
	residualsOf := make([][]float64, l.arms)
	for round := range counted {
		if counted[round] {
			_, slope, residuals := without(round)
			slopes = append(slopes, slope)
			for a, r := range residuals {
				residualsOf[a] = append(residualsOf[a], r)
			}
		}
	}
	l.rounds, l.slopeVariance = len(slopes), jackknifeVariance(slopes)
	if l.slopeVariance > 0 {
		l.slopeSkew = math.Abs(stat.Moment(3, slopes, nil)) / math.Pow(stat.Moment(2, slopes, nil), 1.5)
	}
	if l.arms > 2 {
		unexplained := 0.0
		for a, r := range residuals {
			unexplained += r*r - jackknifeVariance(residualsOf[a])
		}
		l.misfitVariance = max(unexplained, 0) / float64(l.arms-2)
	}
	return l
}

// jackknifeVariance is that of an estimate, from its values with each round left out in turn.
func jackknifeVariance(values []float64) float64 {
	n := float64(len(values))
	return stat.Variance(values, nil) * (n - 1) * (n - 1) / n
}

// Rise returns how much Y rises over a distance in X, and half the width of its interval.
// The arms' scatter around the line counts three times: it tilts the line, and the true value
// at each end of the distance can be as far from the line as an arm is.
func (l Line) Rise(distance float64) (rise, half float64) {
	// The arm with most cycles weighs most, so the skew of its runs does not cancel against the
	// baseline's. The second term is the first of Edgeworth's series for Student's t.
	t := critical(l.rounds, 1)
	t += l.slopeSkew * (2*t*t + 1) / (6 * math.Sqrt(float64(l.rounds)))
	noise := t * math.Sqrt(l.slopeVariance) * distance
	misfit := critical(l.arms, 1) * math.Sqrt(l.misfitVariance*(distance*distance/l.squaresX+2))
	return l.Slope * distance, math.Hypot(noise, misfit)
}
