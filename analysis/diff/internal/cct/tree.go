package cct

import "slices"

type side int

const (
	sideA side = iota
	sideB
)

func (s side) other() side { return 1 - s }

// A pair is a weight on each side.
type pair [2]float64

func (p *pair) add(q pair) { p[sideA], p[sideB] = p[sideA]+q[sideA], p[sideB]+q[sideB] }

func (p pair) sum() float64 { return p[sideA] + p[sideB] }

// alone returns the side that has all the weight, if there is one.
func (p pair) alone() (side, bool) {
	if p[sideA] == 0 {
		return sideB, true
	}
	return sideA, p[sideB] == 0
}

// ratio is the smaller of two weights over the larger.
func ratio(x, y float64) float64 { return min(x, y) / max(x, y) }

type node struct {
	fn function
	// id, parent and recorded are the node's place and weight before any edit.
	id       int32
	parent   *node
	recorded pair

	self, total pair
	// runs is self in each run, side A's first, where runs are repeated.
	runs     []float64
	children []*node
	// callees is the children's functions, to search without a cache miss for
	// each. byName takes over where there are many.
	callees []function
	byName  map[function]*node

	// into is the node that took this one's weight.
	into *node
	// shown is the node whose path names this one: one of side B's if any.
	shown *node
	// edit is the one that renamed this node or took it out. wrappers are the
	// callees taken out, and via is the one that this node hung from.
	edit     *edit
	wrappers []*node
	via      *node
	// changes has the index of each change of weight that has this node among its contexts.
	changes []int
}

const fewChildren = 64

func (n *node) child(fn function) *node {
	if n.byName != nil {
		return n.byName[fn]
	}
	if i := slices.Index(n.callees, fn); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *node) attach(c *node) {
	n.children, n.callees = append(n.children, c), append(n.callees, c.fn)
	if n.byName != nil {
		n.byName[c.fn] = c
	} else if len(n.children) > fewChildren {
		n.byName = make(map[function]*node, 2*fewChildren)
		for _, c := range n.children {
			n.byName[c.fn] = c
		}
	}
}

func (n *node) detach(c *node) {
	i := slices.Index(n.callees, c.fn)
	n.children, n.callees = slices.Delete(n.children, i, i+1), slices.Delete(n.callees, i, i+1)
	delete(n.byName, c.fn)
}

// adopt makes c a child, merged with any that has its name.
func (n *node) adopt(c *node) {
	if twin := n.child(c.fn); twin != nil {
		twin.merge(c)
	} else {
		n.attach(c)
	}
}

func (n *node) merge(from *node) {
	if from.total[sideB] > n.total[sideB] {
		n.shown = from.shown
	}
	if from.via != nil && n.via == nil {
		n.via = from.via
	}
	n.total.add(from.total)
	n.takeSelf(from)
	for _, c := range from.children {
		n.adopt(c)
	}
}

func (n *node) takeSelf(from *node) {
	n.self.add(from.self)
	if n.runs == nil {
		n.runs = from.runs
	} else {
		for i, w := range from.runs {
			n.runs[i] += w
		}
	}
	from.self, from.runs, from.into = pair{}, nil, n
}

// A tree holds both sides.
type tree struct {
	root *node
	// nodes has every node ever made, parents first.
	nodes   []*node
	names   *names
	noise   noise
	erratic func(path []string) string
}

func build(a, b []Run) *tree {
	t := &tree{}
	sides := [2][]Run{a, b}
	var functions [2][][]function
	t.names, functions = nameFunctions(sides)
	t.noise = newNoise(sides)
	var free []node
	newNode := func(parent *node, fn function) *node {
		if len(free) == 0 {
			free = make([]node, 256)
		}
		n := &free[0]
		free = free[1:]
		n.fn, n.id, n.parent, n.shown = fn, int32(len(t.nodes)), parent, n
		t.nodes = append(t.nodes, n)
		return n
	}
	t.root = newNode(nil, 0)
	for s, runs := range sides {
		for i, run := range runs {
			for _, sample := range run.Samples {
				if sample.Weight <= 0 {
					continue
				}
				n := t.root
				for _, name := range sample.Stack {
					c := n.child(functions[s][i][name])
					if c == nil {
						c = newNode(n, functions[s][i][name])
						n.attach(c)
					}
					n = c
				}
				n.self[s] += sample.Weight / float64(len(runs))
				if t.noise.repeated() {
					if n.runs == nil {
						n.runs = make([]float64, len(a)+len(b))
					}
					n.runs[s*len(a)+i] += sample.Weight
				}
			}
		}
	}
	for _, n := range slices.Backward(t.nodes) {
		n.recorded = n.self
		n.total.add(n.self)
		if n.parent != nil {
			n.parent.total.add(n.total)
		}
	}
	t.noise.calibrate(t)
	return t
}

// path returns the names from the root to a node, as they were recorded.
func (t *tree) path(n *node) []string {
	path := []string{}
	for n = n.shown; n.parent != nil; n = n.parent {
		path = append(path, t.names.shown[n.fn])
	}
	slices.Reverse(path)
	return path
}
