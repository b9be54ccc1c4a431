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
	"leadfoot/analysis/internal/measure/stackprof"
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

// WriteHTML writes one page that needs no network, with a differential flame
// graph and all three views.
func (r *Report) WriteHTML(w io.Writer) error {
	parts, err := template.New("").Parse(pageParts)
	if err != nil {
		return err
	}
	list := func(field string, changes []Change, keys []int) template.HTML {
		var markup strings.Builder
		err = errors.Join(err, parts.ExecuteTemplate(&markup, "changes", r.changeList(field, changes, keys)))
		return template.HTML(markup.String())
	}
	var flame strings.Builder
	err = parts.ExecuteTemplate(&flame, "flame", r.flameGraph(mostFrames))
	all, weights, shape := r.changeKeys()

	p := page.Page{
		Kind: "diff", Subject: "A: " + r.A.Name + " · B: " + r.B.Name,
		Source:     *cmp.Or(r.A.Source, r.B.Source, new(recording.Source("pprof"))),
		Provenance: "A " + r.A.describe() + " · B " + r.B.describe(),
		Answer:     r.answer(), Detail: r.summary(),
		Warnings: r.Warnings, Style: template.CSS(pageStyle), Script: template.JS(pageScript),
	}
	graph := page.Section{ID: "graph", Title: "Differential flame graph", Markup: template.HTML(flame.String())}
	if len(r.Changes) == 0 {
		p.Lead = graph
	} else {
		p.Lead = page.Section{
			ID: "changes", Title: "What explains the difference", Markup: list("changes", r.Changes, all),
		}
		p.Sections = append(p.Sections, graph)
	}
	if more := len(all) - len(r.Changes); more > 0 {
		p.Lead.Notes = []string{fmt.Sprintf(`%d more above noise: see "Weights alone" and "Shape alone".`, more)}
	}
	p.Sections = append(p.Sections,
		page.Section{ID: "totals", Title: "Totals", Table: r.totals(), Half: true},
		page.Section{ID: "method", Title: "Overlap and noise", Half: true, Notes: []string{
			"For each path of calls, take the smaller of the two sides' shares. The overlap is their sum. " +
				"Each row of changes shows it once that change and all larger ones are applied.",
			r.noiseNote(),
		}},
		page.Section{
			ID: "weights", Title: "Weights alone: " + figure.Count(int64(len(weights)), "change"), Folded: true,
			Markup: list("weights.changes", r.Weights.Changes, weights), Notes: []string{r.weightsSummary()},
		},
		page.Section{
			ID: "shape", Title: "Shape alone: " + figure.Count(int64(len(shape)), "change"), Folded: true,
			Markup: list("shape.changes", r.Shape.Changes, shape), Notes: []string{r.shapeSummary()},
		})
	if caution := r.caution(); caution != "" {
		p.Answer, p.Detail = caution, p.Answer+" "+p.Detail
	}
	if b := r.B.Source; b != nil && *b == recording.Simulated {
		p.Source = *b
	}
	if err != nil {
		return err
	}
	return p.Write(w)
}

// answer gives the totals and the largest change in one sentence.
func (r *Report) answer() string {
	totals := fmt.Sprintf("%s is %s in A and %s in B", r.quantity(), r.weight(r.A.Total), r.weight(r.B.Total))
	if len(r.Changes) == 0 {
		return totals + ", and no single change stands above noise."
	}
	if r.weight(r.A.Total) != r.weight(r.B.Total) {
		totals += " (" + relative(r.A.Total, r.B.Total) + ")"
	}
	const longestName = 60
	c := r.Changes[largest(r.Changes)]
	short := func(function string) string { return figure.Shorten(withoutFolders(function), longestName) }
	name := short(c.function())
	if stackprof.RoleOf(c.Path) != stackprof.Application {
		name = "the garbage collector's " + name
	}
	what := "in " + name
	switch kind := cct.Kind(c.Kind); {
	case len(c.Path) == 0:
		what = "in all of the code alike"
	case kind == cct.Rename:
		return fmt.Sprintf("%s, and the main change is that %s was renamed to %s.", totals, short(c.Was), name)
	case kind == cct.Insert:
		what = "a new call of " + name
	case kind == cct.Delete:
		what = "that a call of " + name + " is gone"
	}
	return fmt.Sprintf("%s, and the main change is %s (%s).", totals, what, r.signed(c.Delta))
}

// largest returns the index of the change that adds or saves most. A rename may rank first and do neither.
func largest(changes []Change) (index int) {
	for i, c := range changes {
		if math.Abs(c.Delta) > math.Abs(changes[index].Delta) {
			index = i
		}
	}
	return index
}

// changeKeys returns the indexes by which frames name their changes: those of all, and those of each view.
func (r *Report) changeKeys() (all, weights, shape []int) {
	for i, c := range r.result.Changes {
		all = append(all, i)
		if c.Kind == cct.Weight {
			weights = append(weights, i)
		} else {
			shape = append(shape, i)
		}
	}
	return all, weights, shape
}

// A changeList is a table of changes with a bar for each.
type changeList struct {
	// Whole is the difference of the totals, which gives the bars a scale.
	Whole changeFigures
	Rows  []changeRow
	// Zero is where the bars start, in percent of their column.
	Zero float64
	// Largest is the index of a row.
	Largest int
	Scrolls bool
}

type changeRow struct {
	Key, Rank                       int
	Kind, Function, Detail, Callers string
	changeFigures
}

type changeFigures struct {
	Delta, Overlap page.Cell
	// Width is that of the bar, in percent of its column.
	Width float64
	Less  bool
}

// changeList lays out the changes that the JSON has in field.
func (r *Report) changeList(field string, changes []Change, keys []int) changeList {
	low, high := min(0, r.Delta), max(0, r.Delta)
	for _, c := range changes {
		low, high = min(low, c.Delta), max(high, c.Delta)
	}
	percent := func(x float64) float64 { return math.Round(1000*math.Abs(x)/cmp.Or(high-low, 1)) / 10 }
	figures := func(path string, delta, overlap float64) changeFigures {
		return changeFigures{
			Delta:   page.Cell{Text: r.signed(delta), Value: &delta, Field: path + "delta"},
			Overlap: page.Cell{Text: figure.Percent(overlap), Value: &overlap, Field: path + "overlap"},
			Width:   percent(delta), Less: delta < 0,
		}
	}
	list := changeList{
		Whole: figures("", r.Delta, r.Overlap), Zero: percent(low), Largest: largest(changes),
		Scrolls: len(changes) > mostListed,
	}
	for i, c := range changes {
		row := changeRow{
			Key: keys[i], Rank: i + 1, Kind: c.Kind, Function: c.function(), Detail: r.detail(c),
			changeFigures: figures(fmt.Sprintf("%s.%d.", field, i), c.Delta, c.Overlap),
		}
		if callers := c.callers(); len(callers) > 0 {
			row.Callers = nearestCallers(callers, figure.Columns)
		}
		list.Rows = append(list.Rows, row)
	}
	return list
}

// withoutFolders drops the start of a function's package, which would fill a frame before the name began.
func withoutFolders(function string) string {
	name, _, _ := strings.Cut(function, "[")
	return function[strings.LastIndexByte(name, '/')+1:]
}
