package render

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
)

// PlotOptions chooses a single plot.
type PlotOptions struct {
	// Name is, for a run, "timeline", "cost" (with and without GC), "cycle" (the average one), "heap" (energy against
	// live heap) or "split" (where the joules went). For an experiment it is "change", "cap", "frontier", "mmu",
	// "frequency", "order", "suite" or "memory". Empty is the first that applies.
	Name string
	// From and To narrow "timeline" and "heap", counted from the start of the report. A To
	// of zero is its end.
	From, To time.Duration
	// Format is "svg", "png" or "pdf". Empty is "svg".
	Format string
}

// WritePlot writes one plot, which says on it whether it is simulated or
// measured. It reads the recording again. If that lacks what the plot shows,
// nothing is written and the error says so.
func (r *Run) WritePlot(w io.Writer, o PlotOptions) error {
	var timeline result.Timeline
	var marks *cycleMarks
	name := cmp.Or(o.Name, "timeline")
	q, err := r.plotQuery(o)
	if err == nil && (name == "timeline" || name == "cycle") {
		var timelines []result.Timeline
		timelines, err = r.timelines(q)
		timeline = timelines[0]
	}
	if err == nil && (name == "timeline" || name == "heap") {
		marks, err = r.readMarks(q.Start, q.End, 0)
	}
	if err != nil {
		return err
	}
	return writePlot(w, o, []namedPlot{
		{name: "timeline", needs: "power, frequency or cycles", narrows: true,
			draw: func() *chart.Figure { return r.timelineFigure(timeline, marks) }},
		{name: "cost", needs: "a cost of GC", draw: r.costFigure},
		{name: "cycle", needs: "cycles and readings of power during them",
			draw: func() *chart.Figure { return r.cycleFigure(timeline.AverageCycle) }},
		{name: "heap", needs: "cycles with heap sizes", narrows: true,
			draw: func() *chart.Figure { return r.heapFigure(marks) }},
		{name: "split", needs: "the run's energy and the idle power", draw: r.splitFigure},
	})
}

// plotQuery asks for the part of the run between From and To.
func (r *Run) plotQuery(o PlotOptions) (measure.Query, error) {
	q := r.query(staticPoints, staticPoints)
	q.AverageCycle = o.Name == "cycle"
	length := q.End.Sub(q.Start)
	q.Start, q.End = q.Start.Add(min(max(0, o.From), length)), q.Start.Add(min(cmp.Or(o.To, length), length))
	if q.Start >= q.End && (o.From != 0 || o.To != 0) {
		return q, errors.New("no part of the run lies between those times; it lasted " + figure.Seconds(r.DurationS))
	}
	return q, nil
}

// A namedPlot is a plot that users can ask for. draw returns nil if the report lacks what it needs.
type namedPlot struct {
	name, needs string
	// narrows is set if the plot obeys From and To.
	narrows bool
	draw    func() *chart.Figure
}

// writePlot writes the one of plots that o names, or else the first.
func writePlot(w io.Writer, o PlotOptions, plots []namedPlot) error {
	var names []string
	for _, p := range plots {
		names = append(names, p.name)
	}
	i := slices.Index(names, cmp.Or(o.Name, names[0]))
	if i < 0 {
		return fmt.Errorf("there is no plot %q; choose from %s", o.Name, strings.Join(names, ", "))
	}
	if !plots[i].narrows && (o.From != 0 || o.To != 0) {
		return fmt.Errorf("the plot %q cannot be narrowed; From and To are for a run's timeline and heap", names[i])
	}
	switch f := plots[i].draw(); {
	case f == nil:
		return fmt.Errorf("this plot needs %s, which the report lacks; its text says why", plots[i].needs)
	case o.Format == "png":
		return f.WritePNG(w)
	case o.Format == "pdf":
		return f.WritePDF(w)
	case o.Format == "svg" || o.Format == "":
		return f.WriteSVG(w)
	}
	return fmt.Errorf("a plot has no format %q; choose svg, png or pdf", o.Format)
}

// staticPoints is about twice the points of a plot's width.
const staticPoints = 1500

// The tints of the phases, and the colours of a panel's lines.
var (
	markTint   = chart.Faint(chart.Orange, 0.2)
	pauseTint  = chart.Faint(chart.Vermilion, 0.6)
	sweepTint  = chart.Faint(chart.Grey, 0.14)
	clockInks  = []color.NRGBA{chart.Ink, chart.Purple, chart.Vermilion, chart.Sky}
	heapInks   = []color.NRGBA{chart.Green, chart.Grey}
	powerInks  = []color.NRGBA{chart.Blue}
	phaseTints = [4]color.NRGBA{pauseTint, markTint, pauseTint, sweepTint}
)

func (r *Run) curveOf(s result.Series, ink color.NRGBA) chart.Curve {
	c := chart.Curve{Line: draw.LineStyle{Color: ink, Width: 0.7}, Steps: true}
	if s.Bin > 0 {
		c.Band = chart.Faint(ink, 0.3)
	}
	for _, p := range s.Points {
		c.Points = append(c.Points, chart.Point{X: r.Origin.Window.Seconds(p.At), Y: p.Mean, Low: p.Low, High: p.High})
	}
	return c
}

const panelHeight = 185

