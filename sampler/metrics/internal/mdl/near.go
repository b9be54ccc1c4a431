package mdl

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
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
	maxEdits := min(3, 1+len(last)/4)
	var near []match
	for name := range names {
		have := strings.ToLower(name)
		similarLength := max(len(have)-len(want), len(want)-len(have)) <= maxEdits
		switch {
		case similarLength && levenshtein.ComputeDistance(want, have) <= maxEdits:
			near = append(near, match{name, levenshtein.ComputeDistance(want, have)})
		// A function named without its package, its path or its receiver.
		case strings.HasSuffix(have, "/"+want), strings.HasSuffix(have, "."+last):
			near = append(near, match{name, maxEdits + len(have)})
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
