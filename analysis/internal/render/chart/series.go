package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Series is how many series have a colour of their own.
const Series = 7

var (
	inks   = [Series]color.NRGBA{Blue, Vermilion, Green, Orange, Purple, Sky, Ink}
	shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, polygon{4, 45}, polygon{3, 90}, polygon{4, 0}, polygon{3, -90}, polygon{3, 0}}
)

// A polygon is a filled, regular glyph with a corner at the given angle.
type polygon struct{ corners, degrees float64 }

func (p polygon) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	// This gives it about a circle's area.
	radius := float64(style.Radius) * (1 + 1/p.corners)
	var points []vg.Point
	for i := range int(p.corners) {
		y, x := math.Sincos(2 * math.Pi * (p.degrees/360 + float64(i)/p.corners))
		points = append(points, at.Add(vg.Point{X: vg.Length(radius * x), Y: vg.Length(radius * y)}))
	}
	c.FillPolygon(style.Color, points)
}

// Glyph returns the mark of series i, whose shape differs from its neighbours'
// as well as its colour.
func Glyph(i int) draw.GlyphStyle {
	return draw.GlyphStyle{Color: inks[i%len(inks)], Radius: 2.6, Shape: shapes[i%len(shapes)]}
}

// Named returns the key's entry for series i.
func Named(name string, i int) Entry {
	return Entry{Name: name, Color: Glyph(i).Color, Shape: Glyph(i).Shape}
}

// Across is a horizontal interval.
func Across(from, to, y float64, ink color.Color) Curve {
	return Curve{Points: []Point{{X: from, Y: y}, {X: to, Y: y}}, Line: draw.LineStyle{Color: ink, Width: 1}}
}

// Ramp returns a blue that darkens as x goes from 0 to 1.
func Ramp(x float64) color.NRGBA {
	mix := func(light, dark float64) uint8 { return uint8(math.Round(light + (dark-light)*x)) }
	return color.NRGBA{mix(0xe3, 0x06), mix(0xf2, 0x45), mix(0xfc, 0x7d), 0xff}
}

// Stacked leaves the labels of the x axis to the last panel, which it makes
// taller for them. It returns nil for a figure without panels.
func (f *Figure) Stacked() *Figure {
	if len(f.Panels) == 0 {
		return nil
	}
	for _, p := range f.Panels[:len(f.Panels)-1] {
		p.X.Label.Text, p.X.Tick.Marker = "", unlabelled{p.X.Tick.Marker}
	}
	f.Panels[len(f.Panels)-1].Height += 28
	return f
}
