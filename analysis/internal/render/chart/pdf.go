package chart

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"math"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// WritePDF writes the figure as one page of its own size, with the font embedded.
func (f *Figure) WritePDF(w io.Writer) error {
	size := fpdf.SizeType{Wd: f.Width.Points(), Ht: f.height().Points()}
	c := &pdfCanvas{doc: fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: size}), height: size.Ht}
	// The library writes to the font's bytes when it takes a subset.
	c.doc.AddUTF8FontFromBytes("sans", "", bytes.Clone(liberationsansregular.TTF))
	c.doc.AddPage()
	f.draw(draw.NewCanvas(c, f.Width, f.height()))
	return c.doc.Output(w)
}

// A pdfCanvas is a [vg.Canvas] for what figures draw. The one in gonum darkens colours that are partly transparent,
// and garbles text outside ASCII, such as "µs".
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
	// ink and line are set anew for each stroke, since Pop changes the document's state behind the library's back.
	ink  color.NRGBA
	line draw.LineStyle
}

// place turns a point into the library's coordinates, which start at the top.
func (c *pdfCanvas) place(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c *pdfCanvas) SetLineWidth(w vg.Length)                    { c.line.Width = w }
func (c *pdfCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) { c.line.Dashes = dashes }

func (c *pdfCanvas) SetColor(ink color.Color) { c.ink = color.NRGBAModel.Convert(ink).(color.NRGBA) }
func (c *pdfCanvas) Push()                    { c.doc.TransformBegin() }
func (c *pdfCanvas) Pop()                     { c.doc.TransformEnd() }
func (c *pdfCanvas) Rotate(radians float64)   { c.doc.TransformRotate(radians*180/math.Pi, 0, c.height) }
func (c *pdfCanvas) Translate(p vg.Point)     { c.doc.TransformTranslate(p.X.Points(), -p.Y.Points()) }
func (c *pdfCanvas) Scale(x, y float64)       { c.doc.TransformScale(100*x, 100*y, 0, c.height) }
func (c *pdfCanvas) Fill(path vg.Path)        { c.trace(path, "F") }

func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) {
	c.doc.SetErrorf("a plot cannot hold an image")
}

func (c *pdfCanvas) Stroke(path vg.Path) {
	if c.line.Width <= 0 {
		return
	}
	var dashes []float64
	for _, d := range c.line.Dashes {
		dashes = append(dashes, d.Points())
	}
	c.doc.SetLineWidth(c.line.Width.Points())
	c.doc.SetDashPattern(dashes, 0)
	c.trace(path, "D")
}

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.useInk()
	c.doc.SetFont("sans", "", face.Font.Size.Points())
	x, y := c.place(at)
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if r > math.MaxUint16 {
			return '?' // The font lacks it, and the library would panic.
		}
		return r
	}, s))
}

func (c *pdfCanvas) useInk() {
	r, g, b := int(c.ink.R), int(c.ink.G), int(c.ink.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(c.ink.A)/255, "Normal")
}

// trace draws a path, in which the only curves are the circles of glyphs.
func (c *pdfCanvas) trace(path vg.Path, style string) {
	c.useInk()
	for _, part := range path {
		switch x, y := c.place(part.Pos); part.Type {
		case vg.MoveComp:
			c.doc.MoveTo(x, y)
		case vg.LineComp:
			c.doc.LineTo(x, y)
		case vg.ArcComp:
			r := part.Radius.Points()
			c.doc.ArcTo(x, y, r, r, 0, part.Start*180/math.Pi, (part.Start+part.Angle)*180/math.Pi)
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	c.doc.DrawPath(style)
}
