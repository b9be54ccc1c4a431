package render

import (
	"fmt"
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

func (e *Experiment) figureTexts(f *result.TrialFigures) (texts []string) {
	for _, cell := range e.figureCells(f) {
		texts = append(texts, cell.Text)
	}
	return texts
}

// textFigures sets each figure beside the energy in a table of its own, so that the lines fit the screen.
func (e *Experiment) textFigures() (lines []string) {
	for _, name := range e.figureNames() {
		shown := plaintext.Terminal(name)
		head := []string{"Figure", "mean " + shown, "change of " + shown, "change of energy"}
		lines = paragraphs(lines, e.armTable("rrr", head, func(a *result.Arm) []string {
			return []string{e.figureCell(&a.TrialFigures, name).Text, shortChange(a.FigureChanges[name]),
				shortChange(a.EnergyChange)}
		}))
	}
	return lines
}

// addFigureColumns puts the mean and the change of each figure into the table of arms, before the given column.
func (e *Experiment) addFigureColumns(t *page.Table, before int) {
	for _, name := range slices.Backward(e.figureNames()) {
		t.Head = slices.Insert(t.Head, before, "Change of\n"+plaintext.Terminal(name), plaintext.Terminal(name))
		for i, a := range e.Arms {
			mean := fielded(e.figureCell(&a.TrialFigures, name), fmt.Sprintf("arms.%d.figures.%s", i, name))
			t.Rows[i].Cells = slices.Insert(t.Rows[i].Cells, before, changeCell(a.FigureChanges[name]), mean)
		}
	}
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
