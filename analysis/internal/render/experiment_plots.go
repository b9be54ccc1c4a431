package render

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// WritePlot writes one plot, which says on it whether it is simulated or
// measured. If the experiment lacks what the plot shows, nothing is written and
// the error says so.
func (e *Experiment) WritePlot(w io.Writer, o PlotOptions) error {
	if o.Name == "" && len(e.Programs) > 0 {
		o.Name = "suite"
	}
	if o.Name == "" && e.Tuning != nil {
		o.Name = "memory"
	}
	return writePlot(w, o, []namedPlot{
		{name: "change", needs: "an arm with enough runs to compare",
			draw: func() *chart.Figure { return e.changeFigure(math.MaxInt) }},
		{name: "cap", needs: "an arm whose policy has a frequency", draw: e.capFigure},
		{name: "frontier", needs: "arms with changes of both energy and time", draw: e.frontierFigure},
		{name: "mmu", needs: "runs with cycles", draw: e.utilisationFigure},
		{name: "frequency", needs: "a record of the CPU's frequency", draw: e.frequencyFigure},
		{name: "order", needs: "runs", draw: e.orderFigure},
		{name: "suite", needs: "a suite with enough runs to compare", draw: e.suiteFigure},
		{name: "memory", needs: "the runs of a tuning", draw: e.memoryFigure},
	})
}

func (e *Experiment) figureOf(key []chart.Entry, panels ...chart.Panel) *chart.Figure {
	return &chart.Figure{Source: e.provenance(), Width: chart.Narrow, Key: key, Panels: panels}
}

// percentPoint returns a change as a point at x.
func percentPoint(c *result.Change, x float64) chart.Point {
	return chart.Point{X: x, Y: 100 * c.Estimate, Low: 100 * c.Low, High: 100 * c.High}
}

// rowPoint returns a change as a point in the row at y.
func rowPoint(c *result.Change, y float64) chart.Point {
	return chart.Point{X: 100 * c.Estimate, Y: y, Low: 100 * c.Low, High: 100 * c.High}
}

// rowsHeight is that of a panel with n named rows.
func rowsHeight(n int, each vg.Length) vg.Length { return 45 + each*vg.Length(n) }

// firstOf ends the label of a plot that has only the first of its rows.
func firstOf(most, all int) string {
	if all <= most {
		return ""
	}
	return fmt.Sprintf("\nthe first %d of %d", most, all)
}

// changeFigure has a row for each of the arms that use least energy, starting with the best.
func (e *Experiment) changeFigure(most int) *chart.Figure {
	if e.Bench != nil {
		return e.benchmarksFigure(most)
	}
	compared := slices.DeleteFunc(e.ranking(), func(i int) bool {
		return e.Arms[i].EnergyChange == nil && e.Arms[i].TimeChange == nil
	})
	if len(compared) == 0 {
		return nil
	}
	label := "Change from the baseline (%)"
	if e.isGrid() {
		label = "Change from no cap, or the baseline (%)"
	} else if e.Baseline != e.Arms[0].Name {
		label = "Change from " + chart.Label(e.Baseline) + " (%)"
	}
	p := chart.NewPlot(label+firstOf(most, len(compared)), "")
	if e.Arms[compared[0]].Name == e.Best {
		p.Add(chart.RowBand(0))
	}
	p.Add(chart.Level{Upright: true})
	var names []string
	var marks, withheld [2]chart.Changes
	for row, i := range compared[:min(most, len(compared))] {
		a, to := &e.Arms[i], &marks
		if a.Withheld != "" && a.EnergyChange != nil {
			to = &withheld
		}
		for q, c := range []*result.Change{a.EnergyChange, a.TimeChange} {
			if c != nil {
				to[q].Points = append(to[q].Points, rowPoint(c, 0.17-0.34*float64(q)-float64(row)))
			}
		}
		names = append(names, a.Name)
	}
	var key []chart.Entry
	for q, name := range []string{e.Basis.Words(), e.timeName()} {
		marks[q].Glyph, marks[q].Across = chart.Glyph(q), true
		withheld[q].Glyph, withheld[q].Across = chart.Glyph(q), true
		withheld[q].Glyph.Color = chart.Grey
		if p.Add(marks[q], withheld[q]); marks[q].Points != nil || withheld[q].Points != nil {
			key = append(key, chart.Named(name, q))
		}
	}
	if withheld[0].Points != nil {
		key = append(key, chart.Entry{Name: result.NoVerdict, Color: chart.Grey, Line: true})
	}
	chart.Rows(p, names)
	chart.Pad(&p.X, 0.04)
	return e.figureOf(key, chart.Panel{Plot: p, Height: max(85, rowsHeight(len(names), 20))})
}

