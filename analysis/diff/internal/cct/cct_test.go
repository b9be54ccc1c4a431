package cct

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat/distuv"
)

var usual = Options{Target: 0.9}

// A line is a path and its weight.
type line struct {
	path   []string
	weight float64
}

func runOf(lines []line, quantum float64) Run {
	run := Run{Quantum: quantum}
	index := map[string]int32{}
	for _, l := range lines {
		sample := Sample{Weight: l.weight}
		for _, name := range l.path {
			if _, ok := index[name]; !ok {
				index[name], run.Names = int32(len(run.Names)), append(run.Names, name)
			}
			sample.Stack = append(sample.Stack, index[name])
		}
		run.Samples = append(run.Samples, sample)
	}
	return run
}

// exact reads lines such as "main f g 10", separated by commas.
func exact(text string) []Run {
	var lines []line
	for l := range strings.SplitSeq(text, ",") {
		words := strings.Fields(l)
		weight, _ := strconv.ParseFloat(words[len(words)-1], 64)
		lines = append(lines, line{words[:len(words)-1], weight})
	}
	return []Run{runOf(lines, 0)}
}

func describe(changes []Change) (text []string) {
	for _, c := range changes {
		s := fmt.Sprintf("%s %s %+.0f", c.Kind, strings.Join(c.Path, " "), c.Delta)
		if c.Was != "" {
			s += " was " + c.Was
		}
		if c.Contexts > 1 {
			s += fmt.Sprintf(" x%d", c.Contexts)
		}
		text = append(text, s)
	}
	return text
}

func TestChanges(t *testing.T) {
	const base = "m f x 30, m f y 20, m g z 40, m 10"
	for name, tc := range map[string]struct {
		a, b    string
		overlap float64
		want    []string
	}{
		"itself":            {base, base, 1, nil},
		"slower leaf":       {base, "m f x 130, m f y 20, m g z 40, m 10", 0.65, []string{"weight m f x +100"}},
		"called more often": {base, "m f x 90, m f y 60, m g z 40, m 10", 0.75, []string{"weight m f +100"}},
		"everything slower": {base, "m f x 60, m f y 40, m g z 80, m 20", 1, []string{"weight m +100"}},
		"two apart": {
			base, "m f x 30, m f y 80, m g z 40, m 50", 0.65, []string{"weight m f y +60", "weight m +40"},
		},
		"slower in every context": {
			"m f x 10, m g x 15, m f 35, m g 40", "m f x 50, m g x 75, m f 35, m g 40", 0.625,
			[]string{"weight m g x +100 x2"},
		},
		"wrapper":             {base, "m w f x 30, m w f y 20, m g z 40, m 10", 0.5, []string{"insert m w +0"}},
		"wrapper at the root": {base, "w m f x 30, w m f y 20, w m g z 40, w m 10", 0, []string{"insert w +0"}},
		"wrapper with a cost": {
			base, "m w 100, m w f x 30, m w f y 20, m g z 40, m 10", 0.25, []string{"insert m w +100"},
		},
		"two wrappers": {
			base, "m v w f x 30, m v w f y 20, m g z 40, m 10", 0.5, []string{"insert m v +0", "insert m v w +0"},
		},
		"wrapper on some calls": {
			base, "m f x 30, m f y 20, m g z 10, m w g z 30, m 10", 0.7, []string{"insert m w +0"},
		},
		"change below a wrapper": {
			base, "m w f x 30, m w f y 40, m g z 40, m 10", 50. / 120, []string{"insert m w +0", "weight m w f y +20"},
		},
		"frame removed": {base, "m x 30, m y 20, m g z 40, m 10", 0.5, []string{"delete m f +0"}},
		"leaf inlined":  {base, "m f x 30, m f y 20, m g 40, m 10", 0.6, []string{"delete m g z +0"}},
		"new subtree":   {base, base + ", m n o p 60, m n q 40", 0.5, []string{"insert m n +100"}},
		"subtree gone":  {base, "m g z 40, m 10", 0.5, []string{"delete m f -50"}},
		"rename":        {base, "m h x 30, m h y 20, m g z 40, m 10", 0.5, []string{"rename m h +0 was f"}},
		"leaf renamed": {
			base, "m f x 30, m f y 20, m g zz 40, m 10", 0.6, []string{"rename m g zz +0 was z"},
		},
		"recursive rename": {
			"m f 10, m f f 20, m f f f 70", "m h 10, m h h 20, m h h h 70", 0, []string{"rename m h +0 was f x3"},
		},
		"wrapped and renamed": {
			base, "m w h x 30, m w h y 20, m g z 40, m 10", 0.5, []string{"insert m w +0", "rename m w h +0 was f"},
		},
		"replaced": {
			base, "m n p 60, m g z 40, m 10", 50. / 110, []string{"insert m n +60", "delete m f -50"},
		},
		"package renamed": {"m p.F p.G 60, m p.F p.H 40", "m q.F q.G 60, m q.F q.H 40", 0, []string{
			"rename m q.F +0 was p.F", "rename m q.F q.G +0 was p.G", "rename m q.F q.H +0 was p.H",
		}},
		"generics": {
			"m F x 60, m G[int] y 40", "m F[...] x 60, m G[go.shape.int] y 10, m G[go.shape.[]uint8] y 30", 1, nil,
		},
		"closures swapped": {"m m.func1 x 60, m m.func2 y 40", "m m.func2 x 60, m m.func1 y 40", 1, nil},
		"closure added first": {
			"m m.func1 60, m m.func2 40", "m m.func1 n 25, m m.func2 60, m m.func3 40", 0.8,
			[]string{"insert m m.func1 +25"},
		},
		"closure slower": {
			"m m.func1 20, m m.func2 60", "m m.func1 60, m m.func2 60", 0.75, []string{"weight m m.func1 +40"},
		},
		"closure's maker inlined": {
			"m f.func1 x 100", "m m.f.func3 x 100", 0, []string{"rename m m.f.func3 +0 was f.func1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := Compare(exact(tc.a), exact(tc.b), Options{Target: 1})
			if diff := cmp.Diff(tc.want, describe(r.Changes)); diff != "" {
				t.Fatalf("-want +got:\n%s", diff)
			}
			if math.Abs(r.Overlap-tc.overlap) > 1e-9 || !r.Reached {
				t.Errorf("overlap %v, want %v; changes %+v", r.Overlap, tc.overlap, r.Changes)
			}
			sum := r.A
			for _, c := range r.Changes {
				sum += c.Delta
			}
			if root := r.Frames(); math.Abs(sum-r.B) > 1e-6 || root.A != r.A || root.B != r.B {
				t.Errorf("totals %v and %v; the changes lead to %v; the frames hold %v and %v",
					r.A, r.B, sum, root.A, root.B)
			}
			for i, c := range r.Changes {
				if got := countFrames(r.Frames(), i); got != c.Contexts {
					t.Errorf("%d frames belong to %+v", got, c)
				}
			}
		})
	}
}

