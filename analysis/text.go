package analysis

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// TextOptions chooses what [Report.WriteText] and [Experiment.WriteText] show.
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
	fewestListed, mostListed = 3, 5
)

// WriteText writes the report for a terminal of 80 columns. Text that came from
// the user or the program is made inert.
func (r *Report) WriteText(w io.Writer, o TextOptions) error {
	above := paragraphs(r.textHeading(), r.textTotals(), r.textGovernor(), r.textMetrics())
	below := paragraphs(append(r.textNotes(), r.textWarnings()...))
	listed := len(r.Cycles)
	if !o.AllCycles {
		const frame = 3 // a heading, and an empty line on either side
		listed = min(listed, max(fewestListed, min(mostListed, screenLines-len(above)-len(below)-frame)))
	}
	out := bufio.NewWriter(w)
	for _, line := range paragraphs(above, r.textCycles(listed, o.AllCycles), below) {
		fmt.Fprintln(out, line)
	}
	return out.Flush()
}

// paragraphs joins those that have lines, with an empty line between them.
func paragraphs(all ...[]string) (lines []string) {
	for _, p := range all {
		if len(p) > 0 && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, p...)
	}
	return lines
}

func (r *Report) provenance() string { return provenance(r.Source, r.Board, r.Rail) }

// provenance says in a line whether the figures are measured, and of what.
func provenance(source recording.Source, board, rail *string) string {
	s := "Measured"
	switch source {
	case recording.NoSource:
		return "No meter (source: none): timing only, energy is not known"
	case recording.Simulated:
		s = "Simulated"
	}
	if board != nil {
		s += " on " + *board
	}
	return plaintext.Terminal(s + ", " + *cmp.Or(rail, new("rail not named")))
}

// subject names what was run.
func (r *Report) subject() string {
	switch p := r.run.Program; {
	case len(r.Command) > 0:
		return plaintext.Command(r.Command)
	case p.PID != 0:
		return strings.TrimSpace(fmt.Sprintf("process %d %s", p.PID, plaintext.Terminal(p.Path)))
	}
	return "imported log"
}

func (r *Report) textHeading() []string {
	how := []string{"events: " + r.Events}
	if r.GoVersion != nil {
		how = slices.Insert(how, 0, *r.GoVersion)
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
	lines := []string{figure.Shorten(r.subject(), figure.Columns-len([]rune(tail))) + tail}
	lines = append(lines, figure.Wrap("", source)...)
	if len(r.GCSettingsInForce) > 0 {
		lines = append(lines, "Settings in force: "+strings.Join(assignments(r.GCSettingsInForce), " "))
	}
	return lines
}

// within writes an energy with its interval, marked if it is pooled.
func within(joules *float64, ci *Interval, resolved bool) string {
	switch {
	case joules == nil:
		return figure.Unknown
	case ci == nil:
		return figure.SI(*joules, "J")
	case resolved:
		return figure.Within(*joules, ci.half(), "J")
	}
	return "~" + figure.Within(*joules, ci.half(), "J")
}

// ratio writes a over b, or nothing if that is not known.
func ratio(a, b *float64, write func(float64) string) string {
	if a == nil || b == nil || *b <= 0 {
		return ""
	}
	return write(*a / *b)
}

func watts(w float64) string { return figure.SI(w, "W") }

// totalRows lists the run, its cycles and their phases: a name, time, energy,
// power and share for each. The share is of energy, or of time with no meter.
func (r *Report) totalRows() [][]string {
	row := func(name string, s Span) []string {
		if r.Meter == nil {
			return []string{name, figure.Seconds(*s.DurationS), "", "", ratio(s.DurationS, &r.DurationS, figure.Percent)}
		}
		return []string{name, figure.Seconds(*s.DurationS), within(s.EnergyJ, s.EnergyCIJ, s.Resolved),
			ratio(s.EnergyJ, s.DurationS, watts), ratio(s.EnergyJ, r.EnergyJ, figure.Percent)}
	}
	rows := [][]string{row("Whole run", Span{&r.DurationS, r.EnergyJ, r.EnergyCIJ, true})}
	if r.MeanPowerW != nil {
		rows[0][3] = watts(*r.MeanPowerW)
	}
	if len(r.Cycles) == 0 {
		return rows
	}
	rows = append(rows, row("During "+figure.Count(int64(len(r.Cycles)), "GC cycle"), r.DuringGC))
	for p, s := range r.Phases.all() {
		if p < 3 {
			rows = append(rows, row("  "+phaseNames[p], *s))
		} else if s.DurationS != nil {
			rows = append(rows, row("During sweep, after them", *s))
		}
	}
	if r.Meter != nil {
		rows = append(rows, []string{"Caused by the collector", "", within(r.CollectorJ, r.CollectorCIJ, true), "", ratio(r.CollectorJ, r.EnergyJ, figure.Percent)})
	}
	if full := r.CollectorFullJ; full != nil {
		rows = append(rows, []string{"  with sweep and barriers", "", within(full, nil, true), "", ratio(full, r.EnergyJ, figure.Percent)})
	}
	return rows
}

func (r *Report) textTotals() []string {
	head := []string{"", "time", "energy", "power", "share"}
	if r.Meter == nil {
		head[2], head[3] = "", ""
	}
	return figure.Table("lrirr", append([][]string{head}, r.totalRows()...))
}

func (r *Report) textGovernor() []string {
	sentence := r.Governor.policySentence()
	if sentence == "" {
		return nil
	}
	lines := figure.Wrap("Policy ", plaintext.Terminal(sentence))
	for _, d := range r.Governor.Domains {
		name := "Clock: "
		if len(r.Governor.Domains) > 1 {
			name = fmt.Sprintf("Clock %d: ", d.ID)
		}
		lines = append(lines, figure.Wrap(name, d.clockSentence())...)
	}
	return lines
}

func (r *Report) textMetrics() []string {
	if len(r.Metrics) == 0 {
		return nil
	}
	return figure.Table("llrlr", append([][]string{metricHead}, r.metricRows()...))
}

// ranked returns the n cycles that cost most, by the best figure that there is,
// and a word for them.
func (r *Report) ranked(n int) ([]*Cycle, string) {
	word, cost := "Longest", func(c *Cycle) *float64 { return &c.DurationS }
	if r.CollectorJ != nil {
		word, cost = "Costliest", func(c *Cycle) *float64 { return c.CollectorJ }
	} else if r.countCycles(func(c *Cycle) bool { return c.EnergyJ != nil }) > 0 {
		word, cost = "Costliest", func(c *Cycle) *float64 { return c.EnergyJ }
	}
	type entry struct {
		cycle *Cycle
		cost  float64
	}
	all := make([]entry, len(r.Cycles))
	for i := range all {
		all[i].cycle = &r.Cycles[i]
		if x := cost(all[i].cycle); x != nil {
			all[i].cost = *x
		}
	}
	slices.SortFunc(all, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.cost, a.cost), cmp.Compare(a.cycle.StartS, b.cycle.StartS))
	})
	top := make([]*Cycle, min(n, len(all)))
	for i := range top {
		top[i] = all[i].cycle
	}
	return top, word
}

