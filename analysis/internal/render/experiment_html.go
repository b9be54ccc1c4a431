package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// WriteHTML writes the experiment as one page that needs no network.
func (e *Experiment) WriteHTML(w io.Writer) error {
	// The first sentence is the verdict, and the rest qualifies it.
	answer, rest, cut := strings.Cut(plaintext.Terminal(strings.TrimSpace(e.Capping+" "+e.Summary)), ". ")
	if cut {
		answer += "."
	}
	some := "."
	if len(e.Arms) > chart.Series {
		some = fmt.Sprintf(", for %d of the %d arms.", chart.Series, len(e.Arms))
	}
	p := page.Page{
		Kind: "experiment", Subject: e.subject(), Source: e.Source, Provenance: e.provenance(),
		Answer: answer, Detail: strings.TrimSpace(rest + " " + strings.Join(e.costSentences(), " ")),
		Tiles: e.tiles(), Warnings: safeWarnings(e.Warnings),
	}
	if e.Bench != nil {
		return e.benchmarksPage(p, rest).Write(w)
	}
	if e.Tuning != nil {
		return e.tuningPage(p, rest).Write(w)
	}
	p.Sections = withContent([]page.Section{
		e.suiteSection(),
		e.armsSection(),
		{ID: "change", Title: "Each arm's change", Half: true, Figure: e.changeFigure(), Notes: []string{
			"An arm saves or costs only if its whole interval of energy lies on one side of zero."}},
		{ID: "frontier", Title: "The energy-time frontier", Half: true, Figure: e.frontierFigure(), Notes: []string{
			"Lower is cheaper and left is faster. The frontier is drawn through the estimates. " +
				"Points that lie close together have no name."}},
		{ID: "cap", Title: "Energy and time against the cap", Half: true, Figure: e.capFigure(), Notes: []string{
			"Lines join arms that differ only in their frequency. Arms at one frequency are set a little apart."}},
		{ID: "mmu", Title: "Minimum mutator utilisation", Half: true, Figure: e.utilisationFigure(),
			Notes: []string{
				"The least share of the processors left to the program in any window: the median of the runs" +
					some}},
		{ID: "frequency", Title: "Time at each frequency", Half: true, Figure: e.frequencyFigure()},
		{ID: "order", Title: "Runs in the order they ran", Half: true, Figure: e.orderFigure(), Notes: []string{
			"A slope means that the board drifted. Arms are compared within rounds, so slow drift cancels."}},
		e.markClocksSection(),
		e.controlsSection(),
		e.farmSection(),
		e.trialsSection(),
		e.methodSection(),
	})
	return p.Write(w)
}

func knownCell(x *float64, write func(float64) string) page.Cell {
	return page.Cell{Text: ifKnown(x, write), Value: x}
}

func changeCell(c *result.Change) page.Cell {
	if c == nil {
		return page.Cell{}
	}
	return page.Cell{Text: shortChange(c), Value: &c.Estimate}
}

func controlCell(c *result.Comparison) page.Cell {
	if c.Withheld != "" {
		return page.Cell{Text: result.NoVerdict}
	}
	return changeCell(c.EnergyChange)
}

func countCell(n int) page.Cell { return page.Cell{Text: fmt.Sprint(n), Value: new(float64(n))} }

func (e *Experiment) armsSection() page.Section {
	// A narrow screen shows only the first columns.
	t := &page.Table{Sortable: true, Head: []string{"Arm", "Verdict", "Change of\n" + e.Basis.Words(),
		"Change of\n" + e.timeName(), "Runs", "Energy", "Time", "Per operation", "Estimated\ncost of GC"}}
	s := page.Section{ID: "arms", Title: "Arms", Table: t,
		Notes: []string{"Energy and time are means. " + e.intervalNote()}}
	s.Notes = append(s.Notes, e.comparisonNotes()...)
	for i, a := range e.Arms {
		name, verdict, path := plaintext.Terminal(a.Name), a.VerdictWord(), fmt.Sprintf("arms.%d.", i)
		if a.Prediction != nil && !a.Prediction.Holds {
			verdict += "?"
			s.Notes = append(s.Notes, "? "+name+": "+a.Prediction.Sentence())
		}
		t.Rows = append(t.Rows, page.Row{Cells: []page.Cell{
			{Text: name},
			{Text: verdict},
			fielded(changeCell(a.EnergyChange), path+"energy_change.estimate"),
			fielded(changeCell(a.TimeChange), path+"time_change.estimate"),
			fielded(countCell(a.Runs), path+"runs"),
			fielded(knownCell(a.EnergyJ, inUnit("J")), path+"energy_j"),
			fielded(timeCell(a.TimeS), path+"time_s"),
			fielded(knownCell(a.EnergyPerOperationJ, inUnit("J")), path+"energy_per_operation_j"),
			costCell(a.GCCost, path+"gc_cost"),
		}})
	}
	e.addFigureColumns(t, 4)
	t.Trim()
	return s
}

func (e *Experiment) controlsSection() page.Section {
	s := page.Section{ID: "controls", Title: "Does knowing about GC matter?"}
	t := &page.Table{Head: []string{"Arm", "Energy against the cap throughout", "Against the cap at random times"}}
	for _, a := range e.Arms {
		if finding, name := controlFinding(a), plaintext.Terminal(a.Name); finding != "" {
			t.Rows = append(t.Rows,
				page.Row{Cells: []page.Cell{{Text: name}, controlCell(a.VersusAlways), controlCell(a.VersusRandom)}})
			s.Table, s.Notes = t, append(s.Notes, name+": "+finding)
		}
	}
	return s
}

func (e *Experiment) trialsSection() page.Section {
	s := page.Section{ID: "runs", Title: "Runs",
		Notes: []string{"Each run is an ordinary recording in the experiment's folder, " +
			"with a page of its own from leadfoot report."}}
	if len(e.Trials) == 0 {
		return s
	}
	s.Table = &page.Table{Sortable: true, Scrolls: true, Head: []string{"Arm", "Order", "Round", "Energy", "Time", "Cycles",
		"Longest pause", "Peak", "Left out because"}}
	s.Table.Head = slices.Insert(s.Table.Head, 5, e.figureHeads()...)
	for n, t := range e.Trials[:min(len(e.Trials), tableCycles)] {
		cells := []page.Cell{
			{Text: plaintext.Terminal(trialLabel(&t))}, countCell(n + 1), countCell(t.Round),
			fielded(knownCell(t.EnergyJ, inUnit("J")), fmt.Sprintf("trials.%d.energy_j", n)), timeCell(t.TimeS),
			knownCell(t.CycleCount, func(n float64) string { return figure.Count(int64(n), "") }),
			timeCell(t.LongestPauseS),
			knownCell(t.PeakTemperatureC, func(c float64) string { return fmt.Sprintf("%.1f °C", c) }),
			{Text: plaintext.Terminal(t.LeftOutReason)},
		}
		s.Table.Rows = append(s.Table.Rows, page.Row{Cells: slices.Insert(cells, 5, e.figureCells(&t.TrialFigures)...)})
	}
	if s.Table.Trim(); len(e.Trials) > tableCycles {
		s.Notes = append(s.Notes, "The table has only the first "+figure.Count(tableCycles, "run")+
			". The CSV and JSON reports have them all.")
	}
	return s
}
