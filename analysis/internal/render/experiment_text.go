package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// WriteText writes the experiment for a terminal. Text that came from the user
// or the program cannot control the terminal.
func (e *Experiment) WriteText(w io.Writer, o TextOptions) error {
	if e.Bench != nil {
		return writeLines(w, e.textBenchmarks())
	}
	if e.Tuning != nil {
		return writeLines(w, e.textTuning())
	}
	parts := [][]string{e.textHeading()}
	if e.Capping != "" {
		parts = append(parts, wrapSafely("", e.Capping))
	}
	parts = append(parts, figure.Fill(e.costSentences()), wrapSafely("", e.Summary), e.textVerdicts(),
		e.textFigures(), figure.Fill(e.notes(true)), e.textControls(), e.textFarm())
	if !o.Brief {
		parts = append(parts, e.textMeans(), e.textEstimates(), e.textCollector(), e.textKernel(), e.textClocks(),
			e.textMarkClocks(), e.textMetrics(), e.textMethod())
	}
	return writeLines(w, paragraphs(append(parts, e.textLeftOut(), warningLines(e.Warnings))...))
}

func (e *Experiment) textHeading() []string {
	tail := fmt.Sprintf("  (%d arms, %d rounds, seed %d)", len(e.Arms), e.Rounds, e.Seed)
	if e.Tuning != nil {
		tail = fmt.Sprintf("  (%s, seed %d)", figure.Count(int64(len(e.Trials)), "run"), e.Seed)
	}
	lines := []string{figure.Shorten(e.subject(), figure.Columns-len(tail)) + tail}
	if e.Load != "" {
		lines = append(lines, figure.Shorten("Under load: "+plaintext.Terminal(e.Load), figure.Columns))
	}
	lines = append(lines, figure.Fill(e.LiveSentences())...)
	if len(e.Shared) > 0 {
		lines = append(lines, wrapSafely("Unless an arm says otherwise: ", strings.Join(e.Shared, " "))...)
	}
	if len(e.Trials) == 0 {
		return lines
	}
	return append(lines, e.provenance())
}

// armTable has a row for each arm, and no column in which nothing is known.
func (e *Experiment) armTable(align string, head []string, cells func(*result.Arm) []string) []string {
	rows := [][]string{slices.Clone(head)}
	for i := range e.Arms {
		rows = append(rows, append([]string{plaintext.Terminal(e.Arms[i].Name)}, cells(&e.Arms[i])...))
	}
	if clearUnknownColumns(rows); strings.Join(rows[0][1:], "") == "" {
		return nil
	}
	return figure.Table("l"+align, rows)
}

// shortChange is the short form of a change, and is empty for none.
func shortChange(c *result.Change) string {
	if c == nil {
		return ""
	}
	n := c.Digits()
	return fmt.Sprintf("%+.*f%% [%+.*f, %+.*f]", n, 100*c.Estimate, n, 100*c.Low, n, 100*c.High)
}

func (e *Experiment) textVerdicts() []string {
	if !slices.ContainsFunc(e.Arms, func(a result.Arm) bool { return a.TimeChange != nil }) {
		return nil
	}
	if len(e.Programs) > 0 {
		return e.textSuite()
	}
	return e.armTable("rrl", []string{"Change", e.Basis.Words(), e.timeName(), "verdict"}, verdictCells)
}

func verdictCells(a *result.Arm) []string {
	verdict := a.VerdictWord()
	if a.Prediction != nil && !a.Prediction.Holds {
		verdict += "?"
	}
	if a.Frontier {
		verdict = strings.TrimSpace(verdict + " *")
	}
	return []string{shortChange(a.EnergyChange), shortChange(a.TimeChange), verdict}
}

// notes qualify the verdicts. Only the text's table marks the frontier.
func (e *Experiment) notes(marksFrontier bool) []string {
	notes := e.comparisonNotes()
	some := func(match func(result.Arm) bool) bool { return slices.ContainsFunc(e.Arms, match) }
	if some(func(a result.Arm) bool { return a.TimeChange != nil }) {
		notes = append(notes, e.intervalNote())
	}
	if e.Until > 0 && e.Complete {
		notes = append(notes, e.untilNote())
	}
	if marksFrontier && some(func(a result.Arm) bool { return a.Frontier }) {
		notes = append(notes, "* is on the frontier: no arm did better in both energy and time.")
	}
	// With one arm, the summary has said it.
	i := slices.IndexFunc(e.Arms, func(a result.Arm) bool { return a.Prediction != nil })
	if i >= 0 && len(e.Arms) > 2 {
		unless := ""
		if some(func(a result.Arm) bool { return a.Prediction != nil && !a.Prediction.Holds }) {
			unless = "unless marked ?, "
		}
		notes = append(notes, "Verdicts on policies are predictions; "+unless+"each is "+
			e.Arms[i].Prediction.SameWhether())
	}
	if s := result.LeastSensitive(e.Arms); s != nil {
		seen := fmt.Sprintf("These rounds would detect a saving of %s or a cost of %s in any arm.",
			figure.Percent(s.DetectableSaving), figure.Percent(s.DetectableCost()))
		if s.DetectableCost() > 1 {
			seen = "The runs vary so much that these rounds could miss a doubling of the energy."
		}
		notes = append(notes, seen, fmt.Sprintf("To detect a saving of %s, use %s.",
			figure.Percent(s.SmallerSaving), figure.Count(int64(s.RoundsNeeded), "round")))
	}
	return notes
}

func (e *Experiment) intervalNote() string {
	if e.AnyTime {
		return "Intervals hold for all arms and after all rounds at once, with 95% confidence."
	}
	return "Intervals hold for all arms at once, with 95% confidence."
}

