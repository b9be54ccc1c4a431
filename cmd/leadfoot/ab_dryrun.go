package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"leadfoot/harness"
	"leadfoot/internal/text/plaintext"
)

// writeDryRun lists what an experiment would run.
func writeDryRun(w io.Writer, e harness.Experiment) error {
	p, err := harness.PlanExperiment(e)
	if err != nil {
		return usageError(err)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(a, b string) { fmt.Fprintf(table, "%s\t%s\n", plaintext.Terminal(a), plaintext.Terminal(b)) }
	arms := p.CommonArms()
	size := fmt.Sprintf("%d arms in %d rounds", len(arms), p.Rounds)
	if p.Goal != nil {
		size = fmt.Sprintf("%d arms in the first of as many rounds as they need", len(arms))
	}
	if len(p.Programs) > 0 {
		size = fmt.Sprintf("%s for each of %d programs", size, len(p.Programs))
		row("Program", "command")
		for _, program := range p.Programs {
			row(program.Name, plaintext.Command(program.Command))
		}
		fmt.Fprintln(table)
	}
	row("Arm", "compared with")
	row(arms[0].Name, "-")
	for _, a := range arms[1:] {
		row(a.Name, cmp.Or(a.ComparedWith, arms[0].Name))
	}
	fmt.Fprintf(table, "\n%s: %d runs, and %d to warm up. Nothing was run.\n", size, p.Runs(), e.Warmup*len(p.Arms))
	return table.Flush()
}
