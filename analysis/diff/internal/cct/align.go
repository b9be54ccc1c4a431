package cct

import (
	"cmp"
	"slices"
	"strings"
)

// An edit is one change of shape, in all the contexts where it was made. An
// insertion or deletion is of a single frame, whose callees stay.
type edit struct {
	editKey
	contexts int
	moved    float64
	// first is the context in which it was found, one of the heaviest.
	first *node
	// total is the function's weight with its callees. own is what an inserted
	// or deleted frame weighs by itself.
	total, own pair
	// score is the difference that it explains.
	score float64
	// index is its place among the changes, once it is made.
	made  bool
	index int
}

type editKey struct {
	kind    Kind
	fn, was function
}

// An aligner edits a tree from the root down, so that a node of one side comes
// to lie on its counterpart of the other.
type aligner struct {
	*tree
	// weights is each function's total, counting recursion again.
	weights []pair
	edits   []*edit
	byKey   map[editKey]*edit
	// everywhere has the edits of functions that only one side has. Once one is
	// evident somewhere, it also holds where samples are too few to show it.
	everywhere map[function]*edit
}

// A proposal is an edit among a node's children: n is taken out, or is the new
// name of old.
type proposal struct {
	n, old *node
	gain   float64
}

const (
	// deepestWrapper is the most frames that may come between a function and
	// its old caller.
	deepestWrapper = 8
	// neighbours is how many functions of like weight are tried as an old name.
	neighbours = 32
)

func align(t *tree) *aligner {
	al := &aligner{tree: t, weights: make([]pair,
		len(t.names.shown)), byKey: map[editKey]*edit{}, everywhere: map[function]*edit{}}
	for _, n := range t.nodes {
		al.weights[n.fn].add(n.total)
	}
	// Heavy contexts have the best evidence, so each pass goes down only to
	// half the weight of the one before.
	waiting := []*node{t.root}
	for least := t.root.total.sum(); len(waiting) > 0; least /= 2 {
		if least < t.noise.floor {
			least = 0
		}
		var lighter []*node
		for i := 0; i < len(waiting); i++ {
			switch n := waiting[i]; {
			case len(n.children) == 0:
			case n.total.sum() < least:
				lighter = append(lighter, n)
			default:
				al.alignChildren(n)
				waiting = append(waiting, n.children...)
			}
		}
		waiting = lighter
	}
	return al
}

func (al *aligner) alignChildren(parent *node) {
	for range deepestWrapper + 1 {
		proposals := al.propose(parent)
		slices.SortStableFunc(proposals, func(x, y proposal) int { return cmp.Compare(y.gain, x.gain) })
		free := func(n *node) bool {
			_, alone := n.total.alone()
			return alone && n.edit == nil && n.into == nil
		}
		edited := false
		for _, p := range proposals {
			switch {
			case !free(p.n):
			case p.old == nil:
				// An earlier edit may have claimed the same counterparts.
				if gain, ok := al.unwraps(parent, p.n); ok {
					al.unwrap(parent, p.n, gain)
					edited = true
				}
			case free(p.old):
				al.rename(parent, p.old, p.n)
				edited = true
			}
		}
		if !edited {
			return
		}
	}
}

// exclusive reports whether only one side has a function at all.
func (al *aligner) exclusive(fn function) bool {
	_, alone := al.weights[fn].alone()
	return alone
}

func (al *aligner) propose(parent *node) (proposals []proposal) {
	var strays [2][]*node
	for _, c := range parent.children {
		s, alone := c.total.alone()
		if !alone {
			continue
		}
		if e := al.everywhere[c.fn]; e != nil && e.kind == Rename {
			if old := parent.child(e.was); s == sideB && old != nil {
				proposals = append(proposals, proposal{c, old, c.total.sum()})
			}
		} else if al.noise.visible(c.total[s]) ||
			al.exclusive(c.fn) && (e != nil || al.noise.visible(al.weights[c.fn][s])) {
			strays[s] = append(strays[s], c)
		}
	}
	slices.SortStableFunc(strays[sideA], func(x, y *node) int { return cmp.Compare(x.total[sideA], y.total[sideA]) })
	for s := range strays {
		for _, n := range strays[s] {
			if gain, ok := al.unwraps(parent, n); ok {
				proposals = append(proposals, proposal{n: n, gain: gain})
			}
		}
	}
	olds := strays[sideA]
	for _, n := range strays[sideB] {
		like := n.total[sideB] * al.root.total[sideA] / al.root.total[sideB]
		at, _ := slices.BinarySearchFunc(olds, like,
			func(x *node, w float64) int { return cmp.Compare(x.total[sideA], w) })
		for _, old := range olds[max(0, at-neighbours/2):min(len(olds), at+neighbours/2)] {
			if gain := al.renameGain(old, n); gain > 0 {
				proposals = append(proposals, proposal{n, old, gain})
			}
		}
	}
	return proposals
}

