package chart

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// labelWidth is the most letters that a label has.
const labelWidth = 32

// Label makes a user's text fit to be drawn: one short, inert line.
func Label(s string) string { return figure.Shorten(drawable(s), labelWidth) }

func drawable(s string) string {
	return strings.ToValidUTF8(strings.Map(inXML, plaintext.Terminal(s)), "?")
}

func inXML(r rune) rune {
	if r == 0xfffe || r == 0xffff {
		return '?'
	}
	return r
}

// Labels gives each name a [Label] that no other has. Where two would be alike, each keeps the part at which it
// first differs. If that is not enough, it gets its number in the list.
func Labels(names []string) map[string]string {
	sharing := map[string][][]rune{}
	for _, name := range names {
		sharing[Label(name)] = append(sharing[Label(name)], []rune(drawable(name)))
	}
	labels, taken := map[string]string{}, map[string]bool{}
	for i, name := range names {
		label := Label(name)
		if others := sharing[label]; len(others) > 1 {
			label = aroundDifference([]rune(drawable(name)), others)
		}
		if number := fmt.Sprintf(" (%d)", i+1); taken[label] {
			label = figure.Shorten(label, labelWidth-len(number)) + number
		}
		labels[name], taken[label] = label, true
	}
	return labels
}

// aroundDifference keeps the start of a name, and the word in which it leaves the other that is most like it.
func aroundDifference(name []rune, others [][]rune) string {
	const head, before = 9, 14
	shared := 0
	for _, other := range others {
		n := 0
		for n < min(len(name), len(other)) && name[n] == other[n] {
			n++
		}
		if !slices.Equal(name, other) {
			shared = max(shared, n)
		}
	}
	from := shared
	for from > max(0, shared-before) && name[from-1] != ' ' {
		from--
	}
	if from > head {
		name = slices.Concat(name[:head], []rune{'…'}, name[from:])
	}
	if len(name) > labelWidth {
		name = append(name[:labelWidth-1], '…')
	}
	return string(name)
}

// A Note is text beside a point.
type Note struct {
	X, Y float64
	Text string
}

// Notes puts each note at the first place around its point where it covers no other note and is nearer to its own
// point than to any to avoid. One that finds no room is left out, so the most important come first.
type Notes struct {
	Notes []Note
	Avoid []Point
	// Level puts a note beside its point if it can. Otherwise it stands above or below, clear of a line through it.
	Level bool
}

// Plot implements [plot.Plotter].
func (notes Notes) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	const gap = 5
	var taken []vg.Rectangle
	for _, n := range notes.Notes {
		s, own := Label(n.Text), vg.Point{X: x(n.X), Y: y(n.Y)}
		size := vg.Point{X: textStyle(Ink, textSize).Width(s), Y: textSize}
		// These are the lower left corners, from the point.
		right, left, above, below := vg.Length(gap), -gap-size.X, vg.Length(2), -2-size.Y
		corners := []vg.Point{
			{X: right, Y: above}, {X: right, Y: below}, {X: left, Y: above}, {X: left, Y: below},
			{X: right, Y: -size.Y / 2}, {X: left, Y: -size.Y / 2},
			{X: -size.X / 2, Y: gap}, {X: -size.X / 2, Y: -gap - size.Y},
		}
		if notes.Level {
			corners = corners[4:]
		}
		for _, corner := range corners {
			r := vg.Rectangle{Min: own.Add(corner), Max: own.Add(corner).Add(size)}
			overlaps := func(o vg.Rectangle) bool {
				return r.Min.X < o.Max.X && o.Min.X < r.Max.X && r.Min.Y < o.Max.Y && o.Min.Y < r.Max.Y
			}
			nearer := func(v Point) bool {
				return distance(r, vg.Point{X: x(v.X), Y: y(v.Y)}) < distance(r, own)-0.01
			}
			isClear := !slices.ContainsFunc(taken, overlaps) && !slices.ContainsFunc(notes.Avoid, nearer)
			if isClear && c.Contains(r.Min) && c.Contains(r.Max) {
				fillBox(c, Paper, r.Min.X-1, r.Min.Y, r.Max.X+1, r.Max.Y)
				writeBeside(c, vg.Point{X: r.Min.X, Y: r.Min.Y + size.Y/2}, s, Ink, text.XLeft)
				taken = append(taken, r)
				break
			}
		}
	}
}

func distance(r vg.Rectangle, p vg.Point) float64 {
	return math.Hypot(max(0, r.Min.X-p.X, p.X-r.Max.X).Points(), max(0, r.Min.Y-p.Y, p.Y-r.Max.Y).Points())
}
