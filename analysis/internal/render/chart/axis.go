package chart

import (
	"cmp"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/result/figure"
)

// Ticks marks an axis at no more than about so many round values.
type Ticks int

// Ticks implements [plot.Ticker].
func (n Ticks) Ticks(low, high float64) (ticks []plot.Tick) {
	least := (high - low) / float64(n)
	if !(least > 0) || math.IsInf(least, 0) {
		return nil
	}
	step := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, m := range []float64{1, 2, 5, 10} {
		if m*step >= least {
			step *= m
			break
		}
	}
	places := max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	for i := math.Ceil(low / step); i*step <= high && len(ticks) <= int(n); i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: strconv.FormatFloat(i*step+0, 'f', places, 64)})
	}
	return ticks
}

// unlabelled is the ticks of an axis that shares its labels with the panel below.
type unlabelled struct{ plot.Ticker }

func (u unlabelled) Ticks(low, high float64) []plot.Tick {
	ticks := u.Ticker.Ticks(low, high)
	for i := range ticks {
		ticks[i].Label = ""
	}
	return ticks
}

// Decades marks a logarithmic axis at each power of ten of a unit.
type Decades string

// Ticks implements [plot.Ticker].
func (unit Decades) Ticks(low, high float64) (ticks []plot.Tick) {
	for power := int(math.Ceil(math.Log10(low))); math.Pow10(power) <= high; power++ {
		x := math.Pow10(power)
		name, size := figure.Unit(x, string(unit))
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.FormatFloat(x/size, 'f', 0, 64) + " " + name})
	}
	return ticks
}

// Pad widens an axis by a part of its range at each end, and gives it a range
// if it has none.
func Pad(a *plot.Axis, part float64) {
	if !(a.Min <= a.Max) {
		a.Min, a.Max = 0, 1
	}
	room := part * (a.Max - a.Min)
	if room == 0 {
		room = cmp.Or(0.1*math.Abs(a.Max), 1)
	}
	a.Min, a.Max = a.Min-room, a.Max+room
}

// FromZero starts an axis at zero, unless it has values below that, and leaves
// room at its top.
func FromZero(a *plot.Axis) {
	low := math.Min(0, a.Min)
	a.Min, a.Max = low, math.Max(0, a.Max)
	Pad(a, 0.06)
	a.Min = low
}

// A grid is a faint line at each tick of a numeric y axis.
type grid struct{}

func (grid) Plot(c draw.Canvas, p *plot.Plot) {
	if _, numeric := p.Y.Tick.Marker.(Ticks); !numeric {
		return
	}
	_, y := p.Transforms(&c)
	for _, t := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		c.StrokeLine2(draw.LineStyle{Color: Rule, Width: 0.5}, c.Min.X, y(t.Value), c.Max.X, y(t.Value))
	}
}

// RowBand tints the row of a plot that the answer is about.
func RowBand(row int) plot.Plotter { return rowBand(-row) }

type rowBand float64

func (b rowBand) Plot(c draw.Canvas, p *plot.Plot) {
	_, y := p.Transforms(&c)
	fillBox(c, Faint(Sky, 0.18), c.Min.X, y(float64(b)-0.5), c.Max.X, y(float64(b)+0.5))
}

// Rows names the rows of a plot whose y values are 0, -1, -2 and so on.
func Rows(p *plot.Plot, names []string) {
	ticks := make(plot.ConstantTicks, len(names))
	labels := Labels(names)
	for i, name := range names {
		ticks[i] = plot.Tick{Value: -float64(i), Label: labels[name]}
	}
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Tick.Label.Color, p.Y.Width = ticks, 0, Ink, 0
	p.Y.Padding = 2
	p.Y.Min, p.Y.Max = 0.4-float64(len(names)), 0.6
}
