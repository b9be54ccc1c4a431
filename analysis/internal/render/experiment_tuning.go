package render

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/runtimes"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/text/quantity"
	"leadfoot/recording"
)

// textTuning is the text of a tuning: its choice, what to paste, and then the evidence.
func (e *Experiment) textTuning() []string {
	var paste [][]string
	for _, fact := range e.linesToPaste() {
		paste = append(paste, []string{"  " + fact.Name, fact.Value})
	}
	return paragraphs(wrapSafely("", e.Summary), figure.Fill(e.batterySentences()), figure.Table("ll", paste),
		e.textHeading(), textOfTable("lr", e.confirmationTable()), textOfTable("lr", e.limitsTable()),
		figure.Fill(e.tuningNotes()), textOfTable("lr", e.searchTable()), e.textMethod(), e.textLeftOut(),
		warningLines(e.Warnings))
}

// linesToPaste is empty unless the choice changes something.
func (e *Experiment) linesToPaste() (lines []page.Fact) {
	if e.Choice == nil || e.Choice.Name == e.Baseline {
		return nil
	}
	add := func(where, line string) {
		lines = append(lines, page.Fact{Name: where, Value: plaintext.Terminal(line)})
	}
	var shell, unit, image []string
	options, variables := runtimes.SplitOptions(e.Choice.Env)
	if len(options) > 0 {
		add("In place of its GC options", shellquote.Join(options...))
	}
	for _, setting := range assignments(variables) {
		key, value, _ := strings.Cut(setting, "=")
		if shell = append(shell, key+"="+shellquote.Join(value)); strings.Contains(value, " ") {
			setting, value = strconv.Quote(setting), strconv.Quote(value)
		}
		unit, image = append(unit, strings.ReplaceAll(setting, "%", "%%")), append(image, key+"="+value)
	}
	if len(shell) > 0 {
		add("In a shell", "export "+strings.Join(shell, " "))
		add("In a systemd unit", "Environment="+strings.Join(unit, " "))
		add("In a Dockerfile", "ENV "+strings.Join(image, " "))
	}
	if policy := armNamed(e.Arms, e.Choice.Name).Policy; policy != "" && e.isService() {
		name := path.Base(cmp.Or(e.Tuning.Program, e.Command[0]))
		add("Beside the service", plaintext.Command([]string{
			"sudo", "leadfoot", "monitor", "--match", name, "--policy", policy}))
	} else if policy != "" {
		add("With the policy", strings.Join(slices.Concat([]string{"sudo", "env"}, shell, []string{
			plaintext.Command(slices.Concat([]string{"leadfoot", "run", "--policy", policy, "--"}, e.Command))}), " "))
	}
	return lines
}

func (e *Experiment) isService() bool { return e.Load != "" || e.Live != nil }

func hoursText(h float64) string { return figure.Number(h) + " h" }

func (e *Experiment) batterySentences() []string {
	if e.Choice == nil || e.Choice.Battery == nil {
		return nil
	}
	b := e.Choice.Battery
	sentences := []string{fmt.Sprintf("A battery of %g Wh now lasts %s.", b.CapacityWh, hoursText(b.BaselineH))}
	if e.Choice.Name == e.Baseline {
		return sentences
	}
	verb, hours, low, high := "gains", b.GainedH, b.LowH, b.HighH
	if hours < 0 {
		verb, hours, low, high = "loses", -hours, -high, -low
	}
	return append(sentences, fmt.Sprintf("At the same work in each hour, it %s %s (%s).",
		verb, hoursText(hours), figure.Between(low, high, hours)))
}

// confirmationTable is nil until the fresh rounds give a change.
func (e *Experiment) confirmationTable() *page.Table {
	if e.Tuning.Candidate == "" || armNamed(e.Arms, e.Tuning.Candidate).EnergyChange == nil {
		return nil
	}
	a := armNamed(e.Arms, e.Tuning.Candidate)
	t := &page.Table{Head: []string{"In " + figure.Count(int64(e.Tuning.Rounds), "fresh round"), "change"}}
	add := func(name, field string, c *result.Change) {
		if path := fmt.Sprintf("arms.%d.%s.estimate", slices.Index(e.names(), a.Name), field); c != nil {
			t.Rows = append(t.Rows,
				page.Row{Cells: []page.Cell{{Text: plaintext.Terminal(name)}, fielded(changeCell(c), path)}})
		}
	}
	add(e.Basis.Words(), "energy_change", a.EnergyChange)
	add(e.timeName(), "time_change", a.TimeChange)
	for _, name := range e.figureNames() {
		add(name, "figure_changes."+name, a.FigureChanges[name])
	}
	return t
}

func (e *Experiment) candidateWord() string {
	if e.Choice != nil && e.Choice.Name == e.Tuning.Candidate {
		return "choice"
	}
	return "candidate"
}