// countFrames counts the frames of a tree that belong to a change.
func countFrames(f *Frame, change int) (n int) {
	if slices.Contains(f.Changes, change) {
		n++
	}
	for _, child := range f.Children {
		n += countFrames(child, change)
	}
	return n
}

func TestListStopsAtTheTarget(t *testing.T) {
	a, b := exact("m a 10, m b 10, m c 10, m d 70"), exact("m a 70, m b 30, m c 15, m d 70")
	for target, want := range map[float64]int{0.8: 1, 0.9: 2, 0.99: 3} {
		if r := Compare(a, b, Options{Target: target}); r.Needed != want || !r.Reached || len(r.Changes) != 3 {
			t.Errorf("target %v needs %d of %v", target, r.Needed, describe(r.Changes))
		}
	}
}

// program makes a random tree in which functions have several contexts.
func program(rng *rand.Rand, nodes int) []line {
	lines := []line{{[]string{"main"}, 1}}
	seen := map[string]bool{}
	for len(lines) < nodes {
		path := append(slices.Clone(lines[rng.IntN(len(lines))].path), fmt.Sprint("pkg.F", rng.IntN(nodes/3), "x"))
		if key := strings.Join(path, " "); !seen[key] {
			seen[key], lines = true, append(lines, line{path, math.Exp(1.5 * rng.NormFloat64())})
		}
	}
	const samples = 10_000
	sum := weightUnder(lines, nil)
	for i := range lines {
		lines[i].weight *= samples / sum
	}
	return lines
}

func under(l line, path []string) bool {
	return len(l.path) >= len(path) && slices.Equal(l.path[:len(path)], path)
}

func weightUnder(lines []line, path []string) (sum float64) {
	for _, l := range lines {
		if under(l, path) {
			sum += l.weight
		}
	}
	return sum
}

// observe samples a program, whose speed as a whole and in each function varies.
func observe(rng *rand.Rand, lines []line, runs int, spread float64) (out []Run) {
	for range runs {
		speed := 1 + 0.03*rng.NormFloat64()
		seen := slices.Clone(lines)
		for i := range seen {
			seen[i].weight = distuv.Poisson{
				Lambda: seen[i].weight * speed * math.Exp(spread*rng.NormFloat64()), Src: rng,
			}.Rand()
		}
		out = append(out, runOf(seen, 1))
	}
	return out
}

// plant changes a subtree with at least 2% of the weight, and returns the
// name that must end the first change's path.
func plant(rng *rand.Rand, lines []line, kind Kind) (changed []line, name string) {
	var at line
	for len(at.path) < 2 || weightUnder(lines, at.path) < 200 {
		at = lines[rng.IntN(len(lines))]
	}
	depth := len(at.path) - 1
	name, whole := at.path[depth], rng.IntN(2) == 0
	for _, l := range lines {
		l.path = slices.Clone(l.path)
		switch {
		case kind == Rename:
			for i := range l.path {
				if l.path[i] == at.path[depth] {
					l.path[i] = "pkg.Planted"
				}
			}
			name = "pkg.Planted"
		case !under(l, at.path):
		case kind == Weight && len(l.path) == len(at.path):
			l.weight += max(500, 2*l.weight)
		case kind == Insert && whole && len(l.path) == len(at.path):
			changed, name = append(changed, line{append(slices.Clone(l.path), "pkg.Planted"), 300}), "pkg.Planted"
		case kind == Insert && !whole:
			l.path, name = slices.Insert(l.path, depth, "pkg.Planted"), "pkg.Planted"
		case kind == Delete && whole:
			continue
		case kind == Delete:
			l.path = slices.Delete(l.path, depth, depth+1)
		}
		changed = append(changed, l)
	}
	return changed, name
}

