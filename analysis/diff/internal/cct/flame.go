package cct

import (
	"cmp"
	"slices"
)

// A Frame is a node of the two trees as they were matched.
type Frame struct {
	Name string
	// Edit is empty unless the frame was inserted, deleted or renamed, in which
	// last case Was is its old name.
	Edit Kind
	Was  string
	// A and B are its weights with its callees.
	A, B float64
	// Differs is set when A and B differ by more than sampling explains.
	Differs bool
	// Changes has the index in [Result.Changes] of each change that has this frame among its contexts.
	Changes []int
	// Children is in order of name.
	Children []*Frame
}

// Width is the weight of both sides, so that what either lacks has room.
func (f *Frame) Width() float64 { return f.A + f.B }

// Frames returns the matched tree. The root has no name.
func (r *Result) Frames() *Frame {
	root := r.tree.frame(r.tree.root)
	r.tree.finish(root, false)
	return root
}

func (t *tree) frame(n *node) *Frame {
	f := &Frame{Name: t.names.shown[n.fn], A: n.self[sideA], B: n.self[sideB], Changes: slices.Clone(n.changes)}
	if n.edit != nil {
		f.Edit, f.Was = n.edit.kind, t.names.shown[n.edit.was]
		if n.edit.made {
			f.Changes = append(f.Changes, n.edit.index)
		}
	}
	// Wrappers go back between their caller and their callees.
	wrappers := map[*node]*Frame{}
	for _, w := range n.wrappers {
		wrappers[w] = t.frame(w)
	}
	add := func(via *node, child *Frame) {
		to := cmp.Or(wrappers[via], f)
		to.A, to.B = to.A+child.A, to.B+child.B
		to.Children = append(to.Children, child)
	}
	for _, c := range n.children {
		add(c.via, t.frame(c))
	}
	for _, w := range slices.Backward(n.wrappers) {
		add(w.via, wrappers[w])
	}
	return f
}

func (t *tree) finish(f *Frame, inStray bool) {
	w := pair{f.A, f.B}
	f.Differs = t.noise.differs(t.noise.amount(w))
	s, stray := w.alone()
	if stray && f.Differs && !inStray && f.Edit == "" {
		f.Edit = [...]Kind{sideA: Delete, sideB: Insert}[s]
	}
	slices.SortStableFunc(f.Children, func(x, y *Frame) int { return cmp.Compare(x.Name, y.Name) })
	for _, c := range f.Children {
		t.finish(c, stray)
	}
}
