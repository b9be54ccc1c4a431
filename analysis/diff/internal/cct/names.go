package cct

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A function is the same number on both sides. Zero is the root.
type function int32

type names struct {
	shown []string
	byKey map[string]function
}

func (n *names) add(name string) function {
	n.shown = append(n.shown, name)
	return function(len(n.shown) - 1)
}

// nameFunctions numbers the names of each run. All instances of a generic
// function are one function, and a closure keeps its identity when the compiler
// numbers it differently.
func nameFunctions(sides [2][]Run) (*names, [2][][]function) {
	n := &names{shown: []string{""}, byKey: map[string]function{}}
	var functions [2][][]function
	// Side B goes first, since its spelling is the one to show.
	for _, s := range []side{sideB, sideA} {
		firstOwn := function(len(n.shown))
		for _, run := range sides[s] {
			ids := make([]function, len(run.Names))
			for i, name := range run.Names {
				key := replaceTypeArguments(name, "")
				fn := n.byKey[key]
				if fn == 0 {
					fn = n.add(name)
					n.byKey[key] = fn
				} else if fn >= firstOwn && n.shown[fn] != name {
					n.shown[fn] = replaceTypeArguments(name, "[...]")
				}
				ids[i] = fn
			}
			functions[s] = append(functions[s], ids)
		}
	}
	moved := n.renumbered(sides, functions)
	for _, ids := range functions[sideA] {
		for i, fn := range ids {
			ids[i] = cmp.Or(moved[fn], fn)
		}
	}
	return n, functions
}

// replaceTypeArguments leaves a name such as "[kernel]" as it is.
func replaceTypeArguments(name, with string) string {
	open, end := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']')
	if open <= 0 || end < open {
		return name
	}
	return name[:open] + with + name[end+1:]
}

var closureNumber = regexp.MustCompile(`(\.func|\.gowrap|\.deferwrap|-range|\.)\d+\b`)

// family returns a closure's name without its numbers, and "" for any other.
func family(name string) string {
	if name == "" || name[len(name)-1] < '0' || name[len(name)-1] > '9' {
		return ""
	}
	name = replaceTypeArguments(name, "")
	if plain := closureNumber.ReplaceAllString(name, "$1"); plain != name {
		return plain
	}
	return ""
}

// A breakdown is where a function's weight goes: to each callee, or to "" for its
// own code.
type breakdown struct {
	total   float64
	callees map[string]float64
}

func (h *breakdown) add(callee string, weight float64) {
	if h.callees == nil {
		h.callees = map[string]float64{}
	}
	h.total += weight
	h.callees[callee] += weight
}

// similarity is the overlap of two breakdowns. It is rounded so that the order of a
// map cannot break a tie.
func (h *breakdown) similarity(g *breakdown) float64 {
	const precision = 1 << 30
	var sum int64
	for callee, w := range h.callees {
		sum += int64(precision * min(w/h.total, g.callees[callee]/g.total))
	}
	return float64(sum) / precision
}

// closureBreakdowns returns each side's breakdowns of closures, and their families.
func (n *names) closureBreakdowns(
	sides [2][]Run, functions [2][][]function,
) (breakdowns [2]map[function]*breakdown, families []string) {
	families = make([]string, len(n.shown))
	for fn, name := range n.shown {
		families[fn] = family(name)
	}
	for s, runs := range sides {
		breakdowns[s] = map[function]*breakdown{}
		for i, run := range runs {
			ids := functions[s][i]
			for _, sample := range run.Samples {
				for depth, name := range sample.Stack {
					if families[ids[name]] == "" || sample.Weight <= 0 {
						continue
					}
					var callee function
					if depth+1 < len(sample.Stack) {
						callee = ids[sample.Stack[depth+1]]
					}
					if breakdowns[s][ids[name]] == nil {
						breakdowns[s][ids[name]] = &breakdown{}
					}
					breakdowns[s][ids[name]].add(cmp.Or(families[callee], n.shown[callee]),
						sample.Weight/float64(len(runs)))
				}
			}
		}
	}
	return breakdowns, families
}

// renumbered maps those of side A's closures whose number has changed, or now
// belongs to another closure, to what they are on side B.
func (n *names) renumbered(sides [2][]Run, functions [2][][]function) map[function]function {
	breakdowns, families := n.closureBreakdowns(sides, functions)
	// A closure seen only a few times shows no breakdown.
	noise := newNoise(sides)
	const fewSamples = 8
	members := map[string]*[2][]function{}
	var order []*[2][]function
	for fn, name := range families {
		for s := range breakdowns {
			if h := breakdowns[s][function(fn)]; h != nil && h.total >= fewSamples*noise.quantum[s] {
				if members[name] == nil {
					members[name] = new([2][]function)
					order = append(order, members[name])
				}
				members[name][s] = append(members[name][s], function(fn))
			}
		}
	}
	moved := map[function]function{}
	for _, m := range order {
		pairClosures(*m, breakdowns, moved)
	}
	for _, m := range order {
		for _, a := range m[sideA] {
			if b := moved[a]; b != 0 && breakdowns[sideA][b] != nil && moved[b] == 0 {
				moved[b] = n.add(n.shown[b])
			}
		}
	}
	return moved
}

// pairClosures pairs a family's members by their breakdowns, then by their weight
// and their number.
func pairClosures(members [2][]function, breakdowns [2]map[function]*breakdown, moved map[function]function) {
	const largestFamily = 200
	if len(members[sideA]) > largestFamily {
		return
	}
	// While the numbers in use stay the same, a number says more than a weight.
	weightWorth, numberWorth := 0.3, 0.1
	if slices.Equal(members[sideA], members[sideB]) {
		numberWorth = 0.35
	}
	type option struct {
		a, b  function
		score float64
	}
	var options []option
	for _, a := range members[sideA] {
		for _, b := range members[sideB] {
			ha, hb := breakdowns[sideA][a], breakdowns[sideB][b]
			similarity := ha.similarity(hb)
			o := option{a, b, similarity + weightWorth*ratio(ha.total, hb.total)}
			if a == b {
				o.score += numberWorth
			} else if similarity < 0.5 {
				continue
			}
			options = append(options, o)
		}
	}
	slices.SortStableFunc(options, func(x, y option) int { return cmp.Compare(y.score, x.score) })
	taken := map[function]bool{}
	for _, o := range options {
		if moved[o.a] == 0 && !taken[o.b] {
			moved[o.a], taken[o.b] = o.b, true
		}
	}
}