func TestPlantedChangeRanksFirst(t *testing.T) {
	if testing.Short() {
		t.Skip("compares 400 pairs of trees")
	}
	t.Parallel()
	for _, kind := range []Kind{Weight, Insert, Delete, Rename} {
		right, alone := 0, 0
		for seed := range uint64(100) {
			rng := rand.New(rand.NewPCG(seed, 1))
			before := program(rng, 400)
			after, name := plant(rng, before, kind)
			changes := Compare(observe(rng, before, 1, 0.05), observe(rng, after, 1, 0.05), usual).Changes
			if len(changes) == 0 || changes[0].Kind != kind ||
				!slices.Equal(changes[0].Path[max(0, len(changes[0].Path)-1):], []string{name}) {
				t.Logf("seed %d: planted %s %s, found %q", seed, kind, name, describe(changes))
				continue
			}
			if right++; len(changes) == 1 {
				alone++
			}
		}
		t.Logf("%s: first in %d of 100, and the only finding in %d", kind, right, alone)
		if right < 95 {
			t.Errorf("%s: too few", kind)
		}
	}
}

func TestNoiseIsNoFinding(t *testing.T) {
	t.Parallel()
	// With repeats, even a spread that single runs would take for change is noise.
	for runs, spread := range map[int]float64{1: 0.05, 6: 0.4} {
		alarms := 0
		for seed := range uint64(100) {
			rng := rand.New(rand.NewPCG(seed, 2))
			lines := program(rng, 300)
			if len(Compare(observe(rng, lines, runs, spread), observe(rng, lines, runs, spread), usual).Changes) > 0 {
				alarms++
			}
		}
		t.Logf("%d runs a side: findings in %d of 100", runs, alarms)
		if alarms > 5 {
			t.Errorf("%d runs a side: too many", runs)
		}
	}
}

func TestChanceOverlapIsThatOfEqualPrograms(t *testing.T) {
	for _, nodes := range []int{100, 20_000} {
		rng := rand.New(rand.NewPCG(1, 4))
		lines := program(rng, nodes)
		if r := Compare(observe(rng, lines, 1, 0), observe(rng, lines, 2, 0),
			usual); math.Abs(r.Overlap-r.ChanceOverlap) > 0.02 {
			t.Errorf("%d nodes: overlap %v, expected %v", nodes, r.Overlap, r.ChanceOverlap)
		}
	}
}

// Nearly every context has only a sample or two, as in a recursive program.
func TestChangeSpreadOverSparseContexts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 5))
	var a, b []line
	for i := range 3000 {
		path := []string{"main", fmt.Sprint("f", i%50, "x"), fmt.Sprint("g", i%61, "x")}
		assist := append(slices.Clone(path), "assist", fmt.Sprint("scan", i%7, "x"))
		a, b = append(a, line{path, 0.6}, line{assist, 0.5}), append(b, line{path, 0.6}, line{assist, 0.05})
	}
	changes := Compare(observe(rng, a, 1, 0), observe(rng, b, 1, 0), usual).Changes
	if len(changes) != 1 || changes[0].Path[len(changes[0].Path)-1] != "assist" {
		t.Errorf("found %q", describe(changes))
	}
}

func TestRepeatsFindWhatOneRunCannot(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 3))
	a := []line{{[]string{"m", "f"}, 5000}, {[]string{"m", "g"}, 5000}}
	b := []line{{a[0].path, 5600}, a[1]}
	if got := describe(Compare(observe(rng, a, 1, 0), observe(rng, b, 1, 0), usual).Changes); got != nil {
		t.Errorf("one run found %q", got)
	}
	if got := describe(Compare(observe(rng, a, 10, 0), observe(rng, b, 10, 0), usual).Changes); len(got) != 1 ||
		!strings.HasPrefix(got[0], "weight m f +") {
		t.Errorf("ten runs found %q", got)
	}
}

func TestErraticCodeNeedsMore(t *testing.T) {
	o := Options{Target: 1, Erratic: func(path []string) string {
		if slices.Contains(path, "gc") {
			return "gc"
		}
		return ""
	}}
	a := exact("m f 1, m g 97, gc idle scan 2")
	for b, want := range map[string][]string{
		"m f 4, m g 97, gc fractional scan 2": {"weight m f +3"},
		"m f 1, m g 97, gc idle scan 5":       nil,
		"m f 1, m g 97, gc idle scan 12":      {"weight gc idle scan +10"},
	} {
		if got := describe(Compare(a, exact(b), o).Changes); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", b, got)
		}
	}
}