func (e *Experiment) limitsTable() *page.Table {
	t := &page.Table{Head: []string{"Limit", "baseline", "state", e.candidateWord(), "bound", "state"}}
	for _, l := range e.Tuning.Limits {
		write := func(x float64) string { return result.InUnit(x, l.Unit) }
		if l.IsSlowdown() {
			write = func(x float64) string { return fmt.Sprintf("%+.1f%%", 100*x) }
		}
		cells := make([]page.Cell, len(t.Head))
		cells[0].Text = plaintext.Terminal(l.Words())
		if k := l.Baseline; k != nil {
			cells[1], cells[2].Text = knownCell(&k.Mean, write), string(k.State)
		}
		if k := l.Candidate; k != nil {
			cells[3], cells[4], cells[5].Text = knownCell(&k.Mean, write), knownCell(k.Bound, write), string(k.State)
		}
		if l.Baseline != nil || l.Candidate != nil {
			t.Rows = append(t.Rows, page.Row{Cells: cells})
		}
	}
	if t.Trim(); t.Rows == nil {
		return nil
	}
	return t
}

// searchTable lists the arms by rising energy.
func (e *Experiment) searchTable() *page.Table {
	if len(e.Trials) == 0 {
		return nil
	}
	t := &page.Table{Sortable: true, Head: append([]string{"Tried", "runs", "energy", "memory"}, e.figureHeads()...)}
	arms := slices.Clone(e.Arms)
	energyOf := func(a result.Arm) float64 { return *cmp.Or(e.BasisEnergy(&a.TrialFigures), new(1e300)) }
	slices.SortStableFunc(arms, func(a, b result.Arm) int { return cmp.Compare(energyOf(a), energyOf(b)) })
	if !e.isService() {
		t.Head = append(t.Head, "time")
	}
	for _, a := range arms {
		cells := append([]page.Cell{{Text: plaintext.Terminal(a.Name)}, countCell(a.Runs),
			knownCell(e.BasisEnergy(&a.TrialFigures), inUnit("J")), knownCell(a.PeakMemoryBytes, memoryText),
		}, e.figureCells(&a.TrialFigures)...)
		t.Rows = append(t.Rows, page.Row{Cells: append(cells, timeCell(a.TimeS))[:len(t.Head)],
			Marked: a.Name == e.Tuning.Candidate})
	}
	return t
}

func memoryText(x float64) string { return result.InUnit(x, quantity.Bytes) }

// fewCycles is the count below which a load is too short to show what a larger heap saves.
const fewCycles = 8

func (e *Experiment) tuningNotes() (notes []string) {
	t, base := e.Tuning, &e.Arms[0]
	limits := func(match func(result.Limit) bool) bool { return slices.ContainsFunc(t.Limits, match) }
	if e.confirmationTable() != nil {
		notes = append(notes, "Intervals have 95% confidence, and use no run of the search.")
	}
	if limits(func(l result.Limit) bool { return l.Candidate != nil && !l.IsSlowdown() }) {
		notes = append(notes, "A limit is judged by the bound, which one more run keeps to 95 times in 100.")
	}
	if !e.Complete || t.Problem != "" {
		return notes
	}
	if len(e.Arms) > 1 && !limits(func(l result.Limit) bool { return l.Name == plan.MemoryLimit }) {
		notes = append(notes, "To allow more memory than was tried, or less, add --limit memory=SIZE.")
	}
	if e.Load != "" && !limits(func(l result.Limit) bool { return base.LoadFigure(l.Name) != nil }) {
		notes = append(notes, "Nothing held the service's latency: add a --limit on a --figure for it.")
	}
	if c := base.CycleCount; c != nil && *c == 0 {
		notes = append(notes, "The baseline never collected, so no size of the heap was tried.")
	} else if c != nil && *c < fewCycles && e.isService() {
		notes = append(notes, fmt.Sprintf("The baseline had only %s cycles in a run, "+
			"so a much larger heap could not be judged. Make the load, or the --block, longer.", figure.Number(*c)))
	}
	hasChance := t.Candidate != "" && t.Rejected == "" && t.BrokenByBaseline() == nil
	if hasChance && armNamed(e.Arms, t.Candidate).Verdict == result.Inconclusive {
		notes = append(notes, "A longer --time can show a smaller saving.")
	}
	if e.Choice == nil && t.Candidate != "" {
		notes = append(notes, "Tune again with a longer --time, which tries more settings, or loosen the limit.")
	}
	if e.Choice != nil && e.Source == recording.Simulated && armNamed(e.Arms, e.Choice.Name).Policy != "" {
		notes = append(notes, "The effect of the policy is a prediction. Tune on the board before you ship it.")
	}
	return notes
}
