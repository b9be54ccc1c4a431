package render

import (
	"cmp"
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
	p := e.page()
	p.Sections = append(p.Sections, withContent(e.trialsSection())...)
	return p.Write(w)
}

// WriteMarkdown writes the answer and the tables of the page. For benchmarks it writes a comment for a pull request.
func (e *Experiment) WriteMarkdown(w io.Writer) error {
	if e.Bench != nil {
		return e.writeBenchmarksComment(w)
	}
	return e.page().WriteMarkdown(w)
}

func (e *Experiment) page() page.Page {
	p := page.Page{Kind: "experiment", Subject: e.subject(), Source: e.Source, Provenance: e.provenance(),
		Warnings: safeWarnings(e.Warnings)}
	p.Answer, p.Detail = e.answer()
	p.Detail = strings.Join(append([]string{p.Detail}, e.LiveSentences()...), " ")
	switch {
	case e.Bench != nil:
		e.addBenchmarks(&p)
	case e.Tuning != nil:
		e.addTuning(&p)
	default:
		e.addArms(&p)
	}
	p.Sections = withContent(append(p.Sections, e.leftOutSection(), e.methodSection())...)
	return p
}

// answer returns the first sentence of the verdict, and the rest, which qualifies it.
func (e *Experiment) answer() (first, rest string) {
	text := e.Summary
	if e.Capping != "" {
		text = e.Capping + " " + strings.TrimPrefix(text, result.OnBoard(e.Source))
	}
	// A full stop within a name ends no sentence.
	hidden := text
	for _, name := range e.names() {
		if strings.Contains(name+" ", ". ") {
			hidden = strings.ReplaceAll(hidden, name, strings.ReplaceAll(name, ".", "_"))
		}
	}
	if i := strings.Index(hidden, ". "); i >= 0 {
		text, rest = text[:i+1], text[i+2:]
	}
	return plaintext.Terminal(text), plaintext.Terminal(rest)
}

// names lists those of the arms.
func (e *Experiment) names() (names []string) {
	for _, a := range e.Arms {
		names = append(names, a.Name)
	}
	return names
}

// leadOf makes a figure the first picture of a page, unless it is nil.
func leadOf(id, title string, f *chart.Figure, notes ...string) page.Section {
	if f == nil {
		return page.Section{}
	}
	f.Width = chart.Wide
	return page.Section{ID: id, Title: title, Figure: f, Notes: notes}
}

// leadRows is the most rows of arms or benchmarks that the first picture of a page has.
const leadRows = 30

const intervalsNote = "Each line is an interval, and an arrow means that it goes on."

func (e *Experiment) addArms(p *page.Page) {
	note := intervalsNote
	if slices.ContainsFunc(e.Arms, func(a result.Arm) bool { return a.EnergyChange != nil }) {
		note += " An arm saves or costs only if its whole interval of energy lies on one side of zero."
	}
	change := leadOf("change", "Each arm's change", e.changeFigure(leadRows), note)
	p.Lead, p.Tiles = change, append(e.bestTiles(), e.costTiles()...)
	if suite := e.suiteFigure(); suite != nil {
		p.Lead = leadOf("suite-plot", "Each program's change", suite, note)
	}
	some := "."
	if len(e.Arms) > chart.Series {
		some = fmt.Sprintf(", for %d of the %d arms.", chart.Series, len(e.Arms))
	}
	p.Sections = []page.Section{
		e.suiteSection(),
		e.armsSection(),
		{ID: "controls", Title: "Does knowing about GC matter?", Table: e.controlsTable(),
			Notes: []string{e.controlsSentence()}},
		e.farmSection(),
		e.costSection(),
		{ID: "frontier", Title: "The energy-time frontier", Half: true, Figure: e.frontierFigure(), Notes: []string{
			"Lower is cheaper and left is faster. The frontier is drawn through the estimates. " +
				"Points that lie close together have no name."}},
		{ID: "cap", Title: "Energy and time against the cap", Half: true, Figure: e.capFigure(), Notes: []string{
			"Lines join arms that differ only in their frequency. Arms at one frequency are set a little apart."}},
		{ID: "mmu", Title: "Minimum mutator utilisation", Half: true, Figure: e.utilisationFigure(), Notes: []string{
			"The least share of the processors left to the program in any window: the median of the runs" + some}},
		{ID: "frequency", Title: "Time at each frequency", Half: true, Figure: e.frequencyFigure()},
		{ID: "order", Title: "Runs in the order they ran", Half: true, Figure: e.orderFigure(), Notes: []string{
			"A slope means that the board drifted. Arms are compared within rounds, so slow drift cancels."}},
		{ID: "metrics", Title: "Metrics", Table: e.armTable("Metric", e.metricColumns()...)},
		{ID: "means", Title: "Mean energy and time", Folded: true, Table: e.meansTable()},
		{ID: "collector", Title: "The collector", Folded: true, Table: e.collectorTable()},
		{ID: "process", Title: "Memory and scheduling", Folded: true, Table: e.processTable()},
		{ID: "clocks", Title: "The clock", Folded: true, Table: e.clocksTable()},
		{ID: "marking", Title: "The clock during " + e.Method.Runtime().Work, Folded: true, Table: e.markClocksTable()},
	}
}

