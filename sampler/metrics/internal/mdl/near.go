package mdl

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Suggest returns "; did you mean …?" with up to three of the names that are
// near the one that was not found, or "" if none is.
func Suggest(missing string, names iter.Seq[string]) string {
	type match struct {
		name     string
		distance int
	}
	want := strings.ToLower(missing)
	last := want[strings.LastIndexAny(want, "./")+1:]
	reach := min(3, 1+len(last)/4)
	var near []match
	for name := range names {
		have := strings.ToLower(name)
		switch {
		case max(len(have)-len(want), len(want)-len(have)) <= reach && editDistance(want, have) <= reach:
			near = append(near, match{name, editDistance(want, have)})
		// A function named without its package, its path or its receiver.
		case strings.HasSuffix(have, "/"+want), strings.HasSuffix(have, "."+last):
			near = append(near, match{name, reach + len(have)})
		}
	}
	slices.SortFunc(near, func(a, b match) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	near = slices.Compact(near)
	var best []string
	for _, m := range near[:min(3, len(near))] {
		best = append(best, m.name)
	}
	if best == nil {
		return ""
	}
	return "; did you mean " + strings.Join(best, " or ") + "?"
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
