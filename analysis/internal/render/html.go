package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// tableCycles is the most rows that a page's table of cycles has.
const tableCycles = result.MostCostliest

// WriteHTML writes the report as one page that needs no network. It reads the
// recording again. However long that is, the page stays under 5 MB, and says
// what detail it left out.
func (r *Run) WriteHTML(w io.Writer) error {
	static, zoomable := r.query(staticPoints, staticPoints), r.query(zoomPoints, zoomStepPoints)
	static.AverageCycle = true
	zoomable.FinerCycles, zoomable.FinerPoints = detailCycles, detailPoints
	timelines, err := r.timelines(static, zoomable)
	if err != nil {
		return err
	}
	marks, err := r.readMarks(static.Start, static.End, zoomCycles)
	if err != nil {
		return err
	}
	headline := r.headline()
	p := page.Page{
		Kind: "run", Subject: r.subject(), Source: r.Source, Provenance: r.provenance(),
		Answer: headline[0], Detail: strings.Join(headline[1:], " "), Tiles: r.tiles(),
		Warnings: safeWarnings(r.Warnings), Style: timelineStyle, Script: timelineScript,
	}
	timeline, err := r.timelineSection(timelines[0], timelines[1], marks)
	if err != nil {
		return err
	}
	p.Sections = withContent([]page.Section{
		r.processesSection(),
		timeline,
		{ID: "cycle", Title: "The average cycle", Half: true, Figure: r.cycleFigure(timelines[0].AverageCycle),
			Notes: []string{
				"All cycles laid on top of one another, each stretched to their mean length. " +
					"The edges look rounded because each sample is an average over some time."}},
		{ID: "heap", Title: "Energy against " + strings.ToLower(r.heapWords()), Half: true, Figure: r.heapFigure(marks),
			Notes: []string{"A point for each cycle; of those that would cover one another, one is drawn."}},
		{ID: "split", Title: "Where the joules went", Half: true, Figure: r.splitFigure(), Notes: []string{
			"The collector's part, where it is known, is from the fit of power to CPU use. " +
				r.byShape("Sweeping and write barriers count", "Its work between pauses counts") +
				" as the application here."}},
		r.totalsSection(),
		r.allocatorsSection(),
		r.governorSection(),
		r.metricsSection(),
		r.cyclesSection(),
		r.methodSection(),
	})
	return p.Write(w)
}

// withContent drops the sections that have nothing but notes.
func withContent(all []page.Section) []page.Section {
	return slices.DeleteFunc(all, func(s page.Section) bool {
		return s.Figure == nil && s.Table == nil && s.Facts == nil
	})
}

func safeWarnings(warnings []recording.Warning) (out []recording.Warning) {
	for _, w := range warnings {
		out = append(out, recording.Warning{Code: plaintext.Terminal(w.Code), Message: plaintext.Terminal(w.Message)})
	}
	return out
}

func energyCell(joules *float64, ci *result.Interval, resolved bool) page.Cell {
	return page.Cell{Text: within(joules, ci, resolved), Value: joules}
}

func timeCell(s *float64) page.Cell { return knownCell(s, figure.Seconds) }

// fielded names a cell's place in the JSON.
func fielded(c page.Cell, field string) page.Cell {
	c.Field = field
	return c
}

func (r *Run) tiles() []page.Tile {
	n := r.Listed().Count
	cycles := page.Tile{Name: "GC cycles",
		Cell: page.Cell{Text: figure.Count(n, ""), Value: new(float64(n)), Field: "cycles.length"}}
	if n > 0 {
		cycles.Detail = figure.Seconds(r.MeanCycleS()) + " on average"
	}
	if r.Meter == nil {
		return []page.Tile{{Name: "Whole " + r.noun(), Cell: fielded(timeCell(&r.DurationS), "duration_s")}, cycles}
	}
	whole := page.Tile{Name: "Whole " + r.noun(), Cell: fielded(knownCell(r.EnergyJ, inUnit("J")), "energy_j"),
		Detail: figure.Seconds(r.DurationS) + phrase(" at %s", r.MeanPowerW, watts)}
	if r.EnergyJ == nil {
		whole.Text, whole.Detail = "not known", "see the warnings"
	}
	c := r.GCCost
	if c == nil || c.EnergyJ == 0 {
		return []page.Tile{whole, cycles}
	}
	return []page.Tile{
		costTile("Cost of GC", "gc_cost", c.EnergyJ, c.LowJ, c.HighJ),
		{Name: "Its work", Cell: fielded(knownCell(&c.WorkJ, inUnit("J")), "gc_cost.work_j"), Detail: "above idle"},
		{Name: "Its delay", Cell: fielded(knownCell(&c.DelayJ, inUnit("J")), "gc_cost.delay_j"),
			Detail: figure.Seconds(c.DelayS) + " of idle power"},
		whole, cycles,
	}
}

func textTable(head []string, rows [][]string) *page.Table {
	t := &page.Table{Head: head}
	for _, row := range rows {
		cells := make([]page.Cell, len(row))
		for i, text := range row {
			cells[i].Text = text
		}
		t.Rows = append(t.Rows, page.Row{Cells: cells})
	}
	return t
}

func (r *Run) totalsSection() page.Section {
	// Power is on the plots, and the table must fit half of the page.
	head, rows := []string{"", "Time", "Energy", "Share"}, r.totalRows()
	for i := range rows {
		rows[i] = slices.Delete(rows[i], 3, 4)
	}
	table := textTable(head, rows)
	table.Trim()
	return page.Section{ID: "totals", Title: "Totals", Half: true, Table: table,
		Notes: []string{strings.Join(r.notes(), " ")}}
}

