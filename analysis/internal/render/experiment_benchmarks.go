package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"golang.org/x/perf/benchfmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// benchmarkTable is the table that the text, the page and the Markdown share.
func (e *Experiment) benchmarkTable() *page.Table {
	t := &page.Table{Sortable: true,
		Head: []string{"Benchmark", "Verdict", "Change of energy", "Energy/op", "Interval", "GC's part", "Time/op"}}
	for i, b := range e.Benchmarks {
		path, interval := fmt.Sprintf("benchmarks.%d.", i), ""
		if ci := b.EnergyPerOperationCIJ; ci != nil {
			interval = figure.SI(ci[0], "J") + " to " + figure.SI(ci[1], "J")
		}
		t.Rows = append(t.Rows, page.Row{Marked: b.Verdict == result.Costs, Cells: []page.Cell{
			{Text: plaintext.Terminal(b.Label)},
			{Text: e.benchmarkVerdict(b.Verdict)},
			fielded(changeCell(b.EnergyChange), path+"energy_change.estimate"),
			fielded(knownCell(b.EnergyPerOperationJ, inUnit("J")), path+"energy_per_operation_j"),
			{Text: interval},
			knownCell(result.Quotient(b.GCCostPerOperationJ, b.EnergyPerOperationJ), figure.Percent),
			fielded(timeCell(b.TimePerOperationS), path+"time_per_operation_s"),
		}})
	}
	t.Trim()
	return t
}

func (e *Experiment) benchmarkVerdict(v result.Verdict) string {
	return map[result.Verdict]string{
		result.Costs: "costs more", result.Saves: "saves", result.Inconclusive: "cannot tell",
		result.Within: fmt.Sprintf("within %.6g%%", 100*e.Bench.MaxCost),
		result.Added:  "only in the working tree", result.Removed: "only in the revision",
	}[v]
}

// benchmarkFindings has a sentence for each benchmark that has functions to blame, or a verdict that is withheld,
// starting with the worst. quote is for the text that came from the user.
func (e *Experiment) benchmarkFindings(quote func(string) string) (sentences []string) {
	for _, i := range e.worstBenchmarks() {
		b := &e.Benchmarks[i]
		var functions []string
		for _, blame := range b.Blame {
			functions = append(functions, fmt.Sprintf("%s (%s)", quote(blame.Function), figure.Percent(blame.Share)))
		}
		switch name := quote(b.Label); {
		case functions != nil:
			sentences = append(sentences, "To blame for the rise in "+name+": "+strings.Join(functions, ", ")+".")
		case b.NoBlame != "":
			sentences = append(sentences, "No function is named for the rise in "+name+": "+quote(b.NoBlame)+".")
		case b.Withheld != "":
			sentences = append(sentences, "No verdict on "+name+": "+quote(b.Withheld)+".")
		}
	}
	return sentences
}

func (e *Experiment) benchmarkNotes() []string {
	notes := []string{
		"Figures are those of the working tree, while the benchmark's timer ran.",
		"Intervals hold for all benchmarks and after all rounds at once, with 95% confidence.",
	}
	if e.Source == recording.Simulated {
		notes = append(notes, "Simulated energy follows the host's time and CPU use. It cannot show a change of power.")
	}
	return notes
}

func (e *Experiment) benchSubject() string {
	if e.Bench.Against == "" {
		return "Benchmarks of the working tree"
	}
	return plaintext.Terminal(fmt.Sprintf("The working tree against %s (%.12s)", e.Bench.Against, e.Bench.Commit))
}

func (e *Experiment) textBenchmarks() []string {
	align := "lr"
	if e.Bench.Against != "" {
		align = "llr"
	}
	var findings []string
	for _, sentence := range e.benchmarkFindings(plaintext.Terminal) {
		findings = append(findings, figure.Wrap("", sentence)...)
	}
	about := e.benchSubject() + ": " + e.design()
	return paragraphs(wrapSafely("", e.Summary), textOfTable(align, e.benchmarkTable()), findings,
		append(append(figure.Wrap("", about), e.provenance()), figure.Fill(e.benchmarkNotes())...),
		e.textLeftOut(), warningLines(e.Warnings))
}

// writeBenchmarksComment writes benchmarks as a comment for a pull request. All text from the user is in code
// spans, where it makes no markup, link or mention.
func (e *Experiment) writeBenchmarksComment(w io.Writer) error {
	headline := map[result.Verdict]string{
		result.Costs: "a benchmark costs more", result.Inconclusive: "cannot tell",
		result.Within: "no benchmark costs more", result.NotCompared: "the working tree",
	}[e.Bench.Verdict]
	lines := []string{fmt.Sprintf("### Energy (%s): %s", page.CodeSpan(string(e.Source)), headline), ""}
	if b := e.Bench; b.Against != "" {
		lines = append(lines, fmt.Sprintf("The working tree against %s (%s). A rise of %.6g%% is allowed.",
			page.CodeSpan(b.Against), page.CodeSpan(fmt.Sprintf("%.12s", b.Commit)), 100*b.MaxCost), "")
	}
	lines = append(lines, e.benchmarkTable().Markdown(page.CodeSpan))
	for _, sentence := range e.benchmarkFindings(page.CodeSpan) {
		lines = append(lines, "", sentence)
	}
	for _, warning := range e.Warnings {
		lines = append(lines, "", "Warning: "+page.CodeSpan(warning.Message))
	}
	return writeLines(w, append(lines, "", page.CodeSpan(e.provenance())+" "+strings.Join(e.benchmarkNotes(), " ")))
}

// writeBenchmarkRuns writes each run that counts under its benchmark's own name, for "benchstat -col side".
func (e *Experiment) writeBenchmarkRuns(w io.Writer) error {
	runs := map[[2]string][]result.Trial{}
	for _, t := range e.Trials {
		if key := [2]string{t.Arm, t.Program}; t.LeftOutReason == "" {
			runs[key] = append(runs[key], t)
		}
	}
	buffered := bufio.NewWriter(w)
	out := benchfmt.NewWriter(buffered)
	for _, a := range e.Arms {
		side := a.Name
		if e.Bench.Against == "" {
			side = plan.WorkingTree
		}
		for _, b := range e.Benchmarks {
			config := e.benchConfig([2]string{"side", side}, [2]string{"pkg", b.Package})
			for _, t := range runs[[2]string{a.Name, b.Label}] {
				_ = out.Write(benchmarkRun(b, &t.TrialFigures, config)) // Flush reports a failure.
			}
		}
	}
	for _, b := range e.Benchmarks {
		if b.Verdict == result.Added || b.Verdict == result.Removed {
			fmt.Fprintf(buffered, "# %s: %s\n", e.benchmarkVerdict(b.Verdict), plaintext.Terminal(b.Label))
		}
	}
	return buffered.Flush()
}

func benchmarkRun(b result.Benchmark, f *result.TrialFigures, config []benchfmt.Config) *benchfmt.Result {
	name := strings.Join(strings.Fields(plaintext.Terminal(strings.TrimPrefix(b.Name, "Benchmark"))), "_")
	r := &benchfmt.Result{Config: config, Name: benchfmt.Name(name), Iters: b.Operations}
	each := result.PerOperationOf(f)
	addBenchValue(r, each.TimePerOperationS, 1e9, "ns/op")
	addBenchValue(r, each.EnergyPerOperationJ, 1, "J/op")
	addBenchValue(r, each.GCCostPerOperationJ, 1, "GC-J/op")
	return r
}
