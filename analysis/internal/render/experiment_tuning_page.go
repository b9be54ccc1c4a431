package render

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/text/quantity"
)

// addTuning fills in the page of a tuning.
func (e *Experiment) addTuning(p *page.Page) {
	p.Kind, p.Tiles = "tuning", e.choiceTiles()
	p.Detail = strings.Join(append([]string{p.Detail}, e.batterySentences()...), " ")
	p.Lead = leadOf("memory", "Energy against memory", e.memoryFigure(),
		"Each point is a run, against the baseline's mean. Lower is cheaper.")
	p.Style = "#paste dd { font-family: ui-monospace, monospace; font-size: 13px; user-select: all; }"
	p.Sections = []page.Section{
		{ID: "paste", Title: "What to set", Facts: e.linesToPaste()},
		{ID: "confirmation", Title: "The " + e.candidateWord() + " against the baseline", Table: e.confirmationTable()},
		{ID: "limits", Title: "Limits", Table: e.limitsTable()},
	}
	// The notes go under the last table that there is, and else into the answer.
	notes := strings.Join(e.tuningNotes(), " ")
	if p.Sections = withContent(p.Sections...); len(p.Sections) > 0 {
		p.Sections[len(p.Sections)-1].Notes = []string{notes}
	} else {
		p.Detail += " " + notes
	}
	for i, l := range e.Tuning.Limits {
		if l.Name != plan.MemoryLimit && !l.IsSlowdown() {
			name := plaintext.Terminal(l.Name)
			p.Sections = append(p.Sections, page.Section{ID: fmt.Sprint("limit", i), Half: true,
				Title: "Energy against " + name, Figure: e.tradeFigure(l, name)})
		}
	}
	p.Sections = append(p.Sections, page.Section{ID: "search", Title: "What was tried", Table: e.searchTable(),
		Notes: []string{"These are means of few runs. They guided the search, and have no verdict."}})
}

func (e *Experiment) choiceTiles() (tiles []page.Tile) {
	c := e.Choice
	if c == nil || c.Name == e.Baseline {
		return nil
	}
	tiles = append([]page.Tile{changeTile("Change of "+e.Basis.Words(), "choice.energy_change", &c.EnergyChange)},
		e.memoryTiles(slices.Index(e.names(), c.Name))...)
	if b := c.Battery; b != nil {
		tiles = append(tiles, page.Tile{Name: "Gained on a battery that lasts " + hoursText(b.BaselineH),
			Detail: figure.Between(b.LowH, b.HighH, b.GainedH) + " h",
			Cell:   fielded(knownCell(&b.GainedH, hoursText), "choice.battery.gained_h")})
	}
	return tiles
}

// memoryFigure is nil unless the experiment is a tuning.
func (e *Experiment) memoryFigure() *chart.Figure {
	if e.Tuning == nil {
		return nil
	}
	memory := result.Limit{Limit: plan.Limit{Name: plan.MemoryLimit}}
	for _, l := range e.Tuning.Limits {
		if l.Name == plan.MemoryLimit {
			memory = l
		}
	}
	return e.tradeFigure(memory, "peak memory")
}

// The kinds of run in a plot of a tuning, in the order in which they are drawn.
const (
	searchRun = iota
	beyondRun
	baselineRun
	candidateRun
)

// tradeFigure plots each run's energy against the figure that a limit is on. It draws the limit, unless that was not
// judged.
func (e *Experiment) tradeFigure(l result.Limit, name string) *chart.Figure {
	dots := []chart.Dots{
		searchRun:    {Glyph: draw.GlyphStyle{Color: chart.Grey, Radius: 2, Shape: draw.RingGlyph{}}},
		beyondRun:    {Glyph: draw.GlyphStyle{Color: chart.Vermilion, Radius: 3, Shape: draw.CrossGlyph{}}},
		baselineRun:  {Glyph: chart.Glyph(1)},
		candidateRun: {Glyph: chart.Glyph(0)},
	}
	base := e.BasisEnergy(&e.Arms[0].TrialFigures)
	unit, size := axisUnit(l)
	for _, t := range e.Trials {
		x, y := l.Of(&t.TrialFigures, e.Basis), result.Quotient(e.BasisEnergy(&t.TrialFigures), base)
		if x != nil && y != nil && t.LeftOutReason == "" {
			d := &dots[e.kindOfRun(&t)]
			d.Points = append(d.Points, chart.Point{X: *x / size, Y: 100 * (*y - 1)})
		}
	}
	if dots[baselineRun].Points == nil {
		return nil
	}
	p := chart.NewPlot(strings.ToUpper(name[:1])+name[1:]+unit, "Energy change (%)")
	var key []chart.Entry
	for i, name := range []string{"search", "beyond a limit", "baseline", e.Tuning.Candidate} {
		if d := dots[i]; d.Points != nil {
			p.Add(d)
			key = append(key, chart.Entry{Name: name, Color: d.Glyph.Color, Shape: d.Glyph.Shape})
		}
	}
	if l.Baseline != nil {
		p.Add(chart.Level{At: l.Value / size, Upright: true})
		key = append(key, chart.Entry{Name: l.Words(), Color: chart.Grey, Line: true, Dashes: chart.Dashed})
	}
	chart.Pad(&p.X, 0.08)
	chart.Pad(&p.Y, 0.1)
	return e.figureOf(key, chart.Panel{Plot: p, Height: panelHeight})
}

func (e *Experiment) kindOfRun(t *result.Trial) int {
	switch t.Arm {
	case e.Baseline:
		return baselineRun
	case e.Tuning.Candidate:
		return candidateRun
	}
	for _, l := range e.Tuning.Limits {
		if x := l.Of(&t.TrialFigures, e.Basis); x != nil && !l.IsSlowdown() && !l.Allows(*x) {
			return beyondRun
		}
	}
	return searchRun
}

// axisUnit returns what follows the name of a limit's axis, and the size of that unit.
func axisUnit(l result.Limit) (label string, size float64) {
	switch {
	case l.Name == plan.MemoryLimit, l.Unit == quantity.Bytes:
		return " (MiB)", 1 << 20
	case l.Unit == quantity.Fraction:
		return " (%)", 0.01
	case l.Unit == quantity.Seconds:
		label, size = figure.Unit(l.Value, "s")
		return " (" + label + ")", size
	}
	return "", 1
}
