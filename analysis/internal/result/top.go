package result

import (
	"cmp"
	"slices"
)

// A Rank places a cycle among others: the most joules first, then the most seconds, and then the earliest.
type Rank struct{ Joules, Seconds, StartS float64 }

func (a Rank) compare(b Rank) int {
	return cmp.Or(cmp.Compare(b.Joules, a.Joules), cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.StartS, b.StartS))
}

// A Top keeps those of many values that rank first. The zero value is empty.
type Top[T interface{ Rank() Rank }] struct {
	kept []T
	// A value must rank before last, unless that is nil.
	last *Rank
}

// Reserve makes room for what Add will keep of so many values.
func (t *Top[T]) Reserve(values int64, most int) {
	t.kept = slices.Grow(t.kept, int(min(values, int64(most+most/4+1))))
}

// Add takes a value, and keeps about as many as most, which must be the same each time.
func (t *Top[T]) Add(x T, most int) {
	if t.last != nil && x.Rank().compare(*t.last) > 0 {
		return
	}
	if t.kept = append(t.kept, x); len(t.kept) > most+most/4 {
		t.kept = t.First(most)
		t.last = new(t.kept[most-1].Rank())
	}
}

// First returns up to n values in order of rank. They are valid until the next Add.
func (t *Top[T]) First(n int) []T {
	slices.SortFunc(t.kept, func(a, b T) int { return a.Rank().compare(b.Rank()) })
	return t.kept[:min(n, len(t.kept))]
}
