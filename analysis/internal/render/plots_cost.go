package render

import (
	"image/color"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result/figure"
)

// costFigure sets the run's energy beside what it would have been had collection been free.
func (r *Run) costFigure() *chart.Figure {
	c, idle := r.GCCost, r.IdleJ()
	if c == nil || c.EnergyJ == 0 || r.EnergyJ == nil {
		return nil
	}
	free := max(0, *r.EnergyJ-c.EnergyJ)
	idleAnyway := min(max(0, *idle-c.DelayJ), free)
	// An estimate can exceed what the run drew, but the run's bar must not.
	fit := min(1, *r.EnergyJ/c.EnergyJ)
	portions := []portion{
		{"idle board", idleAnyway, chart.Faint(chart.Grey, 0.45)},
		{"the program's work", free - idleAnyway, chart.Blue},
		{"GC's work", fit * c.WorkJ, chart.Vermilion},
		{"GC's delay, at idle power", fit * c.DelayJ, chart.Faint(chart.Vermilion, 0.5)},
	}
	unit, size := figure.Unit(*r.EnergyJ, "J")
	p := chart.NewPlot("Energy ("+unit+")", "")
	f := &chart.Figure{Source: r.provenance(), Width: chart.Wide, Panels: []chart.Panel{{Plot: p, Height: 100}}}
	bar := func(from, joules, y float64, ink color.NRGBA) {
		p.Add(chart.Boxes{{Left: from / size, Right: (from + joules) / size,
			Bottom: y - 0.34, Top: y + 0.34, Color: ink}})
	}
	at := 0.0
	for i, part := range portions {
		if part.joules <= 0 {
			continue
		}
		if bar(at, part.joules, 0, part.ink); i < 2 {
			bar(at, part.joules, -1, part.ink)
		}
		at, f.Key = at+part.joules, append(f.Key, chart.Entry{Name: part.name, Color: part.ink})
	}
	low, high := max(0, *r.EnergyJ-c.HighJ)/size, max(0, *r.EnergyJ-c.LowJ)/size
	p.Add(chart.Across(low, high, -1, chart.Ink), chart.Notes{Level: true, Notes: []chart.Note{
		{X: at / size, Text: figure.SI(*r.EnergyJ, "J")},
		{X: high, Y: -1, Text: figure.SI(free, "J")},
	}})
	f.Key = append(f.Key, chart.Entry{Name: "bounds", Color: chart.Ink, Line: true})
	chart.Rows(p, []string{"this " + r.noun(), "with free GC"})
	p.X.Max *= 1.18 // Room for the notes.
	return f
}
