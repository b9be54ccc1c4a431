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
	timeline, err := r.timelineSection(timelines[0], timelines[1], marks)
	if err != nil {
		return err
	}
	p := r.emptyPage()
	p.Style, p.Script = timelineStyle, timelineScript
	p.Lead = leadOf("cost", "The energy with and without GC", r.costFigure())
	if p.Lead.ID == "" && timeline.Figure != nil {
		p.Lead, timeline = timeline, page.Section{}
	}
	cycles := r.cyclesSection(tableCycles)
	cycles.Notes = append(cycles.Notes, "Press a heading to sort, or a row to see that cycle on the timeline.")
	p.Sections = withContent(
		r.allocatorsSection(),
		r.processesSection(),
		timeline,
		cycles,
		r.totalsSection(),
		r.governorSection(),
		r.metricsSection(),
		page.Section{ID: "cycle", Title: "The average cycle", Half: true,
			Figure: r.cycleFigure(timelines[0].AverageCycle), Notes: []string{
				"All cycles laid on top of one another, each stretched to their mean length. " +
					"The edges look rounded because each sample is an average over some time."}},
		page.Section{ID: "heap", Title: "Energy against " + strings.ToLower(r.heapWords()), Half: true,
			Figure: r.heapFigure(marks),
			Notes:  []string{"A point for each cycle; of those that would cover one another, one is drawn."}},
		page.Section{ID: "split", Title: "Where the joules went", Half: true, Figure: r.splitFigure(), Notes: []string{
			"The collector's part, where it is known, is from the fit of power to CPU use. " +
				r.byShape("Sweeping and write barriers count", "Its work between pauses counts") +
				" as the application here."}},
		r.methodSection(),
	)
	return p.Write(w)
}

// WriteMarkdown writes the answer and the tables of the page, with only the costliest cycles.
func (r *Run) WriteMarkdown(w io.Writer) error {
	const cycles = 10
	p := r.emptyPage()
	p.Sections = withContent(r.allocatorsSection(), r.processesSection(), r.totalsSection(), r.cyclesSection(cycles),
		r.governorSection(), r.metricsSection(), r.methodSection())
	return p.WriteMarkdown(w)
}

// emptyPage has the answer, and no sections.
func (r *Run) emptyPage() page.Page {
	headline := r.headline()
	if r.Stretch != nil {
		headline = append(headline, r.stretchSentence()+".")
	}
	return page.Page{
		Kind: "run", Subject: r.subject(), Source: r.Source, Provenance: r.provenance(),
		Answer: headline[0], Detail: strings.Join(headline[1:], " "), Tiles: r.tiles(),
		Warnings: safeWarnings(r.Warnings),
	}
}

func safeWarnings(warnings []recording.Warning) (out []recording.Warning) {
	for _, w := range warnings {
		out = append(out, recording.Warning{Code: plaintext.Terminal(w.Code), Message: plaintext.Terminal(w.Message)})
	}
	return out
}

func (r *Run) tiles() []page.Tile {
	n := r.Listed().Count
	cycles := page.Tile{Name: "GC cycles",
		Cell: page.Cell{Text: figure.Count(n, ""), Value: new(float64(n)), Field: "cycles.length"}}
	switch {
	case n > 0:
		cycles.Detail = figure.Seconds(r.MeanCycleS()) + " on average"
	case r.DuringGC.DurationS == nil:
		cycles.Cell = page.Cell{Text: "not observed"}
	case r.neverCollected():
		cycles.Cell = page.Cell{Text: noCollection}
	}
	if r.Meter == nil {
		return []page.Tile{{Name: r.wholeName(), Cell: fielded(timeCell(&r.DurationS), "duration_s")}, cycles}
	}
	whole := page.Tile{Name: r.wholeName(), Cell: fielded(knownCell(r.EnergyJ, inUnit("J")), "energy_j"),
		Detail: figure.Seconds(r.MeteredS()) + phrase(" at %s", r.MeanPowerW, watts)}
	if r.EnergyJ == nil {
		whole.Name, whole.Text, whole.Detail = "Energy", "not known", "see the warnings"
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

func (r *Run) totalsSection() page.Section {
	return page.Section{ID: "totals", Title: "Totals", Notes: []string{strings.Join(r.notes(), " ")},
		Table: tableOfTexts([]string{"", "time", "energy", "power", "share"}, r.totalRows())}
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
		s.Table = tableOfTexts(metricHead, r.metricRows())
	}
	return s
}

// cyclesSection lists at most so many cycles, in order of time.
func (r *Run) cyclesSection(most int) page.Section {
	s := page.Section{ID: "cycles", Title: "Cycles"}
	count := r.Listed().Count
	if count == 0 {
		return s
	}
	cycles, word := r.ranked(most)
	if int64(len(cycles)) < count {
		s.Notes = append(s.Notes,
			fmt.Sprintf("The table has only the %s %s of the %s. The CSV and JSON reports have them all.",
				figure.Count(int64(most), ""), strings.ToLower(word), figure.Count(count, "cycle")))
	}
	slices.SortFunc(cycles, func(a, b *result.Cycle) int { return cmp.Compare(a.StartS, b.StartS) })
	s.Table = &page.Table{Sortable: true, Scrolls: true,
		Head: []string{"Cycle", "process", "start", "time", "pauses", "energy during", "caused", "cost", "CPU time",
			strings.ToLower(r.heapWords()), "note"}}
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
			page.Row{Key: fmt.Sprintf("%d %.6f", c.Number, c.StartS), Cells: []page.Cell{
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
	s := page.Section{ID: "method", Title: "Method and calibration", Folded: true}
	add := func(name string, parts ...string) {
		if parts = slices.DeleteFunc(parts, func(p string) bool { return p == "" }); len(parts) > 0 {
			s.Facts = append(s.Facts, page.Fact{Name: name, Value: plaintext.Terminal(strings.Join(parts, "; "))})
		}
	}
	add("Source", r.provenance())
	add("Board", h.Board.Model, h.Board.Kernel)
	add("Program", r.Origin.Program.GoVersion, r.RuntimeVersion, r.Origin.Program.Arch)
	if r.ExitStatus != nil && *r.ExitStatus != 0 {
		add("Ended with", fmt.Sprintf("exit status %d", *r.ExitStatus))
	}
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
		add("Readings", phrase("at %s", result.Quotient(new(1.0), m.SamplePeriodS), inUnit("Hz")),
			phrase("%s of noise", m.NoiseW, watts), lag,
			phrase("spans from %s are resolved", m.ResolvesS, figure.Seconds))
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
