package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/text/plaintext"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// As in env(1).
const (
	statusNotExecutable = 126
	statusNotFound      = 127
)

// outputFlags say where a run's recording goes and what is printed of it.
type outputFlags struct {
	path                              string
	force, allCycles, quiet, noStatus bool
}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] (-- COMMAND... | --pid N | --match NAME)",
		Short: "Measure a Go program or a JVM and report what each collection cost",
		Long: `Run measures an unmodified Go program or JVM, prints what its garbage collections
cost to standard error, and leaves a recording for "leadfoot report".

The program keeps its standard streams, and signals are passed on to it. The exit
status is the program's; 125 is Leadfoot's own failure, 126 a command that cannot
be run and 127 one that was not found.`,
		Example: `  leadfoot run -- ./app -flag
  sudo leadfoot run --meter ina226:bus=1,shunt=0.01 --policy cap:70% -- ./app
  leadfoot run --on pi.local --local-meter powersensor3 -- ./app
  leadfoot run --pid 1234 --duration 30s
  go test -exec 'leadfoot run --' ./pkg`,
		Annotations:           map[string]string{passesStatus: ""},
		DisableFlagsInUseLine: true,
	}
	run := addRunFlags(cmd)
	var out outputFlags
	f := cmd.Flags()
	f.StringVarP(&out.path, "output", "o", "", "`FILE` for the recording (default: leadfoot-DATE-TIME.lfr)")
	f.BoolVar(&out.force, "force", false, "replace the file if it exists")
	f.BoolVar(&out.allCycles, "cycles", false, "list every cycle")
	f.BoolVarP(&out.quiet, "quiet", "q", false, "print no report")
	f.BoolVar(&out.noStatus, "no-status", false, "show no status line on a terminal")
	f.StringVar(&run.Policy, "policy", "stock", "frequency policy `SPEC`, such as cap:70% or adaptive:5%")
	f.BoolVar(&run.Allocators, "allocators", false, "rank the functions whose allocations cause the collections")
	f.BoolVar(&run.SyncPattern, "sync-pattern", false,
		"with --meter none, play a pattern of CPU load that \"import\" can find in a meter's log")
	dryRun := f.Bool("dry-run", false, "list where the metrics would probe and at what cost, and run nothing")
	f.IntSliceVar(&run.MorePIDs, "pid", nil, "measure the running process `N` in place of a command (repeatable)")
	f.StringVar(&run.Match, "match", "", "measure every running Go program or JVM whose file has this `NAME`")
	f.DurationVar(&run.Duration, "duration", 0, "how long to measure --pid (default: until Ctrl-C)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := run.options(args)
		if err != nil {
			return err
		}
		if len(o.Command) > 0 && fromSettings(f.Lookup("duration")) {
			o.Duration = 0
		}
		on, err := run.on.machine(cmd)
		if err != nil {
			return err
		}
		quietRuntime()
		o.Stdin, o.Stdout, o.Stderr = os.Stdin, os.Stdout, os.Stderr
		if run.on.link != nil && term.IsTerminal(int(os.Stdin.Fd())) && !inForeground(os.Stdin) {
			o.Stdin = nil // Reading it for the program would suspend us, even if the program never asks for input.
		}
		var result harness.Result
		if *dryRun {
			err = on.DryRun(cmd.OutOrStdout(), o)
		} else {
			result, err = recordAndReport(cmd.Context(), on, o, out, cmd.ErrOrStderr())
		}
		switch {
		case errors.Is(err, harness.ErrNotFound):
			return exitError{statusNotFound, err}
		case errors.Is(err, harness.ErrNotExecutable):
			return exitError{statusNotExecutable, err}
		case err != nil:
			return err
		}
		if result.Signal == "SIGINT" && inForeground(os.Stderr) {
			dieOfInterrupt()
		}
		return exitError{status: result.Status}
	}
	return cmd
}

// recordAndReport makes a recording and reports on it, or on as much of it as
// was made before a failure.
func recordAndReport(
	ctx context.Context, on machine, o harness.Options, out outputFlags, w io.Writer,
) (harness.Result, error) {
	if err := on.Check(o); err != nil {
		return harness.Result{}, err
	}
	signals, release := catchSignals()
	file, err := createRecording(out.path, out.force)
	if err != nil {
		return harness.Result{}, err
	}
	o.Signals = signals
	result, err := record(ctx, on, o, file, out)
	path, closeErr := file.finish(err != nil)
	release()
	defer file.removeTemporary()
	if err = errors.Join(err, closeErr); path == "" {
		return result, err
	}
	f, openErr := file.open(path)
	if openErr != nil {
		return result, errors.Join(err, openErr)
	}
	defer f.Close() //nolint:errcheck // It is only read.
	if out.quiet {
		return result, errors.Join(err, printUrgent(w, f))
	}
	if reportErr := printReport(w, f, analysis.TextOptions{AllCycles: out.allCycles}); reportErr != nil {
		return result, errors.Join(err, reportErr)
	}
	if !file.discard {
		fmt.Fprintf(w, "Recorded in %s\n", plaintext.Terminal(path))
	}
	return result, err
}

func record(
	ctx context.Context, on machine, o harness.Options, file *recordingFile, out outputFlags,
) (harness.Result, error) {
	o.Output, o.Started = file, func(int) { file.keep() }
	if !out.noStatus && !out.quiet {
		if status := newStatusLine(os.Stderr); status != nil {
			defer status.remove()
			o.Progress = status.show
		}
	}
	return on.Run(ctx, o)
}

// printUrgent prints the warnings that mean the run was not what was asked for.
func printUrgent(w io.Writer, f *recording.File) error {
	warnings, err := recording.All[recording.Warning](f)
	for _, found := range warnings {
		if warning.GovernorDied.Is(found) || warning.LimitTaken.Is(found) || warning.MeterError.Is(found) {
			fmt.Fprintln(w, "leadfoot: warning:", plaintext.Terminal(found.Message))
		}
	}
	return err
}

func printReport(w io.Writer, f *recording.File, o analysis.TextOptions) error {
	report, err := analysis.Summarize(f, analysis.Stretch{})
	if err == nil {
		// After a hang-up this write may fail. That is no error, since the recording is safe.
		_ = report.WriteText(w, o)
	}
	return err
}