// untilNote says why an experiment that ran until it knew enough has ended.
func (e *Experiment) untilNote() string {
	for _, a := range e.Arms {
		c := a.EnergyChange
		if a.Verdict == result.Inconclusive && (a.Withheld != "" || (c.High-c.Low)/2 > e.Until) {
			return fmt.Sprintf("The rounds ended before %s was decided or known within %.3g%%.",
				plaintext.Terminal(a.Name), 100*e.Until)
		}
	}
	return fmt.Sprintf("Each arm ran until it was decided or known within %.3g%%.", 100*e.Until)
}

func (e *Experiment) textControls() (lines []string) {
	rows := [][]string{{"Energy against", "the cap throughout", "", "the cap at random", ""}}
	words := map[result.Verdict]string{result.Saves: "beats", result.Costs: "loses", result.Inconclusive: "unclear"}
	cells := func(c *result.Comparison) []string {
		if c.Withheld != "" {
			return []string{"", result.NoVerdict}
		}
		return []string{shortChange(c.EnergyChange), words[c.Verdict]}
	}
	var finding string
	for _, a := range e.Arms {
		if controlFinding(a) != "" {
			rows = append(rows, slices.Concat([]string{plaintext.Terminal(a.Name)}, cells(a.VersusAlways),
				cells(a.VersusRandom)))
			if finding == "" || a.Name == e.Best {
				finding = a.Name + ": " + controlFinding(a)
			}
		}
	}
	if finding == "" {
		return nil
	}
	return append(figure.Table("lrlrl", rows), wrapSafely("", finding)...)
}

func (e *Experiment) textMeans() []string {
	head := []string{"Means", "runs", "energy", "time", "each op", "energy × delay", "equal window"}
	head = slices.Insert(head, 4, e.figureHeads()...)
	return e.armTable(strings.Repeat("r", len(head)-1), head, func(a *result.Arm) []string {
		window := ""
		if a.EqualWindow != nil && e.Basis == result.ToFinish {
			window = shortChange(&a.EqualWindow.EnergyChange)
		}
		cells := []string{fmt.Sprint(a.Runs), ifKnown(a.EnergyJ, inUnit("J")), ifKnown(a.TimeS, figure.Seconds),
			ifKnown(a.EnergyPerOperationJ, inUnit("J")), ifKnown(a.EnergyDelayJS, inUnit("J·s")), window}
		return slices.Insert(cells, 3, e.figureTexts(&a.TrialFigures)...)
	})
}

func (e *Experiment) textCollector() []string {
	const windowS = 0.01
	head := []string{"Collector", "cycles", "paused", "longest", "MMU 10 ms", "heap volume", "CPI"}
	return e.armTable("rrrrrr", head, func(a *result.Arm) []string {
		utilisation := figure.Unknown
		i := slices.IndexFunc(a.Utilisation, func(u result.Utilisation) bool { return u.WindowS == windowS })
		if i >= 0 {
			utilisation = figure.Percent(a.Utilisation[i].Pauses)
		}
		return []string{ifKnown(a.CycleCount, figure.Number), ifKnown(a.PausedS, figure.Seconds),
			ifKnown(a.LongestPauseS, figure.Seconds), utilisation,
			ifKnown(a.HeapVolumeMiB2, func(x float64) string { return figure.Number(x) + " MB²" }),
			ifKnown(a.CollectorCPI, figure.Number)}
	})
}

func (e *Experiment) textKernel() []string {
	head := []string{"Process", "peak memory", "migrations", "context switches"}
	return e.armTable("rrr", head, func(a *result.Arm) []string {
		return []string{ifKnown(a.PeakMemoryBytes, bytesText),
			ifKnown(a.Migrations, figure.Number), ifKnown(a.ContextSwitches, figure.Number)}
	})
}

// textClocks gives the three commonest frequencies, over all domains alike.
func (e *Experiment) textClocks() []string {
	return e.armTable("l", []string{"Clock", "time at each frequency"}, func(a *result.Arm) []string {
		return []string{commonestFrequencies(a.Frequencies)}
	})
}

// textMetrics gives each metric a table of its own, since a focus can be long.
func (e *Experiment) textMetrics() (lines []string) {
	var keys []result.TrialMetric
	for _, a := range e.Arms {
		for _, m := range a.Metrics {
			if !slices.Contains(keys, m.Key()) {
				keys = append(keys, m.Key())
			}
		}
	}
	for _, key := range keys {
		head := []string{"Metric", plaintext.Terminal(strings.TrimSpace(key.Name + " " + key.Focus))}
		lines = paragraphs(lines, e.armTable("l", head, func(a *result.Arm) []string {
			i := slices.IndexFunc(a.Metrics, func(m result.TrialMetric) bool { return m.Key() == key })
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
		lines = append(lines, wrapSafely("Left out: ",
			fmt.Sprintf("round %d of %s: %s", t.Round, trialLabel(&t), t.LeftOutReason))...)
		if t.OutputFile != "" {
			lines = append(lines, "  Its last output is in the folder's "+t.OutputFile)
		}
	}
	return lines
}

// controlFinding says whether capping during collections beat simply running
// slower. It is empty for an arm without controls, and leaves out a comparison
// that is withheld.
func controlFinding(a result.Arm) string {
	if a.VersusAlways == nil || a.VersusRandom == nil {
		return ""
	}
	var parts []string
	if c := a.VersusAlways; c.Withheld == "" {
		parts = append(parts, c.Verdict.Outcome()+" running slower throughout")
	}
	if c := a.VersusRandom; c.Withheld == "" {
		parts = append(parts, c.Verdict.Outcome()+" capping for as long at random times")
	}
	if parts == nil {
		return ""
	}
	return "Capping during collections " + strings.Join(parts, ", and ") + "."
}
