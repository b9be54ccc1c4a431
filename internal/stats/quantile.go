// Package stats holds the statistics that several packages share. Use [Ratios] to compare
// two quantities that were measured in rounds, and [Quantile] or [Median] to sum up a list.
package stats

import (
	"cmp"
	"slices"
)

// Quantile sorts values, and returns the one that has the given share of them before it.
// It returns zero for no values.
func Quantile[T cmp.Ordered](values []T, share float64) (value T) {
	if len(values) == 0 {
		return value
	}
	slices.Sort(values)
	return values[min(int(share*float64(len(values))), len(values)-1)]
}

// Median is the [Quantile] at one half, except that it takes the mean of two middle values.
// It needs at least one value.
func Median(values []float64) float64 {
	upper := Quantile(values, 0.5)
	return (values[(len(values)-1)/2] + upper) / 2
}
