// Package chart draws Leadfoot's plots with gonum/plot, in one theme that suits
// a page, a paper and colour-blind readers.
package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"leadfoot/analysis/internal/result/figure"
)

// The palette of Okabe and Ito, and greys.
var (
	Blue      = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	Orange    = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	Green     = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	Vermilion = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	Sky       = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	Purple    = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	Ink       = color.NRGBA{0x1f, 0x29, 0x33, 0xff}
	Grey      = color.NRGBA{0x61, 0x6e, 0x7c, 0xff}
	Rule      = color.NRGBA{0xe4, 0xe7, 0xeb, 0xff}
	Paper     = color.NRGBA{0xff, 0xff, 0xff, 0xff}
)

// Faint returns c with an opacity from 0 to 1.
func Faint(c color.NRGBA, opacity float64) color.NRGBA {
	c.A = uint8(255*opacity + 0.5)
	return c
}

// Widths of figures: one column of a page, and both.
const (
	Narrow = vg.Length(340)
	Wide   = vg.Length(700)
)

const (
	textSize = vg.Length(9.5)
	lineStep = vg.Length(14)
	margin   = vg.Length(4)
)

func textStyle(c color.Color, size vg.Length) text.Style {
	return text.Style{Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler}
}

// A Figure is one plot, or several above one another that share their x axis.
type Figure struct {
	// Source says whether the data is simulated or measured. It is printed on
	// the figure, so that the two are never parted.
	Source string
	Width  vg.Length
	Panels []Panel
	Key    []Entry
}

// A Panel is one plot of a figure.
type Panel struct {
	*plot.Plot
	Height vg.Length
}

// An Entry of the key names what is drawn in one colour: an area, or a line or
// a kind of point if Line or Shape is set.
type Entry struct {
	Name   string
	Color  color.Color
	Line   bool
	Dashes []vg.Length
	Shape  draw.GlyphDrawer
}

// NewPlot returns an empty plot in the theme. Labels name their unit.
func NewPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font, a.Label.TextStyle.Color, a.Label.Padding = textStyle(Ink, textSize).Font, Ink, 5
		a.Tick.Label.Font, a.Tick.Label.Color = textStyle(Grey, textSize-0.5).Font, Grey
		a.LineStyle = draw.LineStyle{Color: Grey, Width: 0.5}
		a.Tick.LineStyle, a.Tick.Length, a.Padding = a.LineStyle, 3, 0
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = Ticks(7), Ticks(6)
	p.Add(grid{})
	return p
}

// WriteSVG writes the figure as a document.
func (f *Figure) WriteSVG(w io.Writer) error {
	_, err := io.WriteString(w, `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+f.SVG())
	return err
}

// SVG returns the figure as an svg element, in which all text is escaped.
func (f *Figure) SVG() string {
	c := &measuring{Canvas: vgsvg.New(f.Width, f.height())}
	f.draw(draw.New(c))
	var b bytes.Buffer
	_, _ = c.WriteTo(&b) // A buffer does not fail.
	s := b.String()
	// Arial has the same metrics, and stands in where Liberation is not installed.
	// Any other font is made to fit.
	parts := strings.Split(strings.ReplaceAll(s[strings.Index(s, "<svg"):],
		`style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal`,
		`style="font-family:Liberation Sans,Arial,Helvetica,sans-serif`), "<text ")
	for i, width := range c.widths {
		parts[i+1] = fmt.Sprintf(`textLength="%.1f" lengthAdjust="spacingAndGlyphs" %s`, width, parts[i+1])
	}
	return strings.Join(parts, "<text ")
}

// A measuring canvas notes the width of each text, by which gonum placed it.
type measuring struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (m *measuring) FillString(face font.Face, at vg.Point, s string) {
	m.widths = append(m.widths, face.Width(s))
	m.Canvas.FillString(face, at, s)
}

// WritePNG writes the figure at a resolution fit for print.
func (f *Figure) WritePNG(w io.Writer) error {
	c := vgimg.NewWith(vgimg.UseWH(f.Width, f.height()), vgimg.UseDPI(300))
	f.draw(draw.New(c))
	_, err := vgimg.PngCanvas{Canvas: c}.WriteTo(w)
	return err
}

func (f *Figure) height() vg.Length {
	_, rows := f.placeKey()
	h := 2*margin + lineStep*vg.Length(rows+1)
	for _, p := range f.Panels {
		h += p.Height
	}
	return h
}

const swatch = vg.Length(14)

// placeKey flows the key's entries into rows, and gives each one's x and row.
func (f *Figure) placeKey() (places []vg.Point, rows int) {
	x := f.Width
	for _, e := range f.Key {
		width := swatch + 4 + textStyle(Ink, textSize).Width(Label(e.Name))
		if x+width > f.Width-2*margin {
			x, rows = 0, rows+1
		}
		places, x = append(places, vg.Point{X: x, Y: vg.Length(rows)}), x+width+12
	}
	return places, rows
}

func (f *Figure) draw(c draw.Canvas) {
	fillBox(c, Paper, c.Min.X, c.Min.Y, c.Max.X, c.Max.Y)
	c = draw.Crop(c, margin, -margin, margin, -margin)
	source := textStyle(Grey, textSize-1.5)
	source.XAlign = text.XRight
	c.FillText(source, vg.Point{X: c.Max.X, Y: c.Min.Y}, figure.Shorten(strings.Map(inXML, f.Source), int(f.Width/4.2)))

	places, rows := f.placeKey()
	for i, e := range f.Key {
		e.draw(c, vg.Point{X: c.Min.X + places[i].X, Y: c.Max.Y - (places[i].Y-0.6)*lineStep})
	}

	// The panels' data areas line up, whatever the width of their tick labels.
	top := c.Max.Y - vg.Length(rows)*lineStep
	areas := make([]draw.Canvas, len(f.Panels))
	left, right := c.Min.X, c.Max.X
	for i, p := range f.Panels {
		areas[i] = c
		areas[i].Max.Y, areas[i].Min.Y = top-6, top-p.Height
		top -= p.Height
		data := p.DataCanvas(areas[i])
		left, right = max(left, data.Min.X), min(right, data.Max.X)
	}
	for i, p := range f.Panels {
		data := p.DataCanvas(areas[i])
		p.Draw(draw.Crop(areas[i], left-data.Min.X, right-data.Max.X, 0, 0))
	}
}

func (e Entry) draw(c draw.Canvas, at vg.Point) {
	switch {
	case e.Shape != nil:
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: e.Color, Radius: 3, Shape: e.Shape},
			vg.Point{X: at.X + swatch/2, Y: at.Y})
	case e.Line:
		c.StrokeLine2(draw.LineStyle{Color: e.Color, Width: 1.5, Dashes: e.Dashes}, at.X, at.Y, at.X+swatch, at.Y)
	default:
		fillBox(c, e.Color, at.X, at.Y-4, at.X+swatch, at.Y+4)
	}
	writeBeside(c, vg.Point{X: at.X + swatch + 4, Y: at.Y}, Label(e.Name), Ink, text.XLeft)
}

// writeBeside writes text whose small letters are centred on the point's height.
func writeBeside(c draw.Canvas, at vg.Point, s string, ink color.Color, align text.XAlignment) {
	style := textStyle(ink, textSize)
	style.XAlign, style.YAlign = align, text.YCenter
	c.FillText(style, vg.Point{X: at.X, Y: at.Y + 1.2}, s)
}
