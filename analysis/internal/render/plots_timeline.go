package render

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result"
)

// A lane is a panel of the timeline.
type lane struct {
	quantity, unit string
	lines          []result.Series
	inks           []color.NRGBA
}

// lanesOf returns the panels that have something to show.
func lanesOf(t result.Timeline) []lane {
	return slices.DeleteFunc([]lane{
		{"Power", "W", []result.Series{t.Power}, powerInks},
		{"Clock", "MHz", t.Clocks, clockInks},
		{"Heap", "MB", t.Heap, heapInks},
	}, func(l lane) bool { return len(l.lines) == 0 || len(l.lines[0].Points) == 0 })
}

func (r *Run) timelineFigure(w result.Timeline, marks *cycleMarks) *chart.Figure {
	lanes := lanesOf(w)
	if len(lanes) == 0 && r.Listed().Count == 0 || w.Start >= w.End {
		return nil
	}
	key := phaseKey([3]bool{!marks.shades[0].Empty(), !marks.shades[1].Empty(), !marks.shades[2].Empty()})
	f := &chart.Figure{Source: r.provenance(), Width: chart.Wide, Key: key}
	for i := range max(1, len(lanes)) {
		p := chart.NewPlot(r.timeLabel(), "")
		for _, s := range marks.shades {
			p.Add(s)
		}
		height := vg.Length(68)
		if len(lanes) == 0 {
			chart.Rows(p, []string{"GC"})
		} else {
			l := lanes[i]
			p.Y.Label.Text, p.Y.Tick.Marker = l.quantity+" ("+l.unit+")", chart.Ticks(4)
			for j, s := range l.lines {
				ink := l.inks[j%len(l.inks)]
				if p.Add(r.curveOf(s, ink)); len(l.lines) > 1 && j < len(l.inks) {
					f.Key = append(f.Key, chart.Entry{Name: s.Name, Color: ink, Line: true})
				}
			}
			if l.unit == "W" {
				height, p.Y.Tick.Marker = 150, chart.Ticks(6)
				if r.IdlePowerW != nil {
					p.Add(chart.Level{At: *r.IdlePowerW})
					f.Key = append(f.Key, chart.Entry{Name: "idle power", Color: chart.Grey, Line: true,
						Dashes: chart.Dashed})
				}
				chart.Pad(&p.Y, 0.06)
			} else {
				p.Y.Max *= 1.1
				chart.FromZero(&p.Y)
			}
		}
		p.X.Min, p.X.Max = r.Origin.Window.Seconds(w.Start), r.Origin.Window.Seconds(w.End)
		p.X.Tick.Marker = chart.Ticks(12)
		f.Panels = append(f.Panels, chart.Panel{Plot: p, Height: height})
	}
	return f.Stacked()
}
