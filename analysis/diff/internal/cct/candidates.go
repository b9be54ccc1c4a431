package cct

import (
	"cmp"
	"math"
	"slices"
)

// nearlyAll is the share of a delta at which one part stands for the whole.
const nearlyAll = 0.9

// A candidate is a possible change of weight: to a function's own code or with
// its callees, in one context or in all.
type candidate struct {
	contexts []int32
	callees  bool
	// stray is set when only one side has these nodes.
	stray bool

	amount amount
	// score is valid while scored equals amount.
	score  float64
	scored amount
}

// candidates lists the changes that are heavy enough to be worth a look.
func (f *flat) candidates() (all []*candidate) {
	add := func(c candidate) {
		if f.measure(&c); max(c.amount.pair[sideA], c.amount.pair[sideB]) > f.noise.floor {
			_, c.stray = c.amount.alone()
			kept := c
			kept.contexts = append([]int32(nil), c.contexts...)
			all = append(all, &kept)
		}
	}
	functions := len(f.names.shown)
	own, outermost, covered := make([][]int32, functions), make([][]int32, functions), make([]int32, functions)
	strayEnd := int32(0)
	inStray := make([]bool, len(f.order))
	one := make([]int32, 1)
	for i := range int32(len(f.order)) {
		one[0] = i
		fn := f.functions[i]
		_, stray := f.subtree(i).alone()
		// A new subtree is one change, at its top.
		if inStray[i] = i < strayEnd; !inStray[i] {
			if stray {
				strayEnd = f.end[i]
			} else {
				add(candidate{contexts: one})
			}
			if stray || f.end[i] > i+1 {
				add(candidate{contexts: one, callees: true})
			}
		}
		if f.now[i].sum() > 0 {
			own[fn] = append(own[fn], i)
		}
		if i >= covered[fn] {
			outermost[fn], covered[fn] = append(outermost[fn], i), f.end[i]
		}
	}
	for fn := range functions {
		// Neither is a function that is found only inside such subtrees.
		free := false
		for _, i := range outermost[fn] {
			free = free || !inStray[i]
		}
		if free && len(own[fn]) > 1 && !f.exclusive(function(fn)) {
			add(candidate{contexts: own[fn]})
		}
		if free && len(outermost[fn]) > 1 {
			add(candidate{contexts: outermost[fn], callees: true})
		}
	}
	return all
}

// span returns the end of the nodes that a candidate covers from context i on.
func (f *flat) span(c *candidate, i int32) int32 {
	if c.callees {
		return f.end[i]
	}
	return i + 1
}

func (f *flat) part(c *candidate, i int32) amount { return f.before[f.span(c, i)].minus(f.before[i]) }

func (f *flat) measure(c *candidate) {
	c.amount = amount{}
	for _, i := range c.contexts {
		c.amount.add(f.part(c, i))
	}
}

// heaviest returns the context that holds most of a candidate's delta.
func (f *flat) heaviest(c *candidate) *node {
	share := func(i int32) float64 { return f.part(c, i).delta() / c.amount.delta() }
	return f.order[slices.MaxFunc(c.contexts, func(i, j int32) int { return cmp.Compare(share(i), share(j)) })]
}

// byCallee splits what a candidate's contexts call, by function.
func (f *flat) byCallee(c *candidate) (parts []amount) {
	index := map[function]int{}
	for _, i := range c.contexts {
		for child := i + 1; child < f.span(c, i); child = f.end[child] {
			fn := f.functions[child]
			if _, ok := index[fn]; !ok {
				index[fn], parts = len(parts), append(parts, amount{})
			}
			parts[index[fn]].add(f.subtree(child))
		}
	}
	return parts
}

// score returns how much difference a candidate explains: its delta, less what
// scaling all its nodes alike would get wrong. It is zero where the runs spread
// too widely, and where one part of the candidate is the better explanation.
func (f *flat) score(c *candidate) float64 {
	if c.scored != c.amount {
		c.score, c.scored = f.rescore(c), c.amount
	}
	return c.score
}

