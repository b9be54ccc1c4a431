package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

const geometricMean = "Geometric mean"

// subject names what was run.
func (e *Experiment) subject() string {
	if len(e.Programs) == 0 {
		return plaintext.Command(e.Command)
	}
	var names []string
	for _, p := range e.Programs {
		names = append(names, p.Name)
	}
	return plaintext.Terminal("Suite of " + strings.Join(names, ", "))
}

// programOf returns the program that a trial ran. Without a suite, that has the experiment's own figures.
func (e *Experiment) programOf(t *result.Trial) result.Program {
	if i := slices.IndexFunc(e.Programs, func(p result.Program) bool { return p.Name == t.Program }); i >= 0 {
		return e.Programs[i]
	}
	return result.Program{Command: e.Command, GCCost: e.GCCost, Arms: e.Arms}
}

func armNamed(arms []result.Arm, name string) *result.Arm {
	return &arms[slices.IndexFunc(arms, func(a result.Arm) bool { return a.Name == name })]
}

// trialLabel names a trial's arm, and in a suite also its program.
func trialLabel(t *result.Trial) string {
	if t.Program == "" {
		return t.Arm
	}
	return t.Arm + " of " + t.Program
}

// suiteGroups returns the programs, and last the geometric means as if they were one more.
func (e *Experiment) suiteGroups() []result.Program {
	return append(slices.Clone(e.Programs), result.Program{Name: geometricMean, Arms: e.Arms})
}

// inSuiteTable leaves out the baseline, and the controls of single programs.
func inSuiteTable(a *result.Arm, isMean bool) bool {
	return a.Verdict != "" && (isMean || a.Control == "")
}

func (e *Experiment) textSuite() []string {
	rows := [][]string{{"Change", e.Basis.Words(), e.timeName(), "verdict"}}
	for n, p := range e.suiteGroups() {
		rows = append(rows, []string{plaintext.Terminal(p.Name)})
		for i := range p.Arms {
			if a := &p.Arms[i]; inSuiteTable(a, n == len(e.Programs)) {
				rows = append(rows, []string{
					"  " + plaintext.Terminal(a.Name), a.EnergyChange.Short(), a.TimeChange.Short(), markedVerdict(a)})
			}
		}
	}
	return figure.Table("lrrl", rows)
}

// suiteCostSentences give the cost of GC in each program's baseline.
func (e *Experiment) suiteCostSentences() (sentences []string) {
	for _, p := range e.Programs {
		base := &p.Arms[0]
		if neverCollected(base) {
			sentences = append(sentences, "No garbage collection was seen in "+plaintext.Terminal(p.Name)+
				", so GC cost it nothing.")
			continue
		}
		cost, source := base.GCCost, "an estimate"
		if swept := p.GCCost; swept != nil && swept.LowJ > 0 {
			fromArms, _ := swept.Cost()
			cost, source = &fromArms, "from the arms"
		}
		if cost != nil {
			sentences = append(sentences, fmt.Sprintf("Free GC would have saved %s, %s of a run of %s (%s).",
				bounded(cost.EnergyJ, cost.LowJ, cost.HighJ), shareText(result.Quotient(&cost.EnergyJ, base.EnergyJ)),
				plaintext.Terminal(p.Name), source))
		}
	}
	return sentences
}

func (e *Experiment) suiteSection() page.Section {
	if len(e.Programs) == 0 {
		return page.Section{}
	}
	t := &page.Table{Head: []string{"Program", "arm", "verdict", "change of\n" + e.Basis.Words(),
		"change of\n" + e.timeName(), "compared with", "energy", "time"}}
	for n, p := range e.suiteGroups() {
		for i := range p.Arms {
			a, path, isMean := &p.Arms[i], fmt.Sprintf("arms.%d.", i), n == len(e.Programs)
			if !isMean {
				path = fmt.Sprintf("programs.%d.%s", n, path)
			}
			if !inSuiteTable(a, false) {
				continue
			}
			t.Rows = append(t.Rows, page.Row{Cells: []page.Cell{
				{Text: plaintext.Terminal(p.Name)}, {Text: plaintext.Terminal(a.Name)}, {Text: markedVerdict(a)},
				fielded(changeCell(a.EnergyChange), path+"energy_change.estimate"),
				fielded(changeCell(a.TimeChange), path+"time_change.estimate"),
				{Text: plaintext.Terminal(a.ComparedWith)},
				fielded(knownCell(a.EnergyJ, inUnit("J")), path+"energy_j"), fielded(timeCell(a.TimeS), path+"time_s"),
			}})
		}
	}
	return page.Section{ID: "suite", Title: "Each program, and their geometric mean", Table: t}
}

