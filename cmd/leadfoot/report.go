package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"leadfoot/analysis"
	"leadfoot/analysis/diff"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// reportMemory is the heap within which our own collector tries to keep a report on a recording.
const reportMemory = 64 << 20

// A reportRequest is the command line of "leadfoot report".
type reportRequest struct {
	path      string
	allCycles bool
	baseline  string
	plot      analysis.PlotOptions
	stretch   analysis.Stretch
}

func reportCommand() *cobra.Command {
	var q reportRequest
	var from, to string
	var output outputFile
	names := formatNames(func(reportFormat) bool { return true })
	cmd := &cobra.Command{
		Use:   "report FILE|DIR",
		Short: "Report on a recording or an experiment",
		Long: `Report computes its figures from a recording, or from the folder that ab, model,
tune, bench or "monitor --keep" leaves. It writes them to standard output, and
needs no board and no meter.`,
		Example: `  leadfoot report run.lfr
  leadfoot report run.lfr --cycles
  leadfoot report run.lfr --from 90s --to 2m
  leadfoot report kept --from 14:00 --to 14:30
  leadfoot report run.lfr --format json
  leadfoot report run.lfr -o run.html
  leadfoot report gogc -o gogc.md
  leadfoot report run.lfr --plot cycle -o cycle.pdf`,
		Args: wantArgs(1, "one recording or experiment folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.path = args[0]
			if output.replaces(q.path) {
				return usageError(fmt.Errorf("-o %s would replace the recording itself; choose another name",
					output.path))
			}
			format, err := chooseFormat(namedFormat(cmd), output.path, names)
			if err != nil {
				return usageError(err)
			}
			if q.plot.Name != "" && !format.plot {
				return usageError(errors.New("--plot chooses a single plot; add --format svg, png or pdf"))
			}
			if err := errors.Join(parseBound(cmd, "from", from, &q.stretch.From),
				parseBound(cmd, "to", to, &q.stretch.To)); err != nil {
				return usageError(err)
			}
			q.plot.Format = format.name
			return report(cmd.OutOrStdout(), q, format, output)
		},
	}
	flags := cmd.Flags()
	flags.String("format", "",
		"write this `FORMAT`: "+strings.Join(names, ", ")+" (default: by the extension of -o, or text)")
	output.addFlags(flags)
	flags.BoolVar(&q.allCycles, "cycles", false,
		"list every cycle in a run's text, or every cycle of every run in an experiment's CSV")
	flags.StringVar(&q.baseline, "baseline", "", "compare all arms of an experiment with this `ARM`")
	flags.StringVar(&q.plot.Name, "plot", "",
		"for svg, png and pdf, the `PLOT` of a run (timeline, cost, cycle, heap, split) or\n"+
			"of an experiment (suite, change, cap, frontier, mmu, frequency, order, memory);\n"+
			"the first that applies by default")
	flags.StringVar(&from, "from", "",
		"report on the stretch from this `TIME`: since the start, such as 90s, or on the\n"+
			"clock, such as 14:05 or 2026-03-14T14:05:30Z")
	flags.StringVar(&to, "to", "", "report on the stretch up to this `TIME`")
	completeWith(cmd, "format", names...)
	return cmd
}

// parseBound reads the value of --from or --to, if that flag was given.
func parseBound(cmd *cobra.Command, flag, text string, to **analysis.Bound) (err error) {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	if *to, err = analysis.ParseBound(text); err != nil {
		return fmt.Errorf("--%s %q is not a time; %w", flag, text, err)
	}
	return nil
}

func report(stdout io.Writer, q reportRequest, format reportFormat, output outputFile) error {
	file, isFile := stdout.(*os.File)
	if format.binary && output.isStdout() && isFile && term.IsTerminal(int(file.Fd())) {
		return usageError(fmt.Errorf("%s is not for a terminal; name a file with -o", format.name))
	}
	input, err := os.Stat(q.path)
	if err != nil {
		return fmt.Errorf("%w; \"leadfoot run\" makes a recording", err)
	}
	var summarize func(analysis.Stretch) (*analysis.Report, error)
	what, suits := "a recording", func(f reportFormat) bool { return f.run != nil }
	write := func(w io.Writer) error {
		// A small board cannot spare as much memory again as the report needs.
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), reportMemory))
		r, err := summarize(q.stretch)
		if err != nil {
			return fmt.Errorf("%s: %w", q.path, err)
		}
		return format.run(r, w, q)
	}
	if input.IsDir() {
		pieces, err := analysis.OpenPieces(q.path)
		switch {
		case err != nil:
			return err
		case pieces != nil:
			defer pieces.Close() //nolint:errcheck // They are only read.
			what, summarize = "a folder of pieces", pieces.Summarize
		case q.stretch != analysis.Stretch{}:
			return usageError(fmt.Errorf("%s holds no pieces; --from and --to choose a stretch of one recording, "+
				"or of the folder of \"leadfoot monitor --keep\"", q.path))
		default:
			what, suits = "a folder", func(f reportFormat) bool { return f.experiment != nil }
			write = func(w io.Writer) error { return reportFolder(w, q, format) }
		}
	}
	if !suits(format) {
		return usageError(fmt.Errorf("%s is %s, which has no %s report; its formats are: %s", q.path, what,
			format.name, strings.Join(formatNames(suits), ", ")))
	}
	if q.baseline != "" && (!input.IsDir() || summarize != nil) {
		return usageError(fmt.Errorf("%s is %s, which has no arms; --baseline is for a folder", q.path, what))
	}
	if !input.IsDir() {
		f, err := recording.Open(q.path)
		if err != nil {
			return err
		}
		defer f.Close() //nolint:errcheck // It is only read.
		summarize = func(s analysis.Stretch) (*analysis.Report, error) { return analysis.Summarize(f, s) }
	}
	return output.write(stdout, write)
}

// reportFolder reports on an experiment. If "leadfoot model" made it, that is the model, unless the request is for
// something that only an experiment has.
func reportFolder(w io.Writer, q reportRequest, format reportFormat) error {
	p, err := plan.Read(q.path)
	if err != nil {
		return err
	}
	if p.Model && format.model != nil && q.baseline == "" && (q.plot.Name == "" || q.plot.Name == "cap") {
		m, err := analysis.AnalyzeModel(q.path)
		if err != nil {
			return fmt.Errorf("%w; to see the runs as an experiment, add --baseline %s", err, plan.Baseline)
		}
		return format.model(m, w, q)
	}
	e, err := analysis.AnalyzeExperimentAgainst(q.path, q.baseline)
	if err != nil {
		return err
	}
	diff.Blame(e)
	return format.experiment(e, w, q)
}
