package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// TextOptions chooses what [Run.WriteText] and [Experiment.WriteText] show.
type TextOptions struct {
	// AllCycles lists every cycle of a run in order, and not only the costliest.
	AllCycles bool
	// Brief leaves the collector's measures and the clocks out of an experiment.
	Brief bool
}

const (
	// screenLines leaves a line of a 24-line terminal for the prompt.
	screenLines = 23
	// The list of cycles takes what room is left, within these bounds.
	fewestListed, mostListed = 2, 5
)

// WriteText writes the report for a terminal of 80 columns. Text that came from
// the user or the program cannot control the terminal.
func (r *Run) WriteText(w io.Writer, o TextOptions) error {
	above := paragraphs(figure.Fill(r.headline()), append(r.textHeading(), r.textTotals()...), r.textProcesses(),
		r.textAllocators(), r.textGovernor(), r.textMetrics())
	below := paragraphs(append(r.textNotes(), warningLines(r.Warnings)...))
	if o.AllCycles && r.Listed().Count > 0 {
		return r.writeAllCycles(w, above, below)
	}
	const frame = 3 // a heading, and an empty line on either side
	cycles, word := r.ranked(max(fewestListed, min(mostListed, screenLines-len(above)-len(below)-frame)))
	return writeLines(w, paragraphs(above, r.textCycles(cycles, word), below))
}

// writeAllCycles lists the cycles between two paragraphs. A table is laid out in memory, so a long list
// is made of several.
func (r *Run) writeAllCycles(w io.Writer, above, below []string) error {
	const tableRows = 5000
	var cycles []*result.Cycle
	for c, err := range r.EachCycle() {
		if err == nil && len(cycles) == tableRows {
			err = writeLines(w, append(paragraphs(above, r.textCycles(cycles, "Cycle")), ""))
			above, cycles = nil, nil
		}
		if err != nil {
			return err
		}
		cycles = append(cycles, new(*c))
	}
	return writeLines(w, paragraphs(above, r.textCycles(cycles, "Cycle"), below))
}

// subject names what was run.
func (r *Run) subject() string {
	switch p := r.Origin.Program; {
	case len(r.Command) > 0:
		return plaintext.Command(r.Command)
	case p.PID != 0:
		return strings.TrimSpace(fmt.Sprintf("process %d %s", p.PID, plaintext.Terminal(p.Path)))
	}
	return "imported log"
}

func (r *Run) textHeading() []string {
	how := []string{"events: " + r.Events}
	if version := strings.Trim(textOr(r.GoVersion, "")+", "+r.RuntimeVersion, ", "); version != "" {
		how = slices.Insert(how, 0, version)
	}
	if r.ExitStatus != nil && *r.ExitStatus != 0 {
		how = append(how, fmt.Sprintf("exit status %d", *r.ExitStatus))
	}
	tail := "  (" + figure.Shorten(plaintext.Terminal(strings.Join(how, ", ")), figure.Columns*2/3) + ")"
	source := r.provenance()
	if m := r.Meter; m != nil {
		source += ": " + plaintext.Terminal(cmp.Or(m.Name, m.Spec, "a meter"))
		if m.SamplePeriodS != nil {
			source += " at " + figure.SI(1 / *m.SamplePeriodS, "Hz")
		}
	}
	lines := []string{figure.Shorten(r.subject(), figure.Columns-figure.Width(tail)) + tail}
	lines = append(lines, figure.Wrap("", source)...)
	if r.Stretch != nil {
		lines = append(lines, figure.Wrap("", r.stretchSentence())...)
	}
	if len(r.GCSettingsInForce) > 0 {
		lines = append(lines, "Settings in force: "+strings.Join(assignments(r.GCSettingsInForce), " "))
	}
	return lines
}