func (e *Experiment) timeName() string {
	if e.Basis == result.PerOperation {
		return "time per operation"
	}
	return "time"
}

// familyOf names the arms that differ from this one only in their frequency.
func familyOf(a result.Arm) string {
	words := append([]string{a.PolicyName}, assignments(a.Env)...)
	if a.Governor != "" {
		words = append(words, "governor="+a.Governor)
	}
	if len(a.Command) > 0 {
		words = append(words, plaintext.Command(a.Command))
	}
	return strings.Join(words, " ")
}

func (e *Experiment) capFigure() *chart.Figure {
	var families []string
	members := map[string][]result.Arm{}
	lowest, highest := math.Inf(1), 0.0
	for _, a := range e.Arms {
		if name := familyOf(a); a.PolicyKHz != nil && a.TimeChange != nil {
			lowest, highest = min(lowest, float64(*a.PolicyKHz)), max(highest, float64(*a.PolicyKHz))
			if members[name] = append(members[name], a); len(members[name]) == 1 {
				families = append(families, name)
			}
		}
	}
	if families == nil {
		return nil
	}
	f, labels := e.figureOf([]chart.Entry{e.zeroLine()}), chart.Labels(families)
	for i, name := range families {
		slices.SortFunc(members[name], func(a, b result.Arm) int { return *a.PolicyKHz - *b.PolicyKHz })
		f.Key = append(f.Key, chart.Named(labels[name], i))
	}
	for q, label := range []string{"Energy change (%)", "Time change (%)"} {
		p := chart.NewPlot("The policy's frequency (MHz)", label)
		p.Add(chart.Level{})
		drawn := false
		for i, name := range families {
			// Families stand a little apart, or their intervals would hide one another.
			aside := (float64(i) - float64(len(families)-1)/2) * max(highest-lowest, highest/10) / 80
			var points []chart.Point
			for _, a := range members[name] {
				if c := []*result.Change{a.EnergyChange, a.TimeChange}[q]; c != nil {
					points, drawn = append(points, percentPoint(c, (float64(*a.PolicyKHz)+aside)/1e3)), true
				}
			}
			p.Add(chart.Curve{Points: points, Line: draw.LineStyle{Color: chart.Glyph(i).Color, Width: 1}},
				chart.Changes{Points: points, Glyph: chart.Glyph(i)})
		}
		p.X.Min, p.X.Max = min(p.X.Min, 0.93*lowest/1e3), max(p.X.Max, 1.04*highest/1e3)
		if chart.Pad(&p.Y, 0.1); drawn {
			f.Panels = append(f.Panels, chart.Panel{Plot: p, Height: 95})
		}
	}
	return f.Stacked()
}

// mostNamed is how many points of a plot can have their names beside them.
const mostNamed = 10