func (r *Run) governorSection() page.Section {
	s := page.Section{ID: "governor", Title: "The policy"}
	if sentence := r.policySentence(); sentence != "" {
		s.Facts = []page.Fact{{Name: "Policy", Value: plaintext.Terminal(sentence)}}
		for _, d := range r.Governor.Domains {
			s.Facts = append(s.Facts, page.Fact{Name: fmt.Sprintf("Clock %d", d.ID), Value: clockSentence(d)})
		}
	} else {
		s.Title = "The clock"
	}
	if sentence := markingSentence(r.Governor); sentence != "" {
		s.Facts = append(s.Facts, page.Fact{Name: capitalised(r.Origin.Runtime().Work), Value: sentence})
	}
	return s
}

func (r *Run) metricsSection() page.Section {
	s := page.Section{ID: "metrics", Title: "Metrics"}
	if len(r.Metrics) > 0 {
		s.Table = textTable(metricHead, r.metricRows())
	}
	return s
}

func (r *Run) cyclesSection() page.Section {
	s := page.Section{ID: "cycles", Title: "Cycles",
		Notes: []string{"Press a heading to sort, or a row to see that cycle on the timeline."}}
	count := r.Listed().Count
	if count == 0 {
		return s
	}
	cycles, word := r.ranked(tableCycles)
	if int64(len(cycles)) < count {
		s.Notes = append(s.Notes,
			fmt.Sprintf("The table has only the %s %s of the %s. The CSV and JSON reports have them all.",
				figure.Count(tableCycles, ""), strings.ToLower(word), figure.Count(count, "cycle")))
	}
	slices.SortFunc(cycles, func(a, b *result.Cycle) int { return cmp.Compare(a.StartS, b.StartS) })
	s.Table = &page.Table{Sortable: true, Scrolls: true,
		Head: []string{"Cycle", "Process", "Start", "Time", "Pauses", "Energy during", "Caused", "Cost", "CPU time",
			r.heapWords(), "Note"}}
	for _, c := range cycles {
		heap := page.Cell{Text: figure.Unknown}
		if bytes := c.HeapBytes(); bytes != nil {
			heap = page.Cell{Text: figure.Bytes(*bytes), Value: new(float64(*bytes))}
		}
		var pid page.Cell
		if r.severalProcesses() {
			pid = countCell(c.ProcessID())
		}
		s.Table.Rows = append(s.Table.Rows,
			page.Row{Key: fmt.Sprintf("%.6f %.6f", c.StartS, c.DurationS), Cells: []page.Cell{
				{Text: strconv.FormatInt(c.Number, 10), Value: new(float64(c.Number))},
				pid,
				{Text: fmt.Sprintf("%.3f s", c.StartS), Value: &c.StartS},
				timeCell(&c.DurationS),
				timeCell(new(c.PausedS())),
				energyCell(c.EnergyJ, c.EnergyCIJ, c.Resolved),
				energyCell(c.CollectorJ, nil, true),
				knownCell(c.GCCostJ, inUnit("J")),
				timeCell(c.CPUS),
				heap,
				{Text: cycleNote(c)},
			}})
	}
	s.Table.Trim()
	return s
}

func (r *Run) methodSection() page.Section {
	h := r.Origin.Header
	s := page.Section{ID: "method", Title: "Method and calibration"}
	add := func(name string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(p string) bool { return p == "" }); len(parts) > 0 {
			s.Facts = append(s.Facts, page.Fact{Name: name, Value: plaintext.Terminal(strings.Join(parts, "; "))})
		}
	}
	add("Source", r.provenance())
	add("Stretch", r.stretchSentence())
	add("Board", h.Board.Model, h.Board.Kernel)
	add("Program", r.Origin.Program.GoVersion, r.RuntimeVersion, r.Origin.Program.Arch)
	add("Settings in force", assignments(r.GCSettingsInForce)...)
	add("Settings asked for", assignments(r.GCSettings)...)
	add("GC events", r.Events, r.EventsNote)
	if r.GCCost != nil {
		add("Cost of GC", r.GCCost.Method)
	}
	if m := r.Meter; m != nil {
		add("Meter", m.Name, m.Spec)
		lag := ""
		if m.LagS != 0 {
			lag = figure.Seconds(m.LagS) + " of lag, corrected"
		}
		add("Readings", phrase("one every %s", m.SamplePeriodS, figure.Seconds), phrase("%s of noise", m.NoiseW, watts),
			lag, phrase("spans from %s are resolved", m.ResolvesS, figure.Seconds))
		how := "not calibrated against known currents"
		if m.Calibrated {
			how = "calibrated"
		}
		add("Calibration", how, phrase("gain within %s", m.GainError, figure.Percent),
			phrase("offset within %s", m.OffsetErrorW, watts))
		s.Notes = []string{"The cost of GC is what the run would have saved had collection been free: " +
			"all of the collector's work above idle, and what the idle board drew while collection delayed the run. " +
			"A board that is always on pays for idle anyway, and saves only the work.",
			r.byShape(phasesNote, pausesNote) +
				"from a fit of power to CPU use. " +
				"Intervals cover noise and timing; calibration error is common to the whole run and is not in them."}
	}
	if r.Source == recording.Simulated {
		s.Notes = append(s.Notes, "The program and its collections were real. "+
			"The board, its power and its sensor were a model, so the joules are a prediction.")
	}
	if !h.Created.IsZero() {
		add("Recorded", h.Created.Format("2006-01-02 15:04 -0700"), strings.TrimSpace("Leadfoot "+h.Leadfoot))
	}
	return s
}