// bestTiles give what the best arm saves, and its price in time and memory.
func (e *Experiment) bestTiles() []page.Tile {
	i := slices.Index(e.names(), e.Best)
	if i < 0 || e.Best == e.Baseline {
		return nil
	}
	best, path := &e.Arms[i], fmt.Sprintf("arms.%d.", i)
	against := path
	if best.VersusBaseline != nil {
		against += "versus_baseline."
	}
	tiles := []page.Tile{
		changeTile("Best arm: "+e.Basis.Words(), against+"energy_change", best.Overall().EnergyChange),
		changeTile("Its "+e.timeName(), against+"time_change", best.Overall().TimeChange),
	}
	return append(tiles, e.memoryTiles(i)...)
}

func changeTile(name, path string, c *result.Change) page.Tile {
	estimate, interval, _ := strings.Cut(c.String(), " ")
	return page.Tile{Name: name, Detail: strings.Trim(interval, "()"),
		Cell: page.Cell{Text: estimate, Value: &c.Estimate, Field: path + ".estimate"}}
}

// memoryTiles has one for an arm's peak memory, if that is known.
func (e *Experiment) memoryTiles(arm int) []page.Tile {
	write := bytesText
	if e.Tuning != nil {
		write = memoryText
	}
	peak := knownCell(e.Arms[arm].PeakMemoryBytes, write)
	if peak.Value == nil {
		return nil
	}
	return []page.Tile{{Name: "Its peak memory", Cell: fielded(peak, fmt.Sprintf("arms.%d.peak_memory_bytes", arm)),
		Detail: phrase("against %s", armNamed(e.Arms, e.Baseline).PeakMemoryBytes, write)}}
}

// ranking lists the arms by their index: the baseline, the best, and then the others by rising energy.
func (e *Experiment) ranking() (order []int) {
	for i := range e.Arms {
		order = append(order, i)
	}
	group := func(a *result.Arm) int {
		return slices.Index([]bool{a.Name == e.Baseline, a.Name == e.Best, a.EnergyChange != nil, true}, true)
	}
	estimate := func(a *result.Arm) float64 { return cmp.Or(a.EnergyChange, &result.Change{}).Estimate }
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &e.Arms[i], &e.Arms[j]
		return cmp.Or(group(a)-group(b), cmp.Compare(estimate(a), estimate(b)))
	})
	return order
}

func (e *Experiment) armsSection() page.Section {
	// A narrow screen shows only the first columns.
	columns := []column{verdictColumn(), energyChangeColumn("change of\n" + e.Basis.Words()),
		timeChangeColumn("change of\n" + e.timeName())}
	for _, name := range e.figureNames() {
		columns = append(columns, e.figureChangeColumn("change of\n", name), e.figureColumn("mean\n", name))
	}
	s := page.Section{ID: "arms", Title: "Arms", Table: e.armTable("Arm", append(columns, memoryColumn())...),
		Notes: []string{strings.Join(e.notes(), " ")}}
	if s.Table == nil {
		return s
	}
	rows := slices.Clone(s.Table.Rows)
	for place, i := range e.ranking() {
		a := &e.Arms[i]
		s.Table.Rows[place] = page.Row{Cells: rows[i].Cells, Marked: a.Name == e.Best && a.Name != e.Baseline}
		if a.Prediction != nil && !a.Prediction.Holds {
			s.Notes = append(s.Notes, "? "+plaintext.Terminal(a.Name)+": "+a.Prediction.Sentence())
		}
	}
	return s
}

// leftOutSection says why runs do not count. A long list is left to the table of runs.
func (e *Experiment) leftOutSection() page.Section {
	const most = 20
	s := page.Section{ID: "left-out", Title: "Runs that were left out"}
	for _, t := range e.Trials {
		if t.LeftOutReason == "" {
			continue
		}
		if len(s.Facts) == most {
			s.Notes = []string{fmt.Sprintf("These are the first %d. The text, CSV and JSON reports have all.", most)}
			break
		}
		reason := t.LeftOutReason
		if t.OutputFile != "" {
			reason += ". " + outputSentence(&t)
		}
		s.Facts = append(s.Facts, page.Fact{Name: plaintext.Terminal(runName(&t)), Value: plaintext.Terminal(reason)})
	}
	return s
}

func (e *Experiment) trialsSection() page.Section {
	s := page.Section{ID: "runs", Title: figure.Count(int64(len(e.Trials)), "run"), Folded: true,
		Notes: []string{"Each run is an ordinary recording in the experiment's folder, " +
			"with a page of its own from leadfoot report."}}
	if len(e.Trials) == 0 {
		return s
	}
	s.Table = &page.Table{Sortable: true, Scrolls: true, Head: slices.Concat(
		[]string{"Arm", "order", "round", "energy", "time"}, e.figureHeads(),
		[]string{"cycles", "longest pause", "peak memory", "temperature", "left out because"})}
	for n, t := range e.Trials[:min(len(e.Trials), tableCycles)] {
		cells := []page.Cell{
			{Text: plaintext.Terminal(trialLabel(&t))}, countCell(n + 1), countCell(t.Round),
			fielded(joulesCell(t.EnergyJ), fmt.Sprintf("trials.%d.energy_j", n)), timeCell(t.TimeS),
			knownCell(t.CycleCount, func(n float64) string { return figure.Count(int64(n), "") }),
			timeCell(t.LongestPauseS), knownCell(t.PeakMemoryBytes, bytesText),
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