func (f *flat) rescore(c *candidate) float64 {
	var contexts, callees []amount
	var own amount
	for _, i := range c.contexts {
		contexts = append(contexts, f.part(c, i))
		own.add(f.now[i])
	}
	if c.callees && !c.stray {
		callees = append([]amount{own}, f.byCallee(c)...)
	}
	inOneContext := len(contexts) > 1 && !c.stray && f.dominated(c.amount, contexts)
	if inOneContext || f.dominated(c.amount, callees) || !f.holdsAcrossRuns(c) {
		return 0
	}
	size := math.Abs(c.amount.delta())
	if f.couldBeBurst(size) && f.erraticKind(c) != "" {
		return 0
	}
	if c.stray || c.amount.pair[sideA] == 0 {
		return size
	}
	scale := c.amount.pair[sideB] / c.amount.pair[sideA]
	var inContexts, inCallees float64
	for _, i := range c.contexts {
		if c.callees {
			inContexts += f.subtreeMisfit(i, scale)
		} else {
			inContexts += f.misfit(f.now[i], scale)
		}
	}
	for _, a := range callees {
		inCallees += f.misfit(a, scale)
	}
	if left := size - max(inContexts, inCallees); left < size/2 {
		return left
	}
	return size - max(inContexts, inCallees, f.functionMisfit(c, scale))
}

// functionMisfit sums each function's own weight over all its contexts first.
// In a deep tree most nodes have a sample or two, and only this shows that the
// collector's code has changed and the code that called it has not.
func (f *flat) functionMisfit(c *candidate, scale float64) (misfit float64) {
	if f.sums == nil {
		f.sums = make([]amount, len(f.names.shown))
	}
	var seen []function
	for _, first := range c.contexts {
		for i := first; i < f.span(c, first); i++ {
			if fn := f.functions[i]; f.now[i].sum() > 0 {
				if f.sums[fn].sum() == 0 {
					seen = append(seen, fn)
				}
				f.sums[fn].add(f.now[i])
			}
		}
	}
	// Chance alone leaves this many standard errors, on average.
	expected := math.Sqrt(2 / math.Pi)
	for _, fn := range seen {
		a := f.sums[fn].scaled(scale)
		misfit += math.Abs(a.delta()) - expected*f.noise.standardError(a)
		f.sums[fn] = amount{}
	}
	return misfit
}

// dominated reports whether one part has changed and the rest hardly has.
func (f *flat) dominated(whole amount, parts []amount) bool {
	for _, part := range parts {
		share := part.delta() / whole.delta()
		if share > 0.5 && f.noise.differs(part) && (share >= nearlyAll || !f.noise.differs(whole.minus(part))) {
			return true
		}
	}
	return false
}

// misfit is the difference beyond noise that is left after scaling side A.
func (f *flat) misfit(a amount, scale float64) float64 {
	a = a.scaled(scale)
	return max(0, math.Abs(a.delta())-2*f.noise.standardError(a))
}

// subtreeMisfit looks at each level, since opposite errors cancel in a sum and
// small ones hide in the noise of single nodes.
func (f *flat) subtreeMisfit(i int32, scale float64) float64 {
	a := f.subtree(i)
	whole := f.misfit(a, scale)
	if f.end[i] == i+1 || a.sum() < f.noise.floor {
		return whole
	}
	parts := f.misfit(f.now[i], scale)
	for child := i + 1; child < f.end[i]; child = f.end[child] {
		parts += f.subtreeMisfit(child, scale)
	}
	return max(whole, parts)
}

func (f *flat) holdsAcrossRuns(c *candidate) bool {
	if !f.noise.repeated() {
		return true
	}
	runs := make([]float64, f.noise.runs[sideA]+f.noise.runs[sideB])
	for _, first := range c.contexts {
		for i := first; i < f.span(c, first); i++ {
			n := f.order[i]
			for run, w := range n.runs {
				// Side A's runs follow the changes made so far.
				switch now, was := f.now[i].pair[sideA], n.self[sideA]; {
				case run >= f.noise.runs[sideA]:
				case now < was:
					w *= now / was
				default:
					w += now - was
				}
				runs[run] += w
			}
		}
	}
	return f.noise.differsAcrossRuns(runs)
}