func (r *Report) textCycles(n int, inOrder bool) []string {
	if n == 0 {
		return nil
	}
	cycles, word := r.ranked(n)
	if inOrder {
		word = "Cycle"
		for i := range cycles {
			cycles[i] = &r.Cycles[i]
		}
	}
	rows := [][]string{{word, "start", "time", "energy during", "caused", "live heap", ""}}
	for _, c := range cycles {
		row := []string{fmt.Sprintf("gc %d", c.Number), fmt.Sprintf("%.3f s", c.StartS), figure.Seconds(c.DurationS),
			within(c.EnergyJ, c.EnergyCIJ, c.Resolved), within(c.CollectorJ, nil, true), figure.Unknown, c.remark()}
		if c.Heap != nil {
			row[5] = figure.Bytes(c.Heap.LiveBytes)
		}
		rows = append(rows, row)
	}
	// A column in which nothing is known is left out.
	for column := 3; column <= 5; column++ {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != figure.Unknown }) {
			for _, row := range rows {
				row[column] = ""
			}
		}
	}
	return figure.Table("lrrirrl", rows)
}

// remark gives the one thing about a cycle that a reader most needs to know.
func (c *Cycle) remark() string {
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
func (r *Report) notes() (notes []string) {
	if r.IdlePowerW != nil {
		s := "Idle power is " + watts(*r.IdlePowerW)
		if r.Split != nil && len(r.Cycles) > 0 && *r.EnergyJ > r.Split.IdleJ+*r.CollectorJ {
			s += "; the collector caused " + figure.Percent(*r.CollectorJ/(*r.EnergyJ-r.Split.IdleJ)) + " of the energy above it"
		}
		notes = append(notes, s+".")
	}
	if c := r.MeterClock; c != nil {
		notes = append(notes, fmt.Sprintf("The meter's clock (%+.0f ppm) was matched within %s.", c.DriftPPM, figure.Seconds(c.ErrorS)))
	}
	if r.OwnJ != nil {
		notes = append(notes, "Leadfoot itself drew about "+ratio(r.OwnJ, r.EnergyJ, figure.Percent)+" of the total.")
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
			s = "± is a 95% interval; the simulated sensor's calibration is exact."
		}
		if r.CalibrationErrorJ != nil {
			s = "± is a 95% interval; calibration adds up to " + ratio(r.CalibrationErrorJ, r.EnergyJ, figure.Percent) + "."
		}
		notes = append(notes, s)
	}
	if r.anyPooled() {
		notes = append(notes, "~ is under "+figure.Seconds(*r.Meter.ResolvesS)+", so pooled over cycles.")
	}
	return notes
}

func (r *Report) anyPooled() bool {
	phases := r.Phases.all()
	return slices.ContainsFunc(phases[:], func(s *Span) bool { return s.EnergyJ != nil && !s.Resolved }) ||
		r.countCycles(func(c *Cycle) bool { return c.EnergyJ != nil && !c.Resolved }) > 0
}

func (r *Report) textNotes() (lines []string) {
	if notes := r.notes(); len(notes) > 0 {
		lines = figure.Fill(notes)
	}
	if r.EventsNote != "" {
		lines = append(lines, figure.Wrap("Note: ", plaintext.Terminal(r.EventsNote))...)
	}
	return lines
}

func (r *Report) textWarnings() (lines []string) {
	for _, w := range r.Warnings {
		lines = append(lines, figure.Wrap("Warning: ", plaintext.Terminal(w.Message))...)
	}
	return lines
}
