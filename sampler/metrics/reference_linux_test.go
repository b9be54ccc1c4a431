package metrics

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"leadfoot/internal/test/testtarget"
)

// The reference interpreter shares no code with the compiler. A snippet is
// generated as text together with a function that runs it, on big integers that
// are then wrapped to 64 bits.

// A machine holds the arguments and the counters of one metric.
type machine struct {
	args     [3]int64
	counters map[string]int64
}

type term struct {
	text string
	run  func(*machine) int64
}

func wrap(n *big.Int, bits uint, signed bool) int64 {
	size := new(big.Int).Lsh(big.NewInt(1), bits)
	if n = new(big.Int).Mod(n, size); signed && n.Bit(int(bits)-1) == 1 {
		n.Sub(n, size)
	}
	return n.Int64()
}

func referenceBinary(operator string, x, y int64) int64 {
	a, b, z := big.NewInt(x), big.NewInt(y), new(big.Int)
	holds := map[string]bool{
		"==": x == y, "!=": x != y, "<": x < y, "<=": x <= y, ">": x > y, ">=": x >= y, "&&": x != 0 && y != 0,
		"||": x != 0 || y != 0,
	}
	arithmetic := map[string]func(a, b *big.Int) *big.Int{
		"+": z.Add, "-": z.Sub, "*": z.Mul, "/": z.Quo, "%": z.Rem, "&": z.And, "|": z.Or, "^": z.Xor,
	}
	switch {
	case operator == "/" && y == 0:
	case operator == "%" && y == 0:
		z = a
	case operator == "<<":
		z.Lsh(a, uint(uint64(y)%64))
	case operator == ">>":
		z.Rsh(a, uint(uint64(y)%64))
	case arithmetic[operator] != nil:
		arithmetic[operator](a, b)
	case holds[operator]:
		z.SetInt64(1)
	}
	return wrap(z, 64, true)
}

type generator struct{ *rand.Rand }

func (g generator) pick(words string) string {
	all := strings.Fields(words)
	return all[g.IntN(len(all))]
}

func (g generator) number() int64 {
	edges := []int64{0, 1, -1, 2, 63, 64, 255, -128, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64}
	return []int64{edges[g.IntN(len(edges))], g.Int64N(41) - 20, int64(g.Uint64())}[g.IntN(3)]
}

func (g generator) term(depth int, counters string) term {
	switch kind := g.IntN(10); {
	case depth > 0 && kind < 6:
		operator := g.pick("+ - * / % & | ^ << >> == != < <= > >= && ||")
		a, b := g.term(depth-1, counters), g.term(depth-1, counters)
		return term{"(" + a.text + " " + operator + " " + b.text + ")", func(m *machine) int64 {
			return referenceBinary(operator, a.run(m), b.run(m))
		}}
	case depth > 0 && kind == 6:
		a, bits, sign := g.term(depth-1, counters), uint(8<<g.IntN(3)), g.pick("int uint")
		return term{fmt.Sprintf("%s%d(%s)",
			sign, bits, a.text), func(m *machine) int64 { return wrap(big.NewInt(a.run(m)), bits, sign == "int") }}
	case depth > 0 && kind == 7:
		a, operator := g.term(depth-1, counters), g.pick("- !")
		same := map[string]string{"-": "-", "!": "=="}[operator] // as 0 - a, and 0 == a
		return term{"(" + operator + a.text + ")", func(m *machine) int64 { return referenceBinary(same, 0, a.run(m)) }}
	case kind%3 == 0:
		n := g.number()
		return term{fmt.Sprintf("%#x", uint64(n)), func(*machine) int64 { return n }}
	case kind == 1:
		name := g.pick(counters)
		return term{name, func(m *machine) int64 { return m.counters[name] }}
	}
	i := g.IntN(3)
	return term{fmt.Sprintf("$arg[%d]", i), func(m *machine) int64 { return m.args[i] }}
}

func (g generator) action(counters string) (text string, run func(*machine)) {
	name, value, condition := g.pick(counters), g.term(3, counters), term{run: func(*machine) int64 { return 1 }}
	if g.IntN(2) == 0 {
		condition = g.term(2, counters)
		text = "if (" + condition.text + ") "
	}
	form := []struct {
		text      string
		keep, add int64
	}{
		{"N = V", 0, 1}, {"N += V", 1, 1}, {"N -= V", 1, -1}, {"setCounter(N, V)", 0, 1}, {"addCounter(N, V)", 1, 1},
		{"subCounter(N, V)", 1, -1},
		{"N++", 1, 1}, {"N--", 1, -1},
	}[g.IntN(8)]
	if !strings.Contains(form.text, "V") {
		value.run = func(*machine) int64 { return 1 }
	}
	return text + strings.NewReplacer("N", name, "V", value.text).Replace(form.text) + ";\n", func(m *machine) {
		if condition.run(m) != 0 {
			m.counters[name] = form.keep*m.counters[name] + form.add*value.run(m)
		}
	}
}

func TestGeneratedSnippetsAgreeWithAReferenceInterpreter(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1997, 10))}
	var rows [][3]int64
	var input, source strings.Builder
	for range 200 {
		rows = append(rows, [3]int64{g.number(), g.number(), g.number()})
		fmt.Fprintln(&input, rows[len(rows)-1][0], rows[len(rows)-1][1], rows[len(rows)-1][2])
	}
	source.WriteString(`resourceList f is procedure { items { "main.row" } }`)
	want, snippets := map[string]int64{}, map[string]string{}
	for i := range 24 {
		name := fmt.Sprint("m", i)
		var actions []func(*machine)
		for range 25 {
			text, run := g.action("x y")
			// The metric's value is a hash of every state that the counters pass through.
			snippets[name] += text + fmt.Sprintf("%s = (%[1]s * 31 + x) * 31 + y;\n", name)
			actions = append(actions, run)
		}
		fmt.Fprintf(&source, "\nmetric %s { counter x; counter y; base is counter { append preInsn f[0].entry (*\n"+
			"%s*) } }", name, snippets[name])
		m := machine{counters: map[string]int64{}}
		for _, m.args = range rows {
			for _, run := range actions {
				run(&m)
				want[name] = (want[name]*31+m.counters["x"])*31 + m.counters["y"]
			}
		}
	}
	got, _ := play(t, subject(t, testtarget.Options{Stripped: true}), "rows", input.String(),
		Request{Files: file(t, source.String())})
	for name := range want {
		if got[name] != want[name] {
			t.Fatalf("eBPF gives %d and the interpreter %d for:\n%s", got[name], want[name], snippets[name])
		}
	}
}
