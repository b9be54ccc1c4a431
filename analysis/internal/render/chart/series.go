package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg/draw"
)

// Series is how many series have a colour of their own.
const Series = 7

var (
	inks   = [Series]color.NRGBA{Blue, Vermilion, Green, Orange, Purple, Sky, Ink}
	shapes = []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{},
		draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{},
	}
)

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
	return color.NRGBA{mix(0xd6, 0x0b), mix(0xeb, 0x5a), mix(0xfa, 0x9d), 0xff}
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
