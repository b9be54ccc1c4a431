package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// These plotters differ from gonum's in that they leave a hole for NaN, which
// is how what is not known is drawn, and in that their size is bounded.

// A Point has a value, and may have a range about it.
type Point struct{ X, Y, Low, High float64 }

type extent struct{ left, right, bottom, top float64 }

func newExtent() extent { return extent{math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)} }

func (e *extent) add(x, y float64) {
	if !math.IsNaN(x + y) {
		*e = extent{min(e.left, x), max(e.right, x), min(e.bottom, y), max(e.top, y)}
	}
}

// A Curve is a line through points, a band about them, or both.
type Curve struct {
	Points []Point
	// Line has no colour for a band alone, and Band is nil for a line alone.
	Line draw.LineStyle
	Band color.Color
	// Steps holds each value until the next point.
	Steps bool
}

// DataRange implements [plot.DataRanger].
func (l Curve) DataRange() (xmin, xmax, ymin, ymax float64) {
	e := newExtent()
	for _, p := range l.Points {
		if e.add(p.X, p.Y); l.Band != nil {
			e.add(p.X, p.Low)
			e.add(p.X, p.High)
		}
	}
	return e.left, e.right, e.bottom, e.top
}

// Plot implements [plot.Plotter].
func (l Curve) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var line, low, high []vg.Point
	finish := func() {
		if slices.Reverse(low); len(line) > 1 && l.Band != nil {
			c.FillPolygon(l.Band, c.ClipPolygonXY(append(high, low...)))
		}
		if len(line) > 1 && l.Line.Color != nil {
			c.StrokeLines(l.Line, c.ClipLinesXY(line)...)
		}
		line, low, high = nil, nil, nil
	}
	add := func(at float64, v Point) {
		line = append(line, vg.Point{X: x(at), Y: y(v.Y)})
		low, high = append(low, vg.Point{X: x(at), Y: y(v.Low)}), append(high, vg.Point{X: x(at), Y: y(v.High)})
	}
	for i, v := range l.Points {
		if math.IsNaN(v.Y) {
			finish()
			continue
		}
		if add(v.X, v); l.Steps && i+1 < len(l.Points) {
			add(l.Points[i+1].X, v)
		}
	}
	finish()
}

// Dots marks points. Of many that would be drawn on top of one another it draws
// one, so that every outlier is still seen.
type Dots struct {
	Points []Point
	Glyph  draw.GlyphStyle
}

// At most mostDots are drawn, and Add keeps at most keptDots.
const mostDots, keptDots = 1500, 20_000

// Add adds a point. When they become too many, it keeps one of those that lie close together.
func (d *Dots) Add(p Point) {
	if d.Points = append(d.Points, p); len(d.Points) < keptDots {
		return
	}
	left, right, bottom, top := d.DataRange()
	cell := func(x, low, high, cells float64) int { return int(cells * (x - low) / cmp.Or(high-low, 1)) }
	for cells := 512.0; len(d.Points) > keptDots/2; cells /= 2 {
		taken := map[[2]int]bool{}
		d.Points = slices.DeleteFunc(d.Points, func(v Point) bool {
			at := [2]int{cell(v.X, left, right, cells), cell(v.Y, bottom, top, cells)}
			covered := taken[at]
			taken[at] = true
			return covered
		})
	}
}

// DataRange implements [plot.DataRanger].
func (d Dots) DataRange() (xmin, xmax, ymin, ymax float64) {
	return Curve{Points: d.Points}.DataRange()
}

// Plot implements [plot.Plotter].
func (d Dots) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var drawn []Point
	for cell := vg.Length(0.25); drawn == nil || len(drawn) > mostDots; cell *= 2 {
		taken := map[[2]int]bool{}
		drawn = []Point{}
		for _, v := range d.Points {
			if at := [2]int{int(x(v.X) / cell), int(y(v.Y) / cell)}; !taken[at] && !math.IsNaN(v.X+v.Y) {
				drawn, taken[at] = append(drawn, v), true
			}
		}
	}
	for _, v := range drawn {
		c.DrawGlyphNoClip(d.Glyph, vg.Point{X: x(v.X), Y: y(v.Y)})
	}
}

