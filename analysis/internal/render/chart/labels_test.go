package chart

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

func TestNamesThatDifferGetLabelsThatDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var names []string
		for range 12 {
			name := []rune(strings.Repeat("GOGC=200 é", 9))
			name[random.IntN(len(name))], name[random.IntN(len(name))] = '1', '2'
			names = append(names, string(name))
		}
		named := map[string]string{}
		for name, label := range Labels(names) {
			if other, taken := named[label]; taken || utf8.RuneCountInString(label) > labelWidth {
				t.Fatalf("%q is the label of %q and of %q", label, name, other)
			}
			named[label] = name
		}
	}
}

func TestANoteCoversNoPointAndIsNearestToItsOwn(t *testing.T) {
	const size = 200
	p := NewPlot("", "")
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, size, 0, size
	placed := func(others ...Point) (at []vg.Point) {
		var c recorder.Canvas
		own := Point{X: 100, Y: 100}
		notes := Notes{Notes: []Note{{own.X, own.Y, "baseline"}}, Avoid: append(others, own)}
		notes.Plot(draw.NewCanvas(&c, size, size), p)
		for _, action := range c.Actions {
			if s, ok := action.(*recorder.FillString); ok {
				at = append(at, s.Point)
			}
		}
		return at
	}
	if at := placed(); len(at) != 1 || at[0].X < 100 || at[0].Y < 100 {
		t.Errorf("alone, the note is at %v, and not above and to the right", at)
	}
	if at := placed(Point{X: 120, Y: 106}, Point{X: 120, Y: 94}); len(at) != 1 || at[0].X > 100 {
		t.Errorf("with points to its right, the note is at %v", at)
	}
	around := []Point{{X: 120, Y: 100}, {X: 80, Y: 100}, {X: 100, Y: 110}, {X: 100, Y: 90}}
	if at := placed(around...); at != nil {
		t.Errorf("with no room, the note is at %v", at)
	}
}