// suiteSeries returns the arms that the suite's figure shows: the policies if there are any, and no controls.
func (e *Experiment) suiteSeries() (series []int) {
	var policies []int
	for i, a := range e.Arms {
		if a.Control != "" || a.Verdict == "" {
			continue
		}
		if series = append(series, i); a.PolicyName != "" {
			policies = append(policies, i)
		}
	}
	if policies != nil {
		return policies
	}
	return series
}

func (e *Experiment) suiteFigure() *chart.Figure {
	if len(e.Programs) == 0 {
		return nil
	}
	groups, series := e.suiteGroups(), e.suiteSeries()
	f := e.figureOf([]chart.Entry{e.zeroLine()})
	f.Width = chart.Wide
	labels := chart.Labels(e.names())
	for s, arm := range series {
		f.Key = append(f.Key, chart.Named(labels[e.Arms[arm].Name], s))
	}
	var names []string
	for _, g := range groups {
		names = append(names, g.Name)
	}
	var ticks plot.ConstantTicks
	labels, longest := chart.Labels(names), 0
	for x, name := range names {
		ticks = append(ticks, plot.Tick{Value: float64(x), Label: labels[name]})
		longest = max(longest, figure.Width(labels[name]))
	}
	for q, label := range []string{"Energy change (%)", "Time change (%)"} {
		p, mean, drawn := chart.NewPlot("", label), float64(len(e.Programs)), false
		p.Add(chart.Shade{Ranges: [][2]float64{{mean - 0.5, mean + 0.5}}, Color: chart.Faint(chart.Grey, 0.1)},
			chart.Level{})
		for s, arm := range series {
			dots := chart.Changes{Glyph: chart.Glyph(s)}
			aside := 0.6 * ((float64(s)+0.5)/float64(len(series)) - 0.5)
			for x, g := range groups {
				a := &g.Arms[arm]
				if c := []*result.Change{a.EnergyChange, a.TimeChange}[q]; c != nil {
					dots.Points, drawn = append(dots.Points, percentPoint(c, float64(x)+aside)), true
				}
			}
			p.Add(dots)
		}
		p.X.Min, p.X.Max, p.X.Tick.Marker, p.X.Tick.Label.Color = -0.5, mean+0.5, slices.Clone(ticks), chart.Ink
		if chart.Pad(&p.Y, 0.1); drawn {
			f.Panels = append(f.Panels, chart.Panel{Plot: p, Height: 130})
		}
	}
	if f = f.Stacked(); f != nil && len(groups)*longest > mostLevelLetters {
		slantNames(&f.Panels[len(f.Panels)-1], ticks)
	}
	return f
}

// slantNames turns the names under a panel, and makes room for them. Long ones stand upright, or the first would
// reach past the figure's left edge.
func slantNames(p *chart.Panel, ticks plot.ConstantTicks) {
	const mostSlanted = 75 // points
	style, widest := &p.X.Tick.Label, vg.Length(0)
	for _, t := range ticks {
		widest = max(widest, style.Width(t.Label))
	}
	style.Rotation, style.XAlign = math.Pi/6, text.XRight
	if widest > mostSlanted {
		style.Rotation, style.YAlign = math.Pi/2, text.YCenter
	}
	p.Height += max(0, widest*vg.Length(math.Sin(style.Rotation))-20)
}

// mostLevelLetters is how many fit side by side under a plot, even on a phone.
const mostLevelLetters = 60