// totalRows lists the run, its cycles and their phases: a name, time, energy,
// power and share for each. The share is of energy, or of time with no meter.
func (r *Run) totalRows() [][]string {
	row := func(name string, s result.Span) []string {
		if r.Meter == nil {
			return []string{name, figure.Seconds(*s.DurationS), "", "",
				shareText(result.Quotient(s.DurationS, new(r.LoggedS())))}
		}
		return []string{name, figure.Seconds(*s.DurationS), within(s.EnergyJ, s.EnergyCIJ, s.Resolved),
			phrase("%s", s.MeanPowerW(), watts), shareText(r.ShareOf(s.EnergyJ))}
	}
	rows := [][]string{row(r.wholeName(), result.Span{
		DurationS: &r.DurationS, EnergyJ: r.EnergyJ, EnergyCIJ: r.EnergyCIJ, Resolved: true,
	})}
	if r.Meter == nil && r.Origin.UnloggedS > 0 {
		rows[0][4] = ""
		rows = append(rows, row("Covered by the log", result.Span{DurationS: new(r.LoggedS())}))
	}
	if r.MeanPowerW != nil {
		rows[0][3] = watts(*r.MeanPowerW)
	}
	count := r.Listed().Count
	if r.neverCollected() {
		return append(rows, []string{"During GC", noCollection, "", "", ""})
	} else if count == 0 {
		return rows
	}
	rows = append(rows, row("During "+figure.Count(count, "GC cycle"), r.DuringGC))
	for _, k := range r.Kinds {
		rows = append(rows, row("  "+kindName(k), k.Span))
	}
	for p, s := range r.Phases.All() {
		if s.DurationS == nil {
			continue
		}
		if p < 3 {
			rows = append(rows, row("  "+result.PhaseNames[p], *s))
		} else {
			rows = append(rows, row("During sweep, after them", *s))
		}
	}
	if r.Meter != nil {
		rows = append(rows, []string{r.byShape("Caused by mark and pauses", "Caused by pauses"), "",
			within(r.CollectorJ, r.CollectorCIJ, true), "", shareText(r.ShareOf(r.CollectorJ))})
	}
	if r.Concurrent != nil {
		rows = append(rows, r.concurrentRow())
	}
	if full := r.CollectorFullJ; full != nil {
		rows = append(rows, []string{"  with sweep and barriers", "", within(full, nil, true), "",
			shareText(r.ShareOf(full))})
	}
	return rows
}

func (r *Run) textTotals() []string {
	head := []string{"", "time", "energy", "power", "share"}
	if r.Meter == nil {
		head[2], head[3] = "", ""
	}
	return figure.Table("lrirr", append([][]string{head}, r.totalRows()...))
}

func (r *Run) textGovernor() []string {
	var marking []string
	if sentence := markingSentence(r.Governor); sentence != "" {
		marking = figure.Wrap(capitalised(r.Origin.Runtime().Work)+" ", sentence)
	}
	sentence := r.policySentence()
	if sentence == "" {
		return marking
	}
	lines := figure.Wrap("Policy ", plaintext.Terminal(sentence))
	for _, d := range r.Governor.Domains {
		name := "Clock: "
		if len(r.Governor.Domains) > 1 {
			name = fmt.Sprintf("Clock %d: ", d.ID)
		}
		lines = append(lines, figure.Wrap(name, clockSentence(d))...)
	}
	return append(lines, marking...)
}

func (r *Run) textMetrics() []string {
	if len(r.Metrics) == 0 {
		return nil
	}
	return figure.Table("llrlr", append([][]string{metricHead}, r.metricRows()...))
}

func (r *Run) textCycles(cycles []*result.Cycle, word string) []string {
	if len(cycles) == 0 {
		return nil
	}
	rows := [][]string{{word, "pid", "start", "time", "CPU", "energy during", "cost", r.byShape("live", "heap"), ""}}
	for _, c := range cycles {
		row := []string{fmt.Sprintf("gc %d", c.Number), "", fmt.Sprintf("%.3f s", c.StartS),
			figure.Seconds(c.DurationS), ifKnown(c.CPUS, figure.Seconds), within(c.EnergyJ, c.EnergyCIJ, c.Resolved),
			ifKnown(c.GCCostJ, inUnit("J")), figure.Unknown, cycleNote(c)}
		// There is no room for both, and the energy during a cycle is then that of other processes too.
		if r.severalProcesses() {
			row[1], row[5] = pidText(c.PID), ""
		}
		if bytes := c.HeapBytes(); bytes != nil {
			row[7] = figure.Bytes(*bytes)
		}
		rows = append(rows, row)
	}
	clearUnknownColumns(rows)
	return figure.Table("lrrrrirrl", rows)
}

