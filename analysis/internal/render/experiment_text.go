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
	var parts [][]string
	if e.Capping != "" {
		parts = append(parts, wrapSafely("", e.Capping))
	}
	parts = append(parts, wrapSafely("", e.Summary), figure.Fill(e.costSentences()), e.textHeading(), e.textVerdicts(),
		e.textFigures(), figure.Fill(e.notes()), e.textControls(), e.textFarm())
	if !o.Brief {
		parts = append(parts, textOfTable("lr", e.meansTable()), textOfTable("lr", e.estimatesTable()),
			textOfTable("lr", e.collectorTable()), textOfTable("lr", e.processTable()),
			textOfTable("l", e.clocksTable()), textOfTable("lr", e.markClocksTable()))
		// A focus can be long, so each metric has a table of its own.
		for _, metric := range e.metricColumns() {
			parts = append(parts, textOfTable("l", e.armTable("Metric", metric)))
		}
		parts = append(parts, e.textMethod())
	}
	return writeLines(w, paragraphs(append(parts, e.textLeftOut(), warningLines(e.Warnings))...))
}

func (e *Experiment) textHeading() []string {
	tail := "  (" + e.design() + ")"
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

func (e *Experiment) textVerdicts() []string {
	if !slices.ContainsFunc(e.Arms, func(a result.Arm) bool { return a.TimeChange != nil }) {
		return nil
	}
	if len(e.Programs) > 0 {
		return e.textSuite()
	}
	t := e.armTable("Change", energyChangeColumn(e.Basis.Words()), timeChangeColumn(e.timeName()), verdictColumn())
	return textOfTable("l"+strings.Repeat("r", len(t.Head)-2)+"l", t)
}

// notes qualify the verdicts.
func (e *Experiment) notes() []string {
	notes := e.comparisonNotes()
	some := func(match func(result.Arm) bool) bool { return slices.ContainsFunc(e.Arms, match) }
	if some(func(a result.Arm) bool { return a.TimeChange != nil }) {
		notes = append(notes, e.intervalNote())
	}
	if e.Until > 0 && e.Complete {
		notes = append(notes, e.untilNote())
	}
	if some(func(a result.Arm) bool { return a.Frontier }) {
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
			return fmt.Sprintf("The rounds ended before %s was decided or known within %.6g%%.",
				plaintext.Terminal(a.Name), 100*e.Until)
		}
	}
	return fmt.Sprintf("Each arm ran until it was decided or known within %.6g%%.", 100*e.Until)
}

func (e *Experiment) textLeftOut() (lines []string) {
	for _, t := range e.Trials {
		if t.LeftOutReason == "" {
			continue
		}
		lines = append(lines, wrapSafely("Left out: ", runName(&t)+": "+t.LeftOutReason)...)
		if t.OutputFile != "" {
			lines = append(lines, "  "+outputSentence(&t))
		}
	}
	return lines
}

func runName(t *result.Trial) string { return fmt.Sprintf("round %d of %s", t.Round, trialLabel(t)) }

func outputSentence(t *result.Trial) string {
	return "Its last output is in the folder's " + t.OutputFile
}
