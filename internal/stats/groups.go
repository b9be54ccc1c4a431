package stats

import (
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// GroupsDiffer reports whether groups of ratios have means further apart than their noise explains, as one of a
// family of such tests. It is a one-way analysis of variance.
func GroupsDiffer(groups []Ratios, family int) bool {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g Ratios) bool { return len(g) == 0 })
	all := slices.Concat(groups...)
	if len(groups) < 2 || len(all) <= len(groups) {
		return false
	}
	var between, within float64
	overall := stat.Mean(all, nil)
	for _, g := range groups {
		mean := stat.Mean(g, nil)
		between += float64(len(g)) * (mean - overall) * (mean - overall)
		for _, x := range g {
			within += (x - mean) * (x - mean)
		}
	}
	f := distuv.F{D1: float64(len(groups) - 1), D2: float64(len(all) - len(groups))}
	return between/f.D1 > f.Quantile(2*upperTail(family)-1)*within/f.D2
}
