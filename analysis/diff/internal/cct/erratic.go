package cct

import (
	"cmp"
	"maps"
	"slices"
)

// couldBeBurst reports whether erratic code may differ by this much between two
// occasions.
func (t *tree) couldBeBurst(size float64) bool {
	return !t.noise.repeated() && size < burst*t.noise.total
}

// kindAt returns the kind of erratic code that a node is in, or "".
func (f *flat) kindAt(n *node) string {
	if f.erratic == nil {
		return ""
	}
	kind, ok := f.kinds[n]
	if !ok {
		kind = f.erratic(f.path(n))
		f.kinds[n] = kind
	}
	return kind
}

// erraticKind returns the kind with most of a candidate's delta if erratic code
// holds nearly all of it, and otherwise that of its heaviest context.
func (f *flat) erraticKind(c *candidate) string {
	shares, all := map[string]float64{}, 0.0
	for _, first := range c.contexts {
		for i := first; i < f.span(c, first); i++ {
			if delta := f.now[i].delta(); delta != 0 {
				if kind := f.kindAt(f.order[i]); kind != "" {
					shares[kind] += delta / c.amount.delta()
					all += delta / c.amount.delta()
				}
			}
		}
	}
	if all < nearlyAll {
		return f.kindAt(f.heaviest(c))
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(shares)),
		func(a, b string) int { return cmp.Compare(shares[a], shares[b]) })
}