func (e *Experiment) frontierFigure() *chart.Figure {
	p := chart.NewPlot("Time change (%)", "Energy change (%)")
	p.Add(chart.Level{}, chart.Level{Upright: true})
	on := chart.Changes{Glyph: chart.Glyph(0), Bars: chart.Faint(chart.Blue, 0.4)}
	off := chart.Changes{Glyph: chart.Glyph(1), Bars: chart.Faint(chart.Grey, 0.35)}
	off.Glyph.Color = chart.Grey
	times := chart.Changes{Bars: off.Bars, Across: true}
	var notes chart.Notes
	labels := chart.Labels(e.names())
	for _, i := range e.ranking() {
		a := &e.Arms[i]
		energy, time := a.Overall().EnergyChange, a.Overall().TimeChange
		if a.Name == e.Baseline {
			energy, time = &result.Change{}, &result.Change{}
		}
		if energy == nil || time == nil {
			continue
		}
		dots, at := &off, percentPoint(energy, 100*time.Estimate)
		if a.Frontier {
			dots = &on
		}
		dots.Points = append(dots.Points, at)
		times.Points, notes.Avoid = append(times.Points, rowPoint(time, at.Y)), append(notes.Avoid, at)
		if a.Name != e.Baseline && (a.Frontier || len(e.Arms) <= mostNamed) {
			notes.Notes = append(notes.Notes, chart.Note{X: at.X, Y: at.Y, Text: labels[a.Name]})
		}
	}
	if len(on.Points)+len(off.Points) < 2 {
		return nil
	}
	slices.SortFunc(on.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	// Others crowd round the baseline, so it has a ring in place of its name.
	ring := draw.GlyphStyle{Color: chart.Ink, Radius: 4.5, Shape: draw.RingGlyph{}}
	p.Add(times, chart.Curve{Points: on.Points, Line: draw.LineStyle{Color: chart.Blue, Width: 1.2}}, off, on, notes,
		chart.Dots{Points: []chart.Point{{}}, Glyph: ring})
	chart.Pad(&p.X, 0.1)
	chart.Pad(&p.Y, 0.12)
	key := []chart.Entry{
		{Name: labels[e.Baseline], Color: ring.Color, Shape: ring.Shape}, chart.Named("on the frontier", 0)}
	if len(off.Points) > 0 {
		key = append(key, chart.Entry{Name: "other arms", Color: chart.Grey, Shape: off.Glyph.Shape})
	}
	return e.figureOf(key, chart.Panel{Plot: p, Height: panelHeight})
}

// plottedArms returns as many arms as a plot can tell apart: the baseline, the
// best, those on the frontier, and then others before the controls.
func (e *Experiment) plottedArms() []result.Arm {
	rank := func(a result.Arm) int {
		return slices.Index([]bool{a.Name == e.Arms[0].Name, a.Name == e.Best, a.Frontier, a.Control == "", true}, true)
	}
	arms := slices.Clone(e.Arms)
	if len(arms) > chart.Series {
		slices.SortStableFunc(arms, func(a, b result.Arm) int { return rank(a) - rank(b) })
	}
	return arms[:min(len(arms), chart.Series)]
}

func (e *Experiment) utilisationFigure() *chart.Figure {
	f, labels := e.figureOf(nil), chart.Labels(e.names())
	for q, label := range []string{"Left to the program\nby pauses (%)", "Left by pauses\nand marking (%)"} {
		p := chart.NewPlot("Length of the window", label)
		for i, a := range e.plottedArms() {
			var points []chart.Point
			for _, u := range a.Utilisation {
				if y := []*float64{&u.Pauses, u.Marking}[q]; y != nil {
					points = append(points, chart.Point{X: u.WindowS, Y: 100 * *y})
				}
			}
			glyph := chart.Glyph(i)
			glyph.Radius *= 0.7
			p.Add(chart.Curve{Points: points, Line: draw.LineStyle{Color: glyph.Color, Width: 1}},
				chart.Dots{Points: points, Glyph: glyph})
			if q == 0 && points != nil {
				f.Key = append(f.Key, chart.Named(labels[a.Name], i))
			}
		}
		if p.X.Min < p.X.Max {
			p.X.Scale, p.X.Tick.Marker, p.X.Min, p.X.Max = plot.LogScale{}, chart.Decades("s"), p.X.Min/1.3, p.X.Max*1.6
			p.Y.Min, p.Y.Max, p.Y.Tick.Marker = -4, 104, chart.Ticks(3)
			f.Panels = append(f.Panels, chart.Panel{Plot: p, Height: 100})
		}
	}
	return f.Stacked()
}

func (e *Experiment) frequencyFigure() *chart.Figure {
	inks := map[int]color.NRGBA{}
	for _, a := range e.Arms {
		for _, f := range a.Frequencies {
			inks[f.KHz] = color.NRGBA{}
		}
	}
	steps := slices.Sorted(maps.Keys(inks))
	if len(steps) == 0 {
		return nil
	}
	var key []chart.Entry
	const mostKeyed = 10
	for i, kHz := range steps {
		inks[kHz] = chart.Ramp(float64(i+1) / float64(len(steps)))
		if (len(steps)-1-i)%(1+(len(steps)-1)/mostKeyed) == 0 {
			key = append(key, chart.Entry{Name: figure.Hertz(1e3 * float64(kHz)), Color: inks[kHz]})
		}
	}
	p := chart.NewPlot("Share of the time, over all domains (%)", "")
	var names []string
	for row, a := range e.Arms {
		x, y := 0.0, -float64(row)
		for _, f := range result.OverAllDomains(a.Frequencies) {
			if width := 100 * f.Share; width > 0 {
				p.Add(chart.Boxes{{Left: x, Right: x + width, Bottom: y - 0.35, Top: y + 0.35, Color: inks[f.KHz]}})
				x += width
			}
		}
		names = append(names, a.Name)
	}
	chart.Rows(p, names)
	p.X.Min, p.X.Max = 0, 100
	return e.figureOf(key, chart.Panel{Plot: p, Height: max(120, rowsHeight(len(names), 16))})
}

// orderFigure shows each run against its own arm's mean, so that what is left is
// noise and drift.
func (e *Experiment) orderFigure() *chart.Figure {
	label, cost := "Energy off arm's mean (%)", func(f *result.TrialFigures) *float64 { return f.EnergyJ }
	if e.Basis == result.PerOperation {
		cost = func(f *result.TrialFigures) *float64 { return f.EnergyPerOperationJ }
	}
	if !slices.ContainsFunc(e.Arms, func(a result.Arm) bool { return cost(&a.TrialFigures) != nil }) {
		label, cost = "Time off arm's mean (%)", func(f *result.TrialFigures) *float64 { return f.TimeS }
	}
	arms, labels := e.plottedArms(), chart.Labels(e.names())
	// After the named arms come the others, and the runs that were left out.
	dots := make([]chart.Dots, len(arms)+2)
	var heat []chart.Point
	for n, t := range e.Trials {
		of := func(a result.Arm) bool { return a.Name == t.Arm }
		at := chart.Point{X: float64(n + 1), Y: math.NaN()}
		x, mean := cost(&t.TrialFigures), cost(&armNamed(e.programOf(&t).Arms, t.Arm).TrialFigures)
		if x != nil && mean != nil && *mean > 0 {
			at.Y = 100 * (*x / *mean - 1)
		}
		i := slices.IndexFunc(arms, of)
		if t.LeftOutReason != "" {
			i, at.Y = len(arms)+1, 0
		} else if i < 0 {
			i = len(arms)
		}
		if dots[i].Points = append(dots[i].Points, at); t.PeakTemperatureC != nil {
			heat = append(heat, chart.Point{X: at.X, Y: *t.PeakTemperatureC})
		}
	}
	if len(e.Trials) == 0 {
		return nil
	}
	const across = "Run, in the order in which they were made"
	p := chart.NewPlot(across, label)
	p.Add(chart.Level{})
	f := e.figureOf(nil, chart.Panel{Plot: p, Height: 125})
	for i, d := range dots {
		var name string
		switch i - len(arms) {
		case 0:
			name, d.Glyph = "other arms", draw.GlyphStyle{Color: chart.Grey, Radius: 1.2, Shape: draw.CircleGlyph{}}
		case 1:
			name, d.Glyph = "left out", draw.GlyphStyle{Color: chart.Ink, Radius: 4, Shape: draw.CrossGlyph{}}
		default:
			name, d.Glyph = labels[arms[i].Name], chart.Glyph(i)
		}
		if p.Add(d); d.Points != nil {
			f.Key = append(f.Key, chart.Entry{Name: name, Color: d.Glyph.Color, Shape: d.Glyph.Shape})
		}
	}
	if len(heat) > 1 {
		t := chart.NewPlot(across, "Peak (°C)")
		t.Add(chart.Curve{Points: heat, Line: draw.LineStyle{Color: chart.Ink, Width: 1}})
		t.Y.Min, t.Y.Max, t.Y.Tick.Marker = t.Y.Min-1, t.Y.Max+1, chart.Ticks(3)
		f.Panels = append(f.Panels, chart.Panel{Plot: t, Height: 48})
	}
	for _, panel := range f.Panels {
		panel.X.Min, panel.X.Max = 0, math.Max(7, float64(len(e.Trials)+1))
		chart.Pad(&panel.Y, 0.08)
	}
	return f.Stacked()
}
