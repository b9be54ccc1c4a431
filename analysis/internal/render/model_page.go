package render

import (
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// WriteHTML writes the model as one page that needs no network.
func (m Model) WriteHTML(w io.Writer) error { return m.page().Write(w) }

// WriteMarkdown writes the answer and the tables of that page.
func (m Model) WriteMarkdown(w io.Writer) error { return m.page().WriteMarkdown(w) }

// WritePlot writes the model's plot, which says on it whether it is simulated or measured.
func (m Model) WritePlot(w io.Writer, o PlotOptions) error {
	return writePlot(w, o, []namedPlot{{name: "cap", draw: m.capsFigure}})
}

func (m Model) page() page.Page {
	answer := m.answer()
	facts := []page.Fact{{Name: "Source", Value: m.provenance()}, {Name: "Design", Value: m.design()}}
	if len(m.Shared) > 0 {
		facts = append(facts, page.Fact{Name: "In every run", Value: plaintext.Terminal(strings.Join(m.Shared, " "))})
	}
	return page.Page{
		Kind: "model", Subject: plaintext.Command(m.Command), Source: m.Source, Provenance: m.provenance(),
		Answer: answer[0], Detail: strings.Join(answer[1:], " "), Warnings: safeWarnings(m.Warnings),
		Lead: leadOf("cap", "What each cap is predicted to do", m.capsFigure(),
			intervalsNote+" A cap pays only if its whole interval of energy lies below zero."),
		Tiles: []page.Tile{
			waitTile("The collector waits on memory", "collector_wait", m.CollectorWait),
			waitTile("The application waits", "application_wait", m.ApplicationWait),
		},
		Sections: []page.Section{
			{ID: "caps", Title: "Each cap", Table: m.capsTable(), Notes: []string{strings.Join(m.capsNotes(), " ")}},
			{ID: "clocks", Title: "The runs that were fitted", Table: m.clocksTable(),
				Notes: []string{m.idleSentence()}},
			{ID: "method", Title: "Method", Facts: facts},
		},
	}
}

func waitTile(name, path string, b result.Bounded) page.Tile {
	return page.Tile{Name: name, Cell: fielded(knownCell(&b.Estimate, wholePercent), path+".estimate"),
		Detail: fmt.Sprintf("of its time (%s to %s)", wholePercent(b.Low), wholePercent(b.High))}
}

// capsFigure plots the predicted changes against the cap. They are zero at the top clock.
func (m Model) capsFigure() *chart.Figure {
	p := chart.NewPlot("The cap during each cycle (MHz)", "Predicted change (%)")
	p.Y.Tick.Marker = chart.Ticks(8)
	p.Add(chart.Level{})
	lowest, top := float64(m.Caps[0].KHz)/1e3, float64(m.Clocks[len(m.Clocks)-1].KHz)/1e3
	var notes chart.Notes
	for q := range 2 {
		// The two stand a little apart, or their intervals would hide one another.
		marks, aside := chart.Changes{Glyph: chart.Glyph(q)}, (float64(q)-0.5)*(top-lowest)/100
		for _, c := range m.Caps {
			at := percentPoint([]*result.Change{&c.EnergyChange, &c.TimeChange}[q], float64(c.KHz)/1e3+aside)
			if marks.Points = append(marks.Points, at); q == 0 && m.isBest(c) {
				notes.Notes = []chart.Note{{X: at.X, Y: at.Y, Text: "best: " + figure.Hertz(1e3*float64(c.KHz))}}
			}
		}
		notes.Avoid = append(notes.Avoid, marks.Points...)
		line := draw.LineStyle{Color: marks.Glyph.Color, Width: 1}
		p.Add(chart.Curve{Points: append(marks.Points, chart.Point{X: top}), Line: line}, marks)
	}
	p.Add(notes)
	chart.Pad(&p.X, 0.04)
	chart.Pad(&p.Y, 0.1)
	return &chart.Figure{Source: m.provenance(), Width: chart.Narrow,
		Panels: []chart.Panel{{Plot: p, Height: panelHeight}},
		Key: []chart.Entry{chart.Named("energy", 0), chart.Named("time", 1),
			{Name: "no cap", Color: chart.Grey, Line: true, Dashes: chart.Dashed}}}
}
