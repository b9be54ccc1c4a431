package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"leadfoot/analysis"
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
	var name, from, to string
	var output outputFile
	names := formatNames(func(reportFormat) bool { return true })
	cmd := &cobra.Command{
		Use:   "report FILE|DIR",
		Short: "Report on a recording or an experiment",
		Long: `Report computes its figures from a recording, from an experiment's folder, or
from the folder that "leadfoot monitor --keep" leaves. It writes them to standard
output, and needs no board and no meter.`,
		Example: `  leadfoot report run.lfr
  leadfoot report run.lfr --cycles
  leadfoot report run.lfr --from 90s --to 2m
  leadfoot report kept --from 14:00 --to 14:30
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
				return usageError(errors.New("--plot chooses a single plot; add --format svg or --format png"))
			}
			if err := errors.Join(parseBound(cmd, "from", from, &q.stretch.From),
				parseBound(cmd, "to", to, &q.stretch.To)); err != nil {
				return usageError(err)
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
			"experiment (suite, change, cap, frontier, mmu, frequency, order, memory);\n"+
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

func report(stdout io.Writer, q reportRequest, name string, output outputFile) (err error) {
	input, err := os.Stat(q.path)
	if err != nil {
		return fmt.Errorf("%w; \"leadfoot run\" makes a recording", err)
	}
	var summarize func(analysis.Stretch) (*analysis.Report, error)
	what, suits := "a recording", func(f reportFormat) bool { return f.run != nil }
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
			what, suits = "a folder", func(f reportFormat) bool { return f.folder != nil }
		}
	}
	i := slices.IndexFunc(reportFormats, func(f reportFormat) bool { return f.name == name && suits(f) })
	if i < 0 {
		return usageError(fmt.Errorf("%s is %s, which has no %s report; its formats are: %s", q.path, what, name,
			strings.Join(formatNames(suits), ", ")))
	}
	format := reportFormats[i]
	if q.baseline != "" && format.folder == nil {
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
	write := func(w io.Writer) error {
		if format.folder != nil {
			return format.folder(w, q)
		}
		// A small board cannot spare as much memory again as the report needs.
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), reportMemory))
		r, err := summarize(q.stretch)
		if err != nil {
			return fmt.Errorf("%s: %w", q.path, err)
		}
		return format.run(r, w, q)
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
