package stats

import "math"

// Jackknife returns half the width of an estimate's interval, from the values that it has when each
// round is left out in turn. The estimate is one of a family whose intervals hold at once.
func Jackknife(withoutRound []float64, family int) (half float64) {
	return critical(len(withoutRound), family) * math.Sqrt(jackknifeVariance(withoutRound))
}
