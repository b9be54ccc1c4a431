package cct

import (
	"cmp"
	"math"
	"slices"
)

const (
	// mostChanges ends the list for two trees that have little in common.
	mostChanges = 200
	// enoughChanges ends it once the target is reached.
	enoughChanges = 20
)

// explain makes the change that explains the most, again and again. Finding the
// very shortest list is a set cover problem, and this is its usual approximation.
func explain(r *Result, f *flat, target float64) {
	r.WeightOverlap = f.commonOverlap()
	edits, candidates := f.rankedEdits(), f.candidates()
	r.Reached = r.Overlap >= target
	for done := false; !done || len(r.Changes) < enoughChanges; {
		var change Change
		best := f.best(candidates)
		switch {
		case best == nil && len(edits) == 0:
			return
		case len(r.Changes) == mostChanges:
			r.Cut = true
			return
		case best == nil || len(edits) > 0 && edits[0].score >= best.score:
			change, edits = f.makeEdit(edits[0], len(r.Changes)), edits[1:]
		default:
			change = f.makeWeight(best, len(r.Changes))
			candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c == best })
		}
		shares, weights := f.overlap()
		change.Overlap = shares
		r.Changes = append(r.Changes, change)
		if !done {
			r.Needed, r.Reached, done = len(r.Changes), shares >= target, min(shares, weights) >= target
		}
	}
}

// rankedEdits returns the edits above noise. One that lies below another
// matches nothing until that is made, so it comes after it.
func (f *flat) rankedEdits() (edits []*edit) {
	for _, e := range f.edits {
		e.score = e.moved + e.own.sum()
		for up := e.first.parent; up != nil; up = up.parent {
			if up.edit != nil && up.edit.score > 0 {
				e.score = min(e.score, up.edit.score)
			}
		}
		if f.noise.visible(e.score) && (!f.couldBeBurst(e.score) || f.kindAt(e.first) == "") {
			edits = append(edits, e)
		}
	}
	slices.SortStableFunc(edits, func(x, y *edit) int { return cmp.Compare(y.score, x.score) })
	return edits
}

// best returns the candidate with the highest score, or nil if all are noise.
func (f *flat) best(candidates []*candidate) (best *candidate) {
	var open []*candidate
	for _, c := range candidates {
		if f.measure(c); f.noise.differs(c.amount) && math.Abs(c.amount.delta()) >= f.noise.leastFinding() {
			open = append(open, c)
		}
	}
	size := func(c *candidate) float64 { return math.Abs(c.amount.delta()) }
	slices.SortStableFunc(open, func(x, y *candidate) int { return cmp.Compare(size(y), size(x)) })
	var top float64
	for _, c := range open {
		if size(c) <= top {
			break // No score exceeds its delta.
		}
		// A change that is mostly misfit would mislead, however large.
		if score := f.score(c); score > top && score >= size(c)/2 {
			best, top = c, score
		}
	}
	return best
}

func (f *flat) makeEdit(e *edit, index int) Change {
	e.made, e.index = true, index
	f.match()
	return Change{
		Kind: e.kind, Path: f.path(e.first), Erratic: f.kindAt(e.first), Contexts: e.contexts,
		Was: f.names.shown[e.was],
		A:   e.total[sideA], B: e.total[sideB], Delta: e.own[sideB] - e.own[sideA], Moved: e.moved,
	}
}

func (f *flat) makeWeight(c *candidate, index int) Change {
	a, b := c.amount.pair[sideA], c.amount.pair[sideB]
	change := Change{Kind: Weight, Contexts: len(c.contexts), Callees: c.callees, A: a, B: b, Delta: b - a}
	if c.stray {
		if change.Kind = Delete; b > 0 {
			change.Kind = Insert
		}
	}
	change.Path, change.Erratic = f.path(f.heaviest(c)), f.erraticKind(c)
	for _, first := range c.contexts {
		f.order[first].changes = append(f.order[first].changes, index)
		for i := first; i < f.span(c, first); i++ {
			// The delta is shared out as the heavier side's weight is. The lighter
			// may have no samples in most of the nodes.
			if now := &f.now[i]; b > a {
				now.pair[sideA] += now.pair[sideB] * (1 - a/b)
			} else {
				*now = now.scaled(b / a)
			}
		}
	}
	f.sum()
	return change
}
