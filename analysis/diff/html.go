package diff

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"leadfoot/analysis/internal/cct"
	"leadfoot/analysis/internal/figure"
	"leadfoot/recording"
)

//go:embed page.html
var pageSource string

const (
	// narrowestFrame is about a pixel until one zooms in.
	narrowestFrame = 0.001
	// shades is the number of steps from grey to full colour in page.html.
	shades = 4
)

type page struct {
	*Report
	Simulated      bool
	AboutA, AboutB string
	Totals         [][]string
	Summary, Noise string
	Together       pageSection
	Views          []pageSection
	Frames         []pageFrame
	Rows           int
}

type pageSection struct {
	Title, Summary string
	Changes        []pageChange
}

type pageChange struct {
	Rank                                   int
	Kind, Function, Detail, Delta, Overlap string
	Callers                                []string
}

// A pageFrame is a box of the flame graph. Left and Width are percentages.
type pageFrame struct {
	Label, Title, Class string
	Row                 int
	Left, Width         float64
}

// WriteHTML writes one page that needs no network, with a differential flame
// graph and all three views.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("diff").Parse(pageSource)
	if err != nil {
		return err
	}
	p := page{Report: r, AboutA: r.A.describe(), AboutB: r.B.describe(), Totals: r.totals(), Summary: r.summary(), Noise: r.noiseNote()}
	for _, s := range []*recording.Source{r.A.Source, r.B.Source} {
		p.Simulated = p.Simulated || s != nil && *s == recording.Simulated
	}
	p.Together = p.section("What explains the difference", "", r.Changes)
	p.Views = []pageSection{p.section("Weights alone", r.weightsSummary(), r.Weights.Changes), p.section("Shape alone", r.shapeSummary(), r.Shape.Changes)}
	root := r.result.Frames(narrowestFrame)
	root.Name = "all"
	p.addFrame(root, 0, 0, 100/root.Width())
	return t.Execute(w, p)
}

func (p *page) section(title, summary string, changes []Change) pageSection {
	s := pageSection{Title: title, Summary: summary}
	for i, c := range changes {
		s.Changes = append(s.Changes, pageChange{i + 1, c.Kind, c.function(), p.detail(c), p.signed(c.Delta), figure.Percent(c.Overlap), c.callers()})
	}
	return s
}

func (p *page) addFrame(f *cct.Frame, row int, left, scale float64) {
	// A package's path would fill the box before the function's name began.
	name, _, _ := strings.Cut(f.Name, "[")
	box := pageFrame{
		Label: f.Name[strings.LastIndexByte(name, '/')+1:], Class: string(f.Edit), Row: row,
		Left: math.Round(1e4*left) / 1e4, Width: math.Round(1e4*f.Width()*scale) / 1e4,
		Title: fmt.Sprintf("%s\n%s to %s (%s)", f.Name, p.weight(f.A), p.weight(f.B), p.signed(f.B-f.A)),
	}
	switch f.Edit {
	case cct.Rename:
		box.Title += "\nwas " + f.Was
	case cct.Insert:
		box.Title += "\nonly in B"
	case cct.Delete:
		box.Title += "\nonly in A"
	}
	if f.Differs {
		hue := "more"
		if f.B < f.A {
			hue = "less"
		}
		box.Class += fmt.Sprintf(" %s%.0f", hue, math.Ceil(shades*math.Abs(f.B-f.A)/max(f.A, f.B)))
	}
	p.Frames, p.Rows = append(p.Frames, box), max(p.Rows, row+1)
	for _, child := range f.Children {
		p.addFrame(child, row+1, left, scale)
		left += child.Width() * scale
	}
}
