package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"leadfoot/analysis"
	"leadfoot/analysis/diff"
	"leadfoot/cmd/leadfoot/internal/bench"
	"leadfoot/harness"
	"leadfoot/internal/text/plaintext"
)

// The exit statuses of bench's gate. Its errors have statusOwnFailure.
const (
	statusCostsMore  = 1
	statusCannotTell = 3
)

var benchFormats = []string{"text", "json", "markdown", "bench", "html"}

// A benchRequest is the command line of "leadfoot bench".
type benchRequest struct {
	run         *runFlags
	experiment  harness.Experiment
	benchmarks  harness.Benchmarks
	most, timed time.Duration
	format      string
}

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [flags] [PACKAGE...]",
		Short: "Find out whether a commit costs energy, from Go benchmarks",
		Long: `Bench builds the Go benchmarks of the working tree and of a revision, runs them
in rounds of random order, and gives each one's joules per operation and their
change. Only the time for which a benchmark's timer runs is counted. It changes
nothing in your checkout.

It exits 0 if every benchmark is shown to be within --max-cost, 1 if one is shown
to cost more, 3 if it cannot tell within --time, and 125 after an error. The
result is a folder for "leadfoot report". If it is interrupted, the same command
resumes it.`,
		Example: `  leadfoot bench ./...
  leadfoot bench --against main ./...
  leadfoot bench --against origin/main --max-cost 10% --format markdown ./...
  leadfoot bench --against HEAD --bench Parse --on pi@pi.local ./parser`,
		DisableFlagsInUseLine: true,
		Annotations:           map[string]string{passesStatus: ""},
	}
	q := &benchRequest{run: addRunFlags(cmd)}
	f, b := cmd.Flags(), &q.benchmarks
	f.SetInterspersed(true)
	f.StringVar(&b.Against, "against", "", "compare with this git `REVISION` (default: the working tree alone)")
	f.StringVar(&b.Pattern, "bench", ".", "run the benchmarks that match `REGEXP`, as for go test")
	b.MaxCost = 0.05
	f.Var((*percentFlag)(&b.MaxCost), "max-cost", "how much more energy a benchmark may use than in the revision")
	f.DurationVar(&q.most, "time", 10*time.Minute, "the longest that the rounds may take")
	f.DurationVar(&q.timed, "benchtime", 250*time.Millisecond, "about how long a benchmark's timer runs in each run")
	f.StringVarP(&q.experiment.Dir, "output", "o", "", "`DIR` for the plan and the recordings (default: in your cache)")
	f.StringVar(&q.format, "format", "text", "print this `FORMAT`: "+strings.Join(benchFormats, ", "))
	completeWith(cmd, "format", benchFormats...)
	addTrialFlags(f, &q.experiment)
	warmup := f.Lookup("warmup")
	q.experiment.Warmup, warmup.DefValue = 0, "0" // Finding the benchmarks has run them all.
	cmd.RunE = q.execute
	return cmd
}

func (q *benchRequest) check(cmd *cobra.Command) error {
	b := &q.benchmarks
	switch {
	case !slices.Contains(benchFormats, q.format):
		return fmt.Errorf("unknown format %q; choose from %s", q.format, strings.Join(benchFormats, ", "))
	case b.Against == "" && isTyped(cmd, "max-cost"):
		return errors.New("--max-cost needs a revision to compare with; add --against, such as --against main")
	case b.Against == "" && isTyped(cmd, "against"):
		return errors.New("--against is empty; name a revision, such as main, or leave the flag out")
	case q.most <= 0:
		return errors.New("--time must be above zero, such as 3m")
	case q.timed < time.Millisecond:
		return errors.New("--benchtime must be at least 1ms, and a meter needs about 100ms")
	case b.Pattern == "":
		return errors.New("--bench is empty, which matches nothing; use . for all benchmarks")
	case q.run.Meter == "none":
		return errors.New("bench needs the energy of each run, and --meter none gives none; " +
			"name a meter, or use --board sim:pi4")
	}
	b.TimedS = q.timed.Seconds()
	return nil
}

func (q *benchRequest) execute(cmd *cobra.Command, packages []string) error {
	if err := q.check(cmd); err != nil {
		return usageError(err)
	}
	e, b, messages := q.experiment, &q.benchmarks, cmd.ErrOrStderr()
	if err := q.run.setUp(cmd, &e, []string{"/bin/sh"}); err != nil { // The benchmarks will take this place.
		return err
	}
	// A mistake in the board or the meter should not wait for the builds.
	if _, err := harness.ExperimentBoard(e); err != nil {
		return usageError(err)
	}
	built, err := q.build(cmd, packages)
	if err != nil {
		return err
	}
	defer built.Remove() //nolint:errcheck // What stays in the cache only takes space.
	b.Working, b.Revision, b.Commit = built.Working, built.Revision, built.Commit
	e.Benchmarks, e.Growth = b, bench.Growth(q.most)
	quietRuntime()
	result, dir, err := runAndAnalyze(cmd.Context(), e, messages)
	if errors.Is(err, harness.ErrNoCommonBenchmark) {
		return exitError{statusCannotTell, err}
	} else if err != nil {
		return err
	}
	diff.Blame(result)
	write := map[string]func(io.Writer) error{
		"text": func(w io.Writer) error { return result.WriteText(w, analysis.TextOptions{}) },
		"json": result.WriteJSON, "markdown": result.WriteMarkdown,
		"bench": result.WriteBench, "html": result.WriteHTML,
	}[q.format]
	if err := buffered(cmd.OutOrStdout(), write); err != nil {
		return err
	}
	fmt.Fprintf(messages, "\nRecorded in %s\n", plaintext.Terminal(dir))
	switch result.Bench.Verdict {
	case analysis.Within, analysis.NotCompared:
		return nil
	case analysis.Costs:
		return exitError{status: statusCostsMore}
	}
	return exitError{status: statusCannotTell}
}

func (q *benchRequest) build(cmd *cobra.Command, packages []string) (_ *bench.Built, err error) {
	o := bench.Options{Packages: packages, Against: q.benchmarks.Against}
	if len(packages) == 0 {
		o.Packages = []string{"."}
	}
	o.Say = func(sentence string) { fmt.Fprintln(cmd.ErrOrStderr(), plaintext.Terminal(sentence)) }
	if o.Env, err = q.run.buildEnviron(cmd); err != nil {
		return nil, err
	}
	if o.Dir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if o.Cache, err = bench.CacheDir(); err != nil {
		return nil, err
	}
	q.benchmarks.Parent = o.Cache
	ctx, stop := signal.NotifyContext(cmd.Context(), unignored(endingSignals)...)
	defer stop()
	return bench.Build(ctx, o)
}
