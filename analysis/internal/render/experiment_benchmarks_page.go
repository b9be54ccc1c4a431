package render

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

// addBenchmarks fills in the page of an experiment on benchmarks.
func (e *Experiment) addBenchmarks(p *page.Page) {
	p.Kind, p.Subject = "benchmarks", e.benchSubject()
	// More findings than these would push the picture off the first screen, so they go under the table.
	findings := e.benchmarkFindings(plaintext.Terminal)
	first := min(2, len(findings))
	p.Detail = strings.Join(append([]string{p.Detail}, findings[:first]...), " ")
	p.Lead = leadOf("change", "Each benchmark's energy", e.benchmarksFigure(leadRows))
	if e.Bench.Against != "" {
		p.Lead.Notes = []string{intervalsNote + " A benchmark costs more if all of it lies past the dashed line."}
	}
	t := e.benchmarkTable()
	rows := slices.Clone(t.Rows)
	for place, i := range e.worstBenchmarks() {
		t.Rows[place] = rows[i]
	}
	p.Sections = []page.Section{{ID: "benchmarks", Title: "Benchmarks", Table: t,
		Notes: append(findings[first:], strings.Join(e.benchmarkNotes(), " "))}}
}

// worstBenchmarks lists the benchmarks by their index: those that cost more, and then the others by falling change.
// Without a revision they go by falling energy.
func (e *Experiment) worstBenchmarks() (order []int) {
	for i := range e.Benchmarks {
		order = append(order, i)
	}
	rank := func(i int) []float64 {
		b, costs := &e.Benchmarks[i], 0.0
		if b.Verdict == result.Costs {
			costs = 1
		}
		change := cmp.Or(b.EnergyChange, &result.Change{Estimate: math.Inf(-1)})
		return []float64{costs, change.Estimate, *cmp.Or(b.EnergyPerOperationJ, new(0.0))}
	}
	slices.SortStableFunc(order, func(i, j int) int { return slices.Compare(rank(j), rank(i)) })
	return order
}

// benchmarksFigure shows the change of the worst benchmarks, or their energy if there is no revision. It is nil if
// none has that figure.
func (e *Experiment) benchmarksFigure(most int) *chart.Figure {
	var shown []result.Benchmark
	var names []string
	for _, i := range e.worstBenchmarks() {
		b := e.Benchmarks[i]
		hasEnergy := b.EnergyPerOperationJ != nil && *b.EnergyPerOperationJ > 0
		if b.EnergyChange != nil || e.Bench.Against == "" && hasEnergy {
			shown, names = append(shown, b), append(names, strings.TrimPrefix(b.Label, "Benchmark"))
		}
	}
	if shown == nil {
		return nil
	}
	plotOf, label := e.plotBenchmarkChanges, "Change of energy per operation (%)"
	if e.Bench.Against == "" {
		plotOf, label = plotBenchmarkEnergies, "Energy per operation"
	}
	p := chart.NewPlot(label+firstOf(most, len(shown)), "")
	most = min(most, len(shown))
	key := plotOf(p, shown[:most])
	chart.Rows(p, names[:most])
	return e.figureOf(key, chart.Panel{Plot: p, Height: rowsHeight(most, 17)})
}

func (e *Experiment) plotBenchmarkChanges(p *plot.Plot, benchmarks []result.Benchmark) (key []chart.Entry) {
	// Each verdict has the mark of its place in this list.
	verdicts := []result.Verdict{result.Within, result.Costs, result.Saves, result.Inconclusive}
	p.Add(chart.Level{At: 100 * e.Bench.MaxCost, Upright: true})
	for series, verdict := range verdicts {
		marks := chart.Changes{Glyph: chart.Glyph(series), Across: true}
		if verdict == result.Inconclusive {
			marks.Glyph.Color = chart.Grey
		}
		for row, b := range benchmarks {
			if b.Verdict == verdict {
				marks.Points = append(marks.Points, rowPoint(b.EnergyChange, -float64(row)))
			}
		}
		if p.Add(marks); marks.Points != nil {
			key = append(key,
				chart.Entry{Name: e.benchmarkVerdict(verdict), Color: marks.Glyph.Color, Shape: marks.Glyph.Shape})
		}
	}
	p.X.Min = min(p.X.Min, 0)
	chart.Pad(&p.X, 0.08)
	return append(key, chart.Entry{Name: "the most that is allowed", Color: chart.Grey, Line: true,
		Dashes: chart.Dashed})
}

func plotBenchmarkEnergies(p *plot.Plot, benchmarks []result.Benchmark) []chart.Entry {
	whole, collector := chart.Dots{Glyph: chart.Glyph(0)}, chart.Dots{Glyph: chart.Glyph(1)}
	for row, b := range benchmarks {
		whole.Add(chart.Point{X: *b.EnergyPerOperationJ, Y: -float64(row)})
		if j := b.GCCostPerOperationJ; j != nil && *j > 0 {
			collector.Add(chart.Point{X: *j, Y: -float64(row)})
		}
	}
	least, most, _, _ := chart.Dots{Points: slices.Concat(whole.Points, collector.Points)}.DataRange()
	least, most = 0.8*math.Pow(10, math.Floor(math.Log10(least))), 1.2*math.Pow(10, math.Ceil(math.Log10(most)))
	for _, v := range whole.Points {
		p.Add(chart.Across(least, most, v.Y, chart.Rule))
	}
	p.Add(whole, collector)
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, chart.Decades("J")
	if collector.Points == nil {
		return nil
	}
	return []chart.Entry{chart.Named("all of it", 0), chart.Named("GC's part", 1)}
}
