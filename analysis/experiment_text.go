package analysis

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// WriteText writes the experiment for a terminal. Text that came from the user
// or the program is made inert.
func (e *Experiment) WriteText(w io.Writer, o TextOptions) error {
	parts := [][]string{e.textHeading(), inertLines("", e.Summary), e.textVerdicts(), e.textNotes(), e.textControls()}
	if !o.Brief {
		parts = append(parts, e.textCosts(), e.textCollector(), e.textKernel(), e.textClocks(), e.textMetrics())
	}
	var warnings []string
	for _, warning := range e.Warnings {
		warnings = append(warnings, inertLines("Warning: ", warning.Message)...)
	}
	_, err := io.WriteString(w, strings.Join(paragraphs(append(parts, e.textLeftOut(), warnings)...), "\n")+"\n")
	return err
}

func inertLines(lead, text string) []string { return figure.Wrap(lead, plaintext.Terminal(text)) }

// provenance says in a line whether the figures are measured, and of what.
func (e *Experiment) provenance() string {
	s := "Measured"
	switch e.Source {
	case recording.NoSource:
		return "No meter (source: none): timing only, energy is not known"
	case recording.Simulated:
		s = "Simulated"
	}
	if e.Board != nil {
		s += " on " + *e.Board
	}
	return plaintext.Terminal(s + ", " + textOr(e.Rail, "rail not named"))
}

func (e *Experiment) textHeading() []string {
	tail := fmt.Sprintf("  (%d arms, %d rounds, seed %d)", len(e.Arms), e.Rounds, e.Seed)
	lines := []string{figure.Shorten(plaintext.Command(e.Command), figure.Columns-len(tail)) + tail}
	if e.Load != "" {
		lines = append(lines, figure.Shorten("Under load: "+plaintext.Terminal(e.Load), figure.Columns))
	}
	if len(e.Shared) > 0 {
		lines = append(lines, inertLines("Unless an arm says otherwise: ", strings.Join(e.Shared, " "))...)
	}
	if len(e.Trials) == 0 {
		return lines
	}
	return append(lines, e.provenance())
}

// armTable has a row for each arm, and no column in which nothing is known.
func (e *Experiment) armTable(align string, head []string, cells func(*Arm) []string) []string {
	rows := [][]string{head}
	for i := range e.Arms {
		rows = append(rows, append([]string{plaintext.Terminal(e.Arms[i].Name)}, cells(&e.Arms[i])...))
	}
	empty := 0
	for column := 1; column < len(head); column++ {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != figure.Unknown && row[column] != "" }) {
			for _, row := range rows {
				row[column] = ""
			}
			empty++
		}
	}
	if empty == len(head)-1 {
		return nil
	}
	return figure.Table("l"+align, rows)
}

func ifKnown(x *float64, write func(float64) string) string {
	if x == nil {
		return figure.Unknown
	}
	return write(*x)
}

func inUnit(unit string) func(float64) string {
	return func(x float64) string { return figure.SI(x, unit) }
}

// cell is the short form of a change, and is empty for none.
func (c *Change) cell() string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf("%+.*f%% [%+.*f, %+.*f]", c.digits(), 100*c.Estimate, c.digits(), 100*c.Low, c.digits(), 100*c.High)
}

func (e *Experiment) textVerdicts() []string {
	timeHead := "time"
	if e.Basis == PerOperation {
		timeHead = "time per operation"
	}
	if !slices.ContainsFunc(e.Arms, func(a Arm) bool { return a.TimeChange != nil }) {
		return nil
	}
	return e.armTable("rrl", []string{"Change", e.Basis.words(), timeHead, "verdict"}, func(a *Arm) []string {
		verdict := a.verdictWord()
		if a.Prediction != nil && !a.Prediction.Holds {
			verdict += "?"
		}
		if a.Frontier {
			verdict = strings.TrimSpace(verdict + " *")
		}
		return []string{a.EnergyChange.cell(), a.TimeChange.cell(), verdict}
	})
}

func (e *Experiment) textNotes() []string {
	var notes []string
	some := func(match func(Arm) bool) bool { return slices.ContainsFunc(e.Arms, match) }
	if some(func(a Arm) bool { return a.TimeChange != nil }) {
		notes = append(notes, "Intervals hold for all arms at once, with 95% confidence.")
	}
	if some(func(a Arm) bool { return a.Frontier }) {
		notes = append(notes, "* is on the frontier: no arm did better in both energy and time.")
	}
	// With one arm, the summary has said it.
	if i := slices.IndexFunc(e.Arms, func(a Arm) bool { return a.Prediction != nil }); i >= 0 && len(e.Arms) > 2 {
		unless := ""
		if some(func(a Arm) bool { return a.Prediction != nil && !a.Prediction.Holds }) {
			unless = "unless marked ?, "
		}
		notes = append(notes, "Verdicts on policies are predictions; "+unless+"each is "+e.Arms[i].Prediction.sameWhether())
	}
	var noisiest *Sensitivity
	for _, a := range e.Arms {
		if s := a.Sensitivity; s != nil && (noisiest == nil || s.DetectableSaving > noisiest.DetectableSaving) {
			noisiest = s
		}
	}
	if noisiest != nil && noisiest.DetectableSaving > 0 {
		notes = append(notes, fmt.Sprintf("These rounds can see a saving of %s or a cost of %s in any arm; a saving of %s would need %s.",
			figure.Percent(noisiest.DetectableSaving), figure.Percent(noisiest.DetectableSaving/(1-noisiest.DetectableSaving)),
			figure.Percent(noisiest.SmallerSaving), figure.Count(int64(noisiest.RoundsNeeded), "round")))
	}
	return figure.Fill(notes)
}

