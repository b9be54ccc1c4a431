package cct

// flat is an aligned tree in depth-first order, so that a subtree is a span.
// Making a change alters side A's weights here.
type flat struct {
	*aligner
	order []*node
	// functions has each node's function, under its new name if it has one.
	functions []function
	// end is where each node's subtree ends.
	end []int32
	// now is each node's own weight with the changes so far, and before is the
	// sum of that over all earlier nodes.
	now, before []amount
	// matched is the fraction of each node's weight that has arrived there by
	// the edits made so far.
	matched []pair
	// place gives, by node ID, the index of the node that has its weight; -1 for
	// a wrapper's own.
	place []int32
	// sums is scratch space, by function.
	sums []amount
	// kinds keeps the answers of erratic.
	kinds map[*node]string
}

func flatten(t *tree) *flat {
	n := len(t.nodes)
	f := &flat{aligner: align(t), order: make([]*node, 0, n), end: make([]int32, 0, n), now: make([]amount, 0,
		n), place: make([]int32, n)}
	f.kinds = map[*node]string{}
	for i := range f.place {
		f.place[i] = -1
	}
	f.visit(t.root)
	for _, n := range t.nodes {
		holder := n
		for holder.into != nil {
			holder = holder.into
		}
		f.place[n.id] = f.place[holder.id]
	}
	f.before, f.matched = make([]amount, len(f.order)+1), make([]pair, len(f.order))
	f.sum()
	f.match()
	return f
}

func (f *flat) visit(n *node) {
	i := len(f.order)
	f.place[n.id] = int32(i)
	f.order, f.end, f.now = append(f.order, n), append(f.end, 0), append(f.now, f.noise.amount(n.self))
	f.functions = append(f.functions, n.fn)
	if e := f.everywhere[n.fn]; e != nil {
		f.functions[i] = e.fn
	}
	for _, c := range n.children {
		f.visit(c)
	}
	f.end[i] = int32(len(f.order))
}

func (f *flat) sum() {
	var sum amount
	for i, a := range f.now {
		sum.add(a)
		f.before[i+1] = sum
	}
}

func (f *flat) subtree(i int32) amount { return f.before[f.end[i]].minus(f.before[i]) }

// match works out which weight has arrived: that with no edit still to be made
// on the way to it.
func (f *flat) match() {
	clear(f.matched)
	held := make([]bool, len(f.nodes))
	for _, n := range f.nodes {
		edited := n
		for edited.edit == nil && edited.into != nil {
			edited = edited.into
		}
		held[n.id] = n.parent != nil && held[n.parent.id] || edited.edit != nil && !edited.edit.made
		if i := f.place[n.id]; i >= 0 && held[n.id] {
			f.matched[i].add(n.recorded)
		}
	}
	for i, n := range f.order {
		for s, waiting := range f.matched[i] {
			if f.matched[i][s] = 1; waiting > 0 {
				f.matched[i][s] = max(0, 1-waiting/n.self[s])
			}
		}
	}
}

// overlap compares the sides as they now stand, by shares and by weights. The
// second notices a slowdown of everything.
func (f *flat) overlap() (shares, weights float64) {
	total := f.subtree(0).pair
	var inserted float64
	for _, e := range f.edits {
		if e.made {
			inserted += e.own[sideB]
		} else {
			total.add(e.own)
		}
	}
	total.add(pair{inserted, inserted})
	if total[sideA] == 0 {
		return 0, 0
	}
	perA, perB := 1/total[sideA], 1/total[sideB]
	shares, weights = inserted*min(perA, perB), inserted
	for i, now := range f.now {
		a, b := now.pair[sideA]*f.matched[i][sideA], now.pair[sideB]*f.matched[i][sideB]
		shares, weights = shares+min(a*perA, b*perB), weights+min(a, b)
	}
	return fraction(shares), fraction(weights * min(perA, perB))
}

// commonOverlap is the overlap of the nodes that both sides have.
func (f *flat) commonOverlap() (overlap float64) {
	var total pair
	var common []pair
	for _, n := range f.order {
		if _, alone := n.total.alone(); !alone {
			common = append(common, n.self)
			total.add(n.self)
		}
	}
	if _, alone := total.alone(); alone {
		return 0
	}
	for _, w := range common {
		overlap += min(w[sideA]/total[sideA], w[sideB]/total[sideB])
	}
	return fraction(overlap)
}
