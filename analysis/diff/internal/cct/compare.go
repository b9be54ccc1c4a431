// Package cct compares two calling context trees, after Perfdiff (Zhuang and
// others, CGO 2008).
//
// Both sides go into one tree, in which a node is a path of calls and has a
// weight from each. Edits of shape then join what a wrapper or a new name has
// kept apart. Last, changes are picked one at a time, largest first, until the
// first side looks like the second or only noise is left.
package cct

// A Run is one profile.
type Run struct {
	Names   []string
	Samples []Sample
	// Quantum is the mean weight of one observation, which sets the sampling
	// noise. It is zero for weights that were counted exactly.
	Quantum float64
}

// A Sample is weight at the end of a path of calls.
type Sample struct {
	// Stack has indexes into Names, from the root.
	Stack  []int32
	Weight float64
}

// Kind says what a [Change] does.
type Kind string

// The kinds of change.
const (
	Weight Kind = "weight"
	Insert Kind = "insert"
	Delete Kind = "delete"
	Rename Kind = "rename"
)

// A Change is one step from the first side towards the second.
type Change struct {
	Kind Kind
	// Path leads to the function in the heaviest of its Contexts. It is empty
	// for a change of everything at once.
	Path     []string
	Contexts int
	// Erratic is the kind of erratic code that the change lies in, at Path or
	// below it, if it does.
	Erratic string
	// Was is a renamed function's old name.
	Was string
	// Callees says whether the change covers what the function calls.
	Callees bool
	// A and B are the weights concerned, once earlier changes are made. Delta
	// is what the change adds to the total.
	A, B, Delta float64
	// Moved is the weight that an edit of shape matches up again.
	Moved float64
	// Overlap is that of the trees with this change and all before it made.
	Overlap float64
}

// A Result is the comparison of two sides. Weights are means over their runs.
type Result struct {
	A, B float64
	// Overlap sums, over all paths, the smaller of the two sides' shares.
	// ChanceOverlap is about what sampling would leave of it if nothing differed.
	Overlap, ChanceOverlap float64
	// WeightOverlap is the overlap of the nodes that both sides have after the
	// edits of shape. ShapeOverlap is the fraction of nodes that both have
	// before them, of those heavy enough not to be missed by chance.
	WeightOverlap, ShapeOverlap float64
	// Changes is ranked and holds nothing that is within noise. The first
	// Needed of them reach the target, or come as near as noise allows.
	Changes []Change
	Needed  int
	// Reached says whether they do reach it, and Cut whether the list ended at
	// its limit and not at the noise.
	Reached, Cut bool
	// Repeated says whether there were enough runs to measure their spread.
	Repeated bool

	tree *tree
}

// Options adjusts a comparison.
type Options struct {
	// Target is an overlap from 0 to 1.
	Target float64
	// Erratic, unless nil, names the kind of code at a path if its weight comes
	// in bursts that depend on scheduling, and otherwise returns "". Without
	// repeats, a change there must be larger.
	Erratic func(path []string) string
}

// Compare explains how the runs b differ from the runs a. Each side needs some
// weight, and none may be negative.
func Compare(a, b []Run, o Options) *Result {
	t := build(a, b)
	t.erratic = o.Erratic
	r := &Result{A: t.root.total[sideA], B: t.root.total[sideB], Repeated: t.noise.repeated(), tree: t}
	var shared, heavy float64
	for _, n := range t.nodes {
		r.Overlap += min(n.self[sideA]/r.A, n.self[sideB]/r.B)
		if n != t.root && t.noise.visible(max(n.total[sideA], n.total[sideB])) {
			heavy++
			if _, alone := n.total.alone(); !alone {
				shared++
			}
		}
	}
	r.Overlap, r.ChanceOverlap, r.ShapeOverlap = fraction(r.Overlap), t.noise.chanceOverlap(t), 1
	if heavy > 0 {
		r.ShapeOverlap = shared / heavy
	}
	explain(r, flatten(t), o.Target)
	return r
}

// fraction removes the rounding error of a sum of shares that should be 1.
func fraction(x float64) float64 {
	if x > 1-1e-9 {
		return 1
	}
	return x
}