// remark gives the one thing about a cycle that a reader most needs to know.
func remark(c *result.Cycle) string {
	switch {
	case c.ClippedS > 0:
		return "clipped"
	case c.GapS > 0:
		return "gap"
	case c.Late:
		return "late"
	case c.Forced != nil && *c.Forced:
		return "forced"
	}
	return ""
}

// notes are the sentences that qualify the figures.
func (r *Run) notes() (notes []string) {
	if r.IdlePowerW != nil {
		notes = append(notes, "Idle power is "+watts(*r.IdlePowerW)+".")
	}
	if c := r.MeterClock; c != nil {
		notes = append(notes, fmt.Sprintf("The meter's clock (%+.0f ppm) was matched within %s.", c.DriftPPM,
			figure.Seconds(c.ErrorS)))
	}
	if r.OwnJ != nil {
		notes = append(notes, "Leadfoot itself drew an estimated "+shareText(r.ShareOf(r.OwnJ))+" of the total.")
	}
	if h := r.Health; h != nil && h.PeakTemperatureC != nil && r.Source == recording.Measured {
		notes = append(notes, fmt.Sprintf("The board reached %.0f °C.", *h.PeakTemperatureC))
	}
	if r.MeanPowerW != nil {
		s := "± is a 95% interval; calibration error is not known."
		if r.EnergyJ == nil {
			s = "± is a 95% interval."
		}
		if r.Source == recording.Simulated && r.Meter.Calibrated {
			s = "± is a 95% interval; simulated calibration is exact."
		}
		if r.CalibrationErrorJ != nil {
			s = "± is a 95% interval; calibration adds up to " + shareText(r.ShareOf(r.CalibrationErrorJ)) + "."
		}
		notes = append(notes, s)
	}
	if r.anyPooled() {
		notes = append(notes, "~ marks an estimate from many cycles; the meter resolves only "+
			figure.Seconds(*r.Meter.ResolvesS)+".")
	}
	return notes
}

func (r *Run) anyPooled() bool {
	phases := r.Phases.All()
	return slices.ContainsFunc(phases[:], func(s *result.Span) bool { return s.EnergyJ != nil && !s.Resolved }) ||
		r.Listed().Pooled > 0
}

func (r *Run) textNotes() (lines []string) {
	if notes := r.notes(); len(notes) > 0 {
		lines = figure.Fill(notes)
	}
	if r.EventsNote != "" {
		lines = append(lines, figure.Wrap("Note: ", plaintext.Terminal(r.EventsNote))...)
	}
	return lines
}

// ranked returns the n cycles that cost most, and a word for them.
func (r *Run) ranked(n int) ([]*result.Cycle, string) {
	top, byEnergy := result.Costliest(r.Run, n)
	if byEnergy {
		return top, "Costliest"
	}
	return top, "Longest"
}

// metricHead names the cells of metricRows.
var metricHead = []string{"Metric", "focus", "value", "units", "probes' CPU"}

func (r *Run) metricRows() (rows [][]string) {
	for _, m := range r.Metrics {
		value := figure.Unknown
		if v := m.Value; v != nil && (*v == math.Trunc(*v) || math.Abs(*v) >= 1e4) {
			value = strconv.FormatFloat(*v, 'f', 0, 64)
		} else if v != nil {
			value = strconv.FormatFloat(*v, 'g', 4, 64)
		}
		rows = append(rows, []string{
			plaintext.Terminal(m.Name), plaintext.Terminal(m.Focus), value, plaintext.Terminal(m.Units),
			figure.Seconds(m.ObservedCostS),
		})
	}
	return rows
}