// vacated returns how much of a weight has left for somewhere else on side s.
func (al *aligner) vacated(w pair, s side) float64 {
	if w[s] == 0 {
		return w[s.other()]
	}
	// A side that is lighter throughout has not lost this weight in particular.
	even := min(w[s.other()], w[s.other()]*al.root.total[s]/al.root.total[s.other()])
	var p pair
	p[s], p[s.other()] = w[s], even
	if even > w[s] && al.noise.differs(al.noise.amount(p)) {
		return w[s.other()] - w[s]
	}
	return 0
}

// inlined reports whether n's own work is done by its parent on the other side.
func (al *aligner) inlined(parent, n *node, s side) bool {
	return n.self[s] > 0 && al.vacated(parent.self, s) >= n.self[s]/2
}

// unwraps reports whether taking n out would match enough of what it calls with
// what its parent calls on the other side, and how much that is.
func (al *aligner) unwraps(parent, n *node) (gain float64, ok bool) {
	s, _ := n.total.alone()
	gain = al.calleeGain(parent, n, s, deepestWrapper)
	if al.inlined(parent, n, s) {
		gain += n.self[s]
	}
	known := al.everywhere[n.fn]
	return gain, gain >= n.total[s]/4 || al.noise.visible(gain) || known != nil && known.kind != Rename
}

func (al *aligner) calleeGain(parent, n *node, s side, depth int) (gain float64) {
	for _, c := range n.children {
		var best float64
		if twin := parent.child(c.fn); twin != nil {
			best = min(c.total[s], al.vacated(twin.total, s))
		}
		if best == 0 && depth > 1 {
			best = al.calleeGain(parent, c, s, depth-1)
		}
		// The function behind a new wrapper often gets a new name with it.
		if best < c.total[s]/2 && depth == deepestWrapper && c.total[s] > n.total[s]/2 && al.exclusive(c.fn) {
			for _, old := range parent.children[:min(len(parent.children), neighbours)] {
				if s == sideB && old.total[sideB] == 0 && al.exclusive(old.fn) {
					best = max(best, al.renameGain(old, c))
				}
			}
		}
		gain += best
	}
	return gain
}

// breakdown describes a node so that it is alike before and after a rename, which
// also renames recursive calls, its closures and perhaps its type's methods.
func (al *aligner) breakdown(n *node) *breakdown {
	h := &breakdown{}
	h.add("", n.self.sum())
	for _, c := range n.children {
		name := al.names.shown[c.fn]
		if e := al.everywhere[c.fn]; e != nil && e.kind == Rename {
			name = al.names.shown[e.fn]
		} else if c.fn == n.fn {
			name = "."
		} else if al.exclusive(c.fn) {
			name = name[max(0, strings.LastIndexByte(name, '.')):]
		}
		h.add(name, c.total.sum())
	}
	return h
}

// renameGain returns the weight that a rename would match, or zero if n does
// not look like old.
func (al *aligner) renameGain(old, n *node) float64 {
	a, b := old.total[sideA], n.total[sideB]
	size := max(ratio(a, b), ratio(a/al.root.total[sideA], b/al.root.total[sideB]))
	similarity := al.breakdown(old).similarity(al.breakdown(n))
	// That neither calls anything is no evidence, unless one name has vanished
	// from the program as the other appeared, at about the same weight.
	own := min(old.self[sideA]/a, n.self[sideB]/b)
	swapped := al.exclusive(old.fn) && al.exclusive(n.fn) && size >= 0.5
	if similarity-own >= 0.4 && size >= 0.1 || swapped && similarity >= 0.5 {
		return similarity * size * max(a, b)
	}
	return 0
}

func (al *aligner) record(key editKey, n *node, moved float64) *edit {
	e := al.byKey[key]
	if e == nil {
		e = &edit{editKey: key, first: n}
		al.byKey[key], al.edits = e, append(al.edits, e)
	}
	e.contexts++
	e.moved += moved
	n.edit = e
	// Recursion has counted this weight already.
	for up := n.parent; up != nil; up = up.parent {
		if up.edit == e {
			e.moved -= moved
			return e
		}
	}
	e.total.add(n.total)
	return e
}

func (al *aligner) unwrap(parent, n *node, gain float64) {
	s, _ := n.total.alone()
	e := al.record(editKey{kind: [...]Kind{sideA: Delete, sideB: Insert}[s], fn: n.fn}, n, gain)
	if al.exclusive(n.fn) && al.noise.visible(e.moved) {
		al.everywhere[n.fn] = e
	}
	if al.inlined(parent, n, s) {
		parent.takeSelf(n)
	}
	e.own.add(n.self)
	parent.detach(n)
	parent.wrappers = append(parent.wrappers, n)
	for _, c := range n.children {
		c.via = n
		parent.adopt(c)
	}
	n.children, n.callees, n.byName = nil, nil, nil
}

func (al *aligner) rename(parent, old, n *node) {
	moved := min(old.total[sideA], n.total[sideB])
	parent.detach(old)
	n.merge(old)
	e := al.record(editKey{Rename, n.fn, old.fn}, n, moved)
	if al.exclusive(n.fn) && al.exclusive(old.fn) && al.noise.visible(e.moved) {
		al.everywhere[n.fn], al.everywhere[old.fn] = e, e
	}
}