// A Box is a filled rectangle.
type Box struct {
	Left, Right, Bottom, Top float64
	Color                    color.Color
}

// Boxes are the bars of a bar chart.
type Boxes []Box

// DataRange implements [plot.DataRanger].
func (boxes Boxes) DataRange() (xmin, xmax, ymin, ymax float64) {
	e := newExtent()
	for _, b := range boxes {
		e.add(b.Left, b.Bottom)
		e.add(b.Right, b.Top)
	}
	return e.left, e.right, e.bottom, e.top
}

// Plot implements [plot.Plotter].
func (boxes Boxes) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	for _, b := range boxes {
		fillBox(c, b.Color, x(b.Left), y(b.Bottom), x(b.Right), y(b.Top))
	}
}

func fillBox(c draw.Canvas, ink color.Color, left, bottom, right, top vg.Length) {
	c.SetColor(ink)
	c.Fill(vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}.Path())
}

// Shade tints ranges of x from the bottom of a plot to its top.
type Shade struct {
	Ranges [][2]float64
	Color  color.NRGBA
	// covered has the part of each column that ranges cover, once they are too many to draw.
	covered []float64
}

const shadeColumns = 600

// Add adds a range for a plot that reaches from left to right. When the ranges become too fine to draw,
// the tint follows their density.
func (s *Shade) Add(from, to, left, right float64) {
	if s.Ranges = append(s.Ranges, [2]float64{from, to}); s.covered == nil && len(s.Ranges) <= shadeColumns/2 {
		return
	}
	if s.covered == nil {
		s.covered = make([]float64, shadeColumns)
	}
	width := (right - left) / shadeColumns
	for _, r := range s.Ranges {
		from, to := (max(r[0], left)-left)/width, (min(r[1], right)-left)/width
		for i := int(from); i < shadeColumns && float64(i) < to; i++ {
			s.covered[i] += max(0, min(to, float64(i+1))-max(from, float64(i)))
		}
	}
	s.Ranges = s.Ranges[:0]
}

// Empty reports whether the shade has no range.
func (s *Shade) Empty() bool { return len(s.Ranges) == 0 && s.covered == nil }

// Plot implements [plot.Plotter].
func (s Shade) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	fill := func(from, to float64, tint color.Color) { fillBox(c, tint, x(from), c.Min.Y, x(to), c.Max.Y) }
	for _, r := range s.Ranges {
		if from, to := max(r[0], p.X.Min), min(r[1], p.X.Max); from < to {
			fill(from, to, s.Color)
		}
	}
	width := (p.X.Max - p.X.Min) / shadeColumns
	for i, part := range s.covered {
		if tint := Faint(s.Color, min(1, part)*float64(s.Color.A)/255); tint.A > 0 {
			fill(p.X.Min+float64(i)*width, p.X.Min+float64(i+1)*width, tint)
		}
	}
}

// A Level is a dashed line across a plot, at a value of y, or of x if Upright.
type Level struct {
	At      float64
	Upright bool
}

// Dashed is the pattern of a [Level].
var Dashed = []vg.Length{3, 2}

// DataRange implements [plot.DataRanger].
func (l Level) DataRange() (xmin, xmax, ymin, ymax float64) {
	if l.Upright {
		return l.At, l.At, math.Inf(1), math.Inf(-1)
	}
	return math.Inf(1), math.Inf(-1), l.At, l.At
}

// Plot implements [plot.Plotter].
func (l Level) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	if style := (draw.LineStyle{Color: Grey, Width: 0.75, Dashes: Dashed}); l.Upright {
		c.StrokeLine2(style, x(l.At), c.Min.Y, x(l.At), c.Max.Y)
	} else {
		c.StrokeLine2(style, c.Min.X, y(l.At), c.Max.X, y(l.At))
	}
}
