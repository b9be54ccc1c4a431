package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Changes marks estimates in percent, each with its interval. The axis is fitted to the estimates, so that one very
// wide interval does not hide them all. An interval that goes on past the axis ends in an arrow.
type Changes struct {
	Points []Point
	// Glyph marks each estimate, unless it has no shape. Bars is the colour of the intervals, if not the glyph's.
	Glyph draw.GlyphStyle
	Bars  color.Color
	// Across is set if a point's Low and High are about its X, and not its Y.
	Across bool
}

// leastReach is how many points of percent an axis can always reach past the estimates.
const leastReach = 30

// DataRange implements [plot.DataRanger].
func (s Changes) DataRange() (xmin, xmax, ymin, ymax float64) {
	xmin, xmax, ymin, ymax = Curve{Points: s.Points}.DataRange()
	low, high := &ymin, &ymax
	if s.Across {
		low, high = &xmin, &xmax
	}
	reach := max(leastReach, (max(*high, 0)-min(*low, 0))/2)
	least, most := *low-reach, *high+reach
	for _, p := range s.Points {
		*low, *high = min(*low, max(p.Low, least)), max(*high, min(p.High, most))
	}
	return xmin, xmax, ymin, ymax
}

// Plot implements [plot.Plotter].
func (s Changes) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	line := draw.LineStyle{Color: s.Bars, Width: 1}
	if s.Bars == nil {
		line.Color = s.Glyph.Color
	}
	for _, v := range s.Points {
		axis, along := &p.Y, vg.Point{Y: 1}
		place := func(value float64) vg.Point { return vg.Point{X: x(v.X), Y: y(value)} }
		if s.Across {
			axis, along = &p.X, vg.Point{X: 1}
			place = func(value float64) vg.Point { return vg.Point{X: x(value), Y: y(v.Y)} }
		}
		low, high := place(math.Max(v.Low, axis.Min)), place(math.Min(v.High, axis.Max))
		c.StrokeLines(line, []vg.Point{low, high})
		if v.Low < axis.Min {
			c.StrokeLines(line, arrowhead(low, along))
		}
		if v.High > axis.Max {
			c.StrokeLines(line, arrowhead(high, along.Scale(-1)))
		}
		if s.Glyph.Shape != nil {
			c.DrawGlyphNoClip(s.Glyph, vg.Point{X: x(v.X), Y: y(v.Y)})
		}
	}
}

// arrowhead has its barbs on the side of the tip to which the unit vector back points.
func arrowhead(tip, back vg.Point) []vg.Point {
	base, side := tip.Add(back.Scale(4)), vg.Point{X: back.Y, Y: back.X}.Scale(2.2)
	return []vg.Point{base.Add(side), tip, base.Sub(side)}
}