func (e *Experiment) textControls() (lines []string) {
	rows := [][]string{{"Energy against", "the cap throughout", "", "the cap at random", ""}}
	words := map[Verdict]string{Saves: "beats", Costs: "loses", Inconclusive: "unclear"}
	cells := func(c *Comparison) []string {
		if c.Withheld != "" {
			return []string{"", noVerdict}
		}
		return []string{c.EnergyChange.cell(), words[c.Verdict]}
	}
	var finding string
	for _, a := range e.Arms {
		if a.controlFinding() != "" {
			rows = append(rows, slices.Concat([]string{plaintext.Terminal(a.Name)}, cells(a.VersusAlways), cells(a.VersusRandom)))
			if finding == "" || a.Name == e.Best {
				finding = a.Name + ": " + a.controlFinding()
			}
		}
	}
	if finding == "" {
		return nil
	}
	return append(figure.Table("lrlrl", rows), inertLines("", finding)...)
}

func (e *Experiment) textCosts() []string {
	head := []string{"Means", "runs", "energy", "time", "each op", "energy × delay", "equal window"}
	return e.armTable("rrrrrr", head, func(a *Arm) []string {
		window := ""
		if a.EqualWindow != nil && e.Basis == ToFinish {
			window = a.EqualWindow.EnergyChange.cell()
		}
		return []string{fmt.Sprint(a.Runs), ifKnown(a.EnergyJ, inUnit("J")), ifKnown(a.TimeS, figure.Seconds),
			ifKnown(a.EnergyPerOperationJ, inUnit("J")), ifKnown(a.EnergyDelayJS, inUnit("J·s")), window}
	})
}

func (e *Experiment) textCollector() []string {
	const windowS = 0.01
	head := []string{"Collector", "cycles", "paused", "longest", "MMU 10 ms", "heap volume", "CPI"}
	return e.armTable("rrrrrr", head, func(a *Arm) []string {
		utilisation := figure.Unknown
		if i := slices.IndexFunc(a.Utilisation, func(u Utilisation) bool { return u.WindowS == windowS }); i >= 0 {
			utilisation = figure.Percent(a.Utilisation[i].Pauses)
		}
		return []string{ifKnown(a.CycleCount, figure.Number), ifKnown(a.PausedS, figure.Seconds), ifKnown(a.LongestPauseS, figure.Seconds), utilisation,
			ifKnown(a.HeapVolumeMiB2, func(x float64) string { return figure.Number(x) + " MB²" }), ifKnown(a.CollectorCPI, figure.Number)}
	})
}

func (e *Experiment) textKernel() []string {
	return e.armTable("rrr", []string{"Process", "peak memory", "migrations", "context switches"}, func(a *Arm) []string {
		return []string{ifKnown(a.PeakMemoryBytes, func(x float64) string { return figure.Bytes(int64(x)) }),
			ifKnown(a.Migrations, figure.Number), ifKnown(a.ContextSwitches, figure.Number)}
	})
}

// textClocks gives the three commonest frequencies, over all domains alike.
func (e *Experiment) textClocks() []string {
	return e.armTable("l", []string{"Clock", "time at each frequency"}, func(a *Arm) []string {
		var merged []FrequencyShare
		total := 0.0
		for _, f := range a.Frequencies {
			if i := slices.IndexFunc(merged, func(m FrequencyShare) bool { return m.KHz == f.KHz }); i >= 0 {
				merged[i].Share += f.Share
			} else {
				merged = append(merged, f)
			}
			total += f.Share
		}
		slices.SortStableFunc(merged, func(a, b FrequencyShare) int { return cmp.Compare(b.Share, a.Share) })
		var parts []string
		for _, f := range merged[:min(3, len(merged))] {
			parts = append(parts, figure.Percent(f.Share/total)+" at "+figure.Hertz(1e3*float64(f.KHz)))
		}
		return []string{strings.Join(parts, ", ")}
	})
}

// textMetrics gives each metric a table of its own, since a focus can be long.
func (e *Experiment) textMetrics() (lines []string) {
	var keys []TrialMetric
	for _, a := range e.Arms {
		for _, m := range a.Metrics {
			if !slices.Contains(keys, m.key()) {
				keys = append(keys, m.key())
			}
		}
	}
	for _, key := range keys {
		head := []string{"Metric", plaintext.Terminal(strings.TrimSpace(key.Name + " " + key.Focus))}
		lines = paragraphs(lines, e.armTable("l", head, func(a *Arm) []string {
			i := slices.IndexFunc(a.Metrics, func(m TrialMetric) bool { return m.key() == key })
			if i < 0 || a.Metrics[i].Value == nil {
				return []string{figure.Unknown}
			}
			return []string{fmt.Sprintf("%.6g %s", *a.Metrics[i].Value, plaintext.Terminal(key.Units))}
		}))
	}
	return lines
}

func (e *Experiment) textLeftOut() (lines []string) {
	for _, t := range e.Trials {
		if t.LeftOutReason == "" {
			continue
		}
		lines = append(lines, inertLines("Left out: ", fmt.Sprintf("round %d of %s: %s", t.Round, t.Arm, t.LeftOutReason))...)
		if t.OutputFile != "" {
			lines = append(lines, "  Its last output is in the folder's "+t.OutputFile)
		}
	}
	return lines
}
