package render

import (
	"maps"
	"slices"

	"golang.org/x/perf/benchfmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/text/quantity"
)

// figureNames lists the figures of the load.
func (e *Experiment) figureNames() []string { return slices.Sorted(maps.Keys(e.FigureUnits)) }

// figureHeads has a heading for each of them.
func (e *Experiment) figureHeads() (heads []string) {
	for _, name := range e.figureNames() {
		heads = append(heads, plaintext.Terminal(name))
	}
	return heads
}

func (e *Experiment) figureCell(f *result.TrialFigures, name string) page.Cell {
	return knownCell(f.LoadFigure(name), func(x float64) string { return result.InUnit(x, e.FigureUnits[name]) })
}

func (e *Experiment) figureCells(f *result.TrialFigures) (cells []page.Cell) {
	for _, name := range e.figureNames() {
		cells = append(cells, e.figureCell(f, name))
	}
	return cells
}

// figureColumn shows the mean of a figure. Its heading is the figure's name, after lead.
func (e *Experiment) figureColumn(lead, name string) column {
	return column{lead + plaintext.Terminal(name), "figures." + name,
		func(a *result.Arm) page.Cell { return e.figureCell(&a.TrialFigures, name) }}
}

func (e *Experiment) figureChangeColumn(lead, name string) column {
	return changeColumn(lead+plaintext.Terminal(name), "figure_changes."+name,
		func(a *result.Arm) *result.Change { return a.FigureChanges[name] })
}

// textFigures sets each figure beside the energy in a table of its own, so that the lines fit the screen.
func (e *Experiment) textFigures() (lines []string) {
	for _, name := range e.figureNames() {
		lines = paragraphs(lines, textOfTable("lr", e.armTable("Figure", e.figureColumn("mean ", name),
			e.figureChangeColumn("change of ", name), energyChangeColumn("change of energy"))))
	}
	return lines
}

// figureColumns names the CSV's columns for the figures of a trial and their changes in its arm.
func (e *Experiment) figureColumns() (names []string) {
	for _, name := range e.figureNames() {
		column := "figure_" + plaintext.Terminal(name)
		change := "arm_" + column + "_change"
		names = append(names, column, change, change+"_low", change+"_high")
	}
	return names
}

func (e *Experiment) figureRow(t *result.Trial, a *result.Arm) (cells []string) {
	for _, name := range e.figureNames() {
		cells = append(append(cells, numberCell(t.LoadFigure(name))), boundCells(a.FigureChanges[name])...)
	}
	return cells
}

// withFigures adds a trial's figures to its line of Go's benchmark format.
func (e *Experiment) withFigures(r *benchfmt.Result, t *result.Trial) *benchfmt.Result {
	suffixes := map[quantity.Unit]string{quantity.Seconds: "-sec", quantity.Bytes: "-bytes"}
	for _, name := range e.figureNames() {
		if x := t.LoadFigure(name); x != nil {
			unit := benchName(name) + suffixes[e.FigureUnits[name]]
			r.Values = append(r.Values, benchfmt.Value{Value: *x, Unit: unit})
		}
	}
	return r
}

func bytesText(x float64) string { return figure.Bytes(int64(x)) }