func (r *Run) cycleFigure(average result.AverageCycle) *chart.Figure {
	if len(average.Bins) < 2 {
		return nil
	}
	unit, size := figure.Unit(average.Length.Seconds(), "s")
	p := chart.NewPlot("Time from the start of the cycle ("+unit+")", "Power (W)")
	at := 0.0
	for i, s := range r.Phases.All() {
		if s.DurationS != nil {
			end := at + *s.DurationS/float64(r.Listed().Count)/size
			p.Add(chart.Shade{Ranges: [][2]float64{{at, end}}, Color: phaseTints[i]})
			at = end
		}
	}
	if r.Origin.Runtime().OnlyPauses {
		p.Add(chart.Shade{Ranges: [][2]float64{{0, r.MeanCycleS() / size}}, Color: pauseTint})
	}
	key := phaseKey([3]bool{r.Phases.Mark.DurationS != nil, true, r.Phases.Sweep.DurationS != nil})
	spread := chart.Curve{Band: chart.Faint(chart.Blue, 0.14)}
	mean := chart.Curve{Band: chart.Faint(chart.Blue, 0.4), Line: draw.LineStyle{Color: chart.Blue, Width: 1.2}}
	for _, b := range average.Bins {
		x := b.At.Seconds() / size
		spread.Points = append(spread.Points,
			chart.Point{X: x, Y: b.Watts, Low: b.Watts - b.Deviation, High: b.Watts + b.Deviation})
		mean.Points = append(mean.Points,
			chart.Point{X: x, Y: b.Watts, Low: b.Watts - b.Margin, High: b.Watts + b.Margin})
	}
	p.Add(spread, mean)
	chart.Pad(&p.Y, 0.1)
	key = append(key, chart.Entry{Name: "mean, 95%", Color: mean.Band},
		chart.Entry{Name: "± 1 s.d.", Color: spread.Band})
	return &chart.Figure{Source: r.provenance(), Width: chart.Narrow, Key: key,
		Panels: []chart.Panel{{Plot: p, Height: panelHeight}}}
}

// heapFigure plots each cycle's energy against its live heap, or its time where
// energy is not known.
func (r *Run) heapFigure(marks *cycleMarks) *chart.Figure {
	quantity, unit := "Energy of a cycle", "J"
	names := []string{"drawn during the cycle", r.byShape("caused by mark and pauses", "caused by the pause")}
	all := []chart.Dots{marks.during, marks.caused}
	if len(all[0].Points) == 0 {
		quantity, unit, names, all = "Length of a cycle", "s", []string{"one cycle"}, []chart.Dots{marks.lengths}
	}
	if len(all[0].Points) == 0 {
		return nil
	}
	_, _, _, top := all[0].DataRange()
	unit, size := figure.Unit(top, unit)
	p := chart.NewPlot(r.heapWords()+" (MB)", quantity+" ("+unit+")")
	f := &chart.Figure{Source: r.provenance(), Width: chart.Narrow,
		Panels: []chart.Panel{{Plot: p, Height: panelHeight}}}
	for i, d := range all {
		for j := range d.Points {
			d.Points[j].Y /= size
		}
		if p.Add(d); len(d.Points) > 0 {
			f.Key = append(f.Key, chart.Entry{Name: names[i], Color: d.Glyph.Color, Shape: d.Glyph.Shape})
		}
	}
	chart.Pad(&p.X, 0.06)
	chart.FromZero(&p.Y)
	return f
}

// A portion is some of a run's energy.
type portion struct {
	name   string
	joules float64
	ink    color.NRGBA
}

// portions divides the run's energy as finely as is known, or returns nil.
func (r *Run) portions() []portion {
	grey := chart.Faint(chart.Grey, 0.6)
	if s := r.Split; s != nil && !r.neverCollected() {
		all := []portion{{"idle board", s.IdleJ, grey}, {"application", s.ApplicationJ, chart.Blue}}
		if r.Phases.Mark.DurationS != nil {
			all = append(all, portion{"GC: sweep termination", s.SweepTerminationJ, chart.Vermilion},
				portion{"GC: mark", s.MarkJ, chart.Orange},
				portion{"GC: mark termination", s.MarkTerminationJ, chart.Vermilion})
		}
		if len(r.Kinds) > 0 {
			all = append(all, portion{"GC: pauses", s.PauseJ, chart.Vermilion})
		}
		return append(all, portion{"other, unexplained", s.OtherJ, chart.Purple})
	}
	idle := r.IdleJ()
	if r.EnergyJ == nil || idle == nil {
		return nil
	}
	work := "all work, GC included"
	if r.neverCollected() {
		work = "all work"
	}
	return []portion{{"idle board", *idle, grey}, {work, *r.EnergyJ - *idle, chart.Blue}}
}

func (r *Run) splitFigure() *chart.Figure {
	portions := r.portions()
	if portions == nil {
		return nil
	}
	unit, size := figure.Unit(*r.EnergyJ, "J")
	p := chart.NewPlot("Energy ("+unit+")", "")
	var names []string
	notes := chart.Notes{Level: true}
	for i, part := range portions {
		y, x := -float64(i), part.joules/size
		p.Add(chart.Boxes{{Right: x, Bottom: y - 0.32, Top: y + 0.32, Color: part.ink}})
		names = append(names, part.name)
		text := figure.SI(part.joules, "J") + ", " + shareText(r.ShareOf(new(math.Abs(part.joules))))
		notes.Notes = append(notes.Notes, chart.Note{X: max(0, x), Y: y, Text: text})
	}
	p.Add(notes)
	chart.Rows(p, names)
	p.X.Max *= 1.5 // Room for the longest bar's note.
	return &chart.Figure{Source: r.provenance(), Width: chart.Narrow, Panels: []chart.Panel{{Plot: p, Height: 160}}}
}
