package render

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// equipment lists with what the runs were made.
func (e *Experiment) equipment() (facts []page.Fact) {
	add := func(name string, values []string) {
		if len(values) > 0 {
			facts = append(facts, page.Fact{Name: name, Value: plaintext.Terminal(strings.Join(values, "; "))})
		}
	}
	m, whose := e.Method, ""
	if e.Source == recording.Simulated {
		whose = " of the host"
	}
	add("Leadfoot", m.Leadfoot)
	add("Go", m.Go)
	add("Runtime", m.Runtimes)
	add("Kernel"+whose, m.Kernel)
	add("CPU"+whose, m.CPU)
	add("Board", m.Board)
	add("Kernel's governor", m.Governor)
	add("Meter", m.Meter)
	add("Calibration", m.Calibration)
	add("Input", assignments(m.Inputs))
	for _, p := range e.Programs {
		add("Program "+plaintext.Terminal(p.Name), []string{plaintext.Command(p.Command)})
	}
	return facts
}

func (e *Experiment) textMethod() (lines []string) {
	for _, f := range e.equipment() {
		lines = append(lines, figure.Wrap(f.Name+": ", f.Value)...)
	}
	if lines == nil {
		return nil
	}
	return append([]string{"Method"}, lines...)
}

func (e *Experiment) methodSection() page.Section {
	facts := []page.Fact{
		{Name: "Source", Value: e.provenance()},
		{Name: "Design", Value: e.design()},
		{Name: "Load", Value: plaintext.Terminal(e.Load)},
		{Name: "In every arm", Value: plaintext.Terminal(strings.Join(e.Shared, " "))},
		{Name: "Verdicts on", Value: e.Basis.Words()},
		{Name: "Idle power", Value: phrase("%s", e.IdlePowerW, watts)},
	}
	facts = slices.DeleteFunc(facts, func(f page.Fact) bool { return f.Value == "" })
	return page.Section{ID: "method", Title: "Method", Folded: true, Facts: append(facts, e.equipment()...)}
}

// design gives the size of the experiment, and its seed.
func (e *Experiment) design() string {
	if e.Tuning != nil || e.Bench != nil {
		return fmt.Sprintf("%s, seed %d", figure.Count(int64(len(e.Trials)), "run"), e.Seed)
	}
	return fmt.Sprintf("%d arms, %d rounds, seed %d", len(e.Arms), e.Rounds, e.Seed)
}

// isGrid reports whether some arms are compared with another arm than the baseline.
func (e *Experiment) isGrid() bool {
	return slices.ContainsFunc(e.Arms, func(a result.Arm) bool { return a.VersusBaseline != nil && a.Control == "" })
}

// comparisonNotes say what the changes are changes from, where that is not simply the baseline.
func (e *Experiment) comparisonNotes() (notes []string) {
	if e.isGrid() {
		notes = append(notes, "Each policy is compared with the arm that has the same settings and no policy.",
			"The best arm and the frontier go by the changes from the baseline.")
	}
	if e.Baseline != e.Arms[0].Name {
		notes = append(notes, "Arms are compared with "+plaintext.Terminal(e.Baseline)+".")
	}
	if len(e.Programs) > 0 {
		notes = append(notes, "Each program has its own baseline and its own set of intervals.",
			"Figures without a program's name are geometric means.")
	}
	return notes
}

// zeroLine is the key's entry for the line of no change.
func (e *Experiment) zeroLine() chart.Entry {
	line := chart.Entry{Name: e.Baseline, Color: chart.Grey, Line: true, Dashes: chart.Dashed}
	if e.isGrid() {
		line.Name = "same settings, no cap"
	}
	return line
}
