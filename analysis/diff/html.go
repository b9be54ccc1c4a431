package diff

import (
	"cmp"
	_ "embed" // for the page's parts
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

var (
	//go:embed page.html
	pageParts string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

const (
	// narrowestFrame is about a pixel until one zooms in.
	narrowestFrame = 0.001
	// shades is the number of steps from grey to full colour in page.css.
	shades = 4
)

// WriteHTML writes one page that needs no network, with a differential flame
// graph and all three views.
func (r *Report) WriteHTML(w io.Writer) error {
	parts, err := template.New("").Parse(pageParts)
	if err != nil {
		return err
	}
	graph, root := flameGraph{report: r}, r.result.Frames(narrowestFrame)
	root.Name = "all"
	graph.add(root, 0, 0, 100/root.Width())
	var flame strings.Builder
	err = parts.ExecuteTemplate(&flame, "flame", graph)
	list := func(id, title string, changes []Change, notes ...string) page.Section {
		var markup strings.Builder
		err = errors.Join(err, parts.ExecuteTemplate(&markup, "changes", r.changeRows(changes)))
		return page.Section{ID: id, Title: title, Markup: template.HTML(markup.String()), Notes: notes}
	}
	p := page.Page{
		Kind: "diff", Subject: "A: " + r.A.Name + " · B: " + r.B.Name,
		Source:     *cmp.Or(r.A.Source, r.B.Source, new(recording.Source("pprof"))),
		Provenance: "A " + r.A.describe() + " · B " + r.B.describe(),
		Answer:     fmt.Sprintf("%s: %s in A, %s in B", r.quantity(), r.weight(r.A.Total), r.weight(r.B.Total)),
		Detail:     r.summary(), Warnings: r.Warnings, Style: template.CSS(pageStyle), Script: template.JS(pageScript),
		Sections: []page.Section{
			list("changes", "What explains the difference", r.Changes,
				"For each path of calls, take the smaller of the two sides' shares. The overlap is their sum. "+
					"Each row shows it once that change and all larger ones are applied. "+r.noiseNote()),
			{ID: "graph", Title: "Differential flame graph", Markup: template.HTML(flame.String())},
			{ID: "totals", Title: "Totals", Table: r.totalsTable()},
			list("weights", "Weights alone", r.Weights.Changes, r.weightsSummary()),
			list("shape", "Shape alone", r.Shape.Changes, r.shapeSummary()),
		},
	}
	if caution := r.caution(); caution != "" {
		p.Answer, p.Detail = caution, p.Answer+". "+p.Detail
	}
	if b := r.B.Source; b != nil && *b == recording.Simulated {
		p.Source = *b
	}
	if err != nil {
		return err
	}
	return p.Write(w)
}

func (r *Report) totalsTable() *page.Table {
	rows := r.totals()
	t := &page.Table{Head: rows[0], Rows: make([]page.Row, len(rows)-1)}
	for i, row := range rows[1:] {
		for _, text := range row {
			t.Rows[i].Cells = append(t.Rows[i].Cells, page.Cell{Text: text})
		}
	}
	return t
}

type changeRow struct {
	Rank                                   int
	Kind, Function, Detail, Delta, Overlap string
	Path                                   []string
}

func (r *Report) changeRows(changes []Change) (rows []changeRow) {
	for i, c := range changes {
		rows = append(rows, changeRow{
			i + 1, c.Kind, c.function(), r.detail(c), r.signed(c.Delta), figure.Percent(c.Overlap), c.Path,
		})
	}
	return rows
}

type flameGraph struct {
	report *Report
	Boxes  []flameBox
	Rows   int
}

// A flameBox's Left and Width are percentages.
type flameBox struct {
	Label, Title, Class string
	Row                 int
	Left, Width         float64
}

func (g *flameGraph) add(f *cct.Frame, row int, left, scale float64) {
	// A package's path would fill the box before the function's name began.
	name, _, _ := strings.Cut(f.Name, "[")
	box := flameBox{
		Label: f.Name[strings.LastIndexByte(name, '/')+1:], Class: string(f.Edit), Row: row,
		Left: math.Round(1e4*left) / 1e4, Width: math.Round(1e4*f.Width()*scale) / 1e4,
		Title: fmt.Sprintf("%s\n%s to %s (%s)",
			f.Name, g.report.weight(f.A), g.report.weight(f.B), g.report.signed(f.B-f.A)),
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
	g.Boxes, g.Rows = append(g.Boxes, box), max(g.Rows, row+1)
	for _, child := range f.Children {
		g.add(child, row+1, left, scale)
		left += child.Width() * scale
	}
}
