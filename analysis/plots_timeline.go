package analysis

import (
	"cmp"
	"errors"
	"image/color"
	"slices"
	"time"

	"gonum.org/v1/plot/vg"

	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/measure/track"
	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result/figure"
)

// A lane is a panel of the timeline.
type lane struct {
	quantity, unit string
	series         []series
	inks           []color.NRGBA
}

// lanes returns the panels that have something to show.
func (r *Report) lanes(power series, w track.Window, most int64) []lane {
	return slices.DeleteFunc([]lane{
		{"Power", "W", withPoints([]series{power}), powerInks},
		{"Clock", "MHz", r.clockSeries(w, most), clockInks},
		{"Heap", "MB", r.heapSeries(w, most), heapInks},
	}, func(l lane) bool { return len(l.series) == 0 })
}

func (r *Report) windowFigure(from, to time.Duration) (*chart.Figure, error) {
	w := track.Window{Start: r.run.Start.Add(max(0, from)), End: r.run.Start.Add(min(cmp.Or(to, r.run.Duration()), r.run.Duration()))}
	if w.Start >= w.End {
		return nil, errors.New("no part of the run lies between those times; it lasted " + figure.Seconds(r.DurationS))
	}
	var power *powerTrack
	err := r.readPower(func(t *rail.Trace) []func([]rail.Cell) {
		power = newPowerTrack(t, w, staticPoints)
		return []func([]rail.Cell){power.feed}
	})
	return r.timelineFigure(power.series(), w), err
}

// phaseShades returns the shading of the phases within a window, and its key.
func (r *Report) phaseShades(w track.Window) (shades []chart.Shade, key []chart.Entry) {
	shades = []chart.Shade{{Color: markTint}, {Color: pauseTint}, {Color: sweepTint}}
	for i := range r.Cycles {
		edges := edgesOf(r.run, i)
		for p, s := range [4]int{1, 0, 1, 2} {
			if edges[p+1] > w.Start && edges[p] < w.End {
				shades[s].Ranges = append(shades[s].Ranges, [2]float64{r.run.Seconds(edges[p]), r.run.Seconds(edges[p+1])})
			}
		}
	}
	for i, name := range []string{"mark", "pause", "sweep"} {
		if len(shades[i].Ranges) > 0 {
			key = append(key, chart.Entry{Name: name, Color: shades[i].Color})
		}
	}
	return shades, key
}

func (r *Report) timelineFigure(power series, w track.Window) *chart.Figure {
	lanes := r.lanes(power, w, staticPoints)
	if len(lanes) == 0 && len(r.Cycles) == 0 || w.Start >= w.End {
		return nil
	}
	shades, key := r.phaseShades(w)
	f := &chart.Figure{Source: r.provenance(), Width: chart.Wide, Key: key}
	for i := range max(1, len(lanes)) {
		p := chart.NewPlot("Time since the program started (s)", "")
		for _, s := range shades {
			p.Add(s)
		}
		height := vg.Length(68)
		if len(lanes) == 0 {
			chart.Rows(p, []string{"GC"})
		} else {
			l := lanes[i]
			p.Y.Label.Text, p.Y.Tick.Marker = l.quantity+" ("+l.unit+")", chart.Ticks(4)
			for j, s := range l.series {
				ink := l.inks[j%len(l.inks)]
				if p.Add(r.curveOf(s, ink)); len(l.series) > 1 && j < len(l.inks) {
					f.Key = append(f.Key, chart.Entry{Name: s.name, Color: ink, Line: true})
				}
			}
			if l.unit == "W" {
				height, p.Y.Tick.Marker = 150, chart.Ticks(6)
				if r.IdlePowerW != nil {
					p.Add(chart.Level{At: *r.IdlePowerW})
					f.Key = append(f.Key, chart.Entry{Name: "idle power", Color: chart.Grey, Line: true, Dashes: chart.Dashed})
				}
				chart.Pad(&p.Y, 0.06)
			} else {
				p.Y.Max *= 1.1
				chart.FromZero(&p.Y)
			}
		}
		p.X.Min, p.X.Max, p.X.Tick.Marker = r.run.Seconds(w.Start), r.run.Seconds(w.End), chart.Ticks(12)
		f.Panels = append(f.Panels, chart.Panel{Plot: p, Height: height})
	}
	return f.Stacked()
}
