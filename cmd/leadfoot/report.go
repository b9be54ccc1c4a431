package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"leadfoot/analysis"
	"leadfoot/recording"
)

// A reportRequest is the command line of "leadfoot report".
type reportRequest struct {
	path      string
	allCycles bool
	baseline  string
	plot      analysis.PlotOptions
}

func reportCommand() *cobra.Command {
	var q reportRequest
	var name string
	var output outputFile
	names := formatNames(func(reportFormat) bool { return true })
	cmd := &cobra.Command{
		Use:   "report FILE|DIR",
		Short: "Report on a recording or an experiment",
		Long: `Report computes its figures from a recording, or from an experiment's folder,
and writes them to standard output. It needs no board and no meter.`,
		Example: `  leadfoot report run.lfr
  leadfoot report run.lfr --cycles
  leadfoot report run.lfr --format json
  leadfoot report run.lfr --format html -o run.html
  leadfoot report run.lfr --plot cycle -o cycle.svg`,
		Args: wantArgs(1, "one recording or experiment folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.path = args[0]
			if !cmd.Flags().Changed("format") {
				name = formatOfOutput(output.path)
			}
			if !slices.Contains(names, name) {
				return usageError(fmt.Errorf("unknown format %q; choose from %s", name, strings.Join(names, ", ")))
			}
			if q.plot != (analysis.PlotOptions{}) && name != "svg" && name != "png" {
				return usageError(errors.New("--plot, --from and --to choose a single plot; " +
					"add --format svg or --format png"))
			}
			q.plot.Format = name
			return report(cmd.OutOrStdout(), q, name, output)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "format", "",
		"write this `FORMAT`: "+strings.Join(names, ", ")+" (default: by the extension of -o, or text)")
	output.addFlags(flags)
	flags.BoolVar(&q.allCycles, "cycles", false,
		"list every cycle in a run's text, or every cycle of every run in an experiment's CSV")
	flags.StringVar(&q.baseline, "baseline", "", "compare all arms of an experiment with this `ARM`")
	flags.StringVar(&q.plot.Name, "plot", "",
		"for svg and png, the `PLOT` of a run (timeline, cycle, heap, split) or of an\n"+
			"experiment (suite, change, cap, frontier, mmu, frequency, order); the first that applies by default")
	flags.DurationVar(&q.plot.From, "from", 0, "start a timeline plot at this `TIME`, such as 1.5s")
	flags.DurationVar(&q.plot.To, "to", 0, "end a timeline plot at this `TIME`")
	completeWith(cmd, "format", names...)
	return cmd
}

func report(stdout io.Writer, q reportRequest, name string, output outputFile) (err error) {
	input, err := os.Stat(q.path)
	if err != nil {
		return fmt.Errorf("%w; \"leadfoot run\" makes a recording", err)
	}
	what, suits := "a recording", func(f reportFormat) bool { return f.run != nil }
	if input.IsDir() {
		what, suits = "a folder", func(f reportFormat) bool { return f.folder != nil }
	}
	i := slices.IndexFunc(reportFormats, func(f reportFormat) bool { return f.name == name && suits(f) })
	if i < 0 {
		return usageError(fmt.Errorf("%s is %s, which has no %s report; its formats are: %s", q.path, what, name,
			strings.Join(formatNames(suits), ", ")))
	}
	if q.baseline != "" && !input.IsDir() {
		return usageError(fmt.Errorf("%s is a recording, which has no arms; --baseline is for a folder", q.path))
	}
	format := reportFormats[i]
	write := func(w io.Writer) error { return format.folder(w, q) }
	if !input.IsDir() {
		f, err := recording.Open(q.path)
		if err != nil {
			return err
		}
		defer f.Close() //nolint:errcheck // It is only read.
		write = func(w io.Writer) error { return format.run(w, f, q) }
	}

	file, isFile := stdout.(*os.File)
	switch toTerminal := output.isStdout() && isFile && term.IsTerminal(int(file.Fd())); {
	case format.binary && toTerminal:
		return usageError(fmt.Errorf("%s is not for a terminal; name a file with -o", name))
	case output.replaces(q.path):
		return usageError(fmt.Errorf("-o %s would replace the recording itself; choose another name", output.path))
	}
	return output.write(stdout, write)
}
