package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"leadfoot/analysis"
	"leadfoot/cmd/leadfoot/internal/tune"
	"leadfoot/harness"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/plaintext"
)

func tuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune [flags] -- COMMAND...",
		Short: "Find the GC setting that uses least energy within your limits",
		Long: `Tune searches GOGC, GOMEMLIMIT, GOMAXPROCS and, where it can, the frequency
policy for the setting that uses least energy and keeps to your limits. It then
checks that setting against the program as it is, on fresh runs, and prints the
lines to paste. If nothing better is shown, it tells you to keep what you have.
For a JVM it searches the collector and the size of the heap.

The result is a folder for "leadfoot report". If a tuning is interrupted, the
same command resumes it. It exits 1 if the program breaks a limit, and no setting
is shown to keep to all.`,
		Example: `  leadfoot tune --limit memory=120MiB -- ./app
  leadfoot tune --time 3m --limit memory=120MiB --limit p99=200ms --battery 37 \
      --ready 127.0.0.1:8080 --figure 'p99=^Latencies.* (\S+), \S+$' \
      --load 'vegeta attack -targets urls -rate 200 -duration 5s | vegeta report' \
      -- ./server`,
		DisableFlagsInUseLine: true,
	}
	run := addRunFlags(cmd)
	var e harness.Experiment
	var limits []string
	var most time.Duration
	f := cmd.Flags()
	f.StringArrayVar(&limits, "limit", nil,
		"keep to `NAME=VALUE`: memory=120MiB, time=2s, time=10%, or a figure's p99=200ms or 'success>=99%'")
	f.DurationVar(&most, "time", 10*time.Minute, "the longest that the tuning may take")
	f.Float64Var(&e.BatteryWh, "battery", 0, "also give the hours that a battery of `WH` watt-hours gains")
	addTrialFlags(f, &e)
	addWorkFlags(f, run, &e)
	addLiveFlags(f, run, &e)
	f.Lookup("budget").Usage = "without a limit on time, choose among settings that are slower by at most this"

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := run.setUp(cmd, &e, args); err != nil {
			return err
		}
		if err := planTuning(&e, limits, most); err != nil {
			return usageError(err)
		}
		quietRuntime()
		result, dir, err := runAndAnalyze(cmd.Context(), e, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		if err := result.WriteText(cmd.OutOrStdout(), analysis.TextOptions{}); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nRecorded in %s\n", plaintext.Terminal(dir))
		if result.Choice == nil {
			return errors.New(result.Summary)
		}
		return nil
	}
	return cmd
}

// planTuning makes the experiment a tuning, and checks it.
func planTuning(e *harness.Experiment, limitSpecs []string, most time.Duration) error {
	switch {
	case e.Run.PID != 0 && !e.WriteRuntime && e.Switch == "":
		return errors.New("say how to change the settings of the running process, with --switch or --write-runtime")
	case len(e.Run.Command) == 0 && e.Run.PID == 0:
		return errors.New(`there is no command to measure; give it last, as in "leadfoot tune -- ./app"`)
	case e.Run.Meter == "none":
		return errors.New("a tuning needs the energy of each run, and --meter none gives none; " +
			"name a meter, or use --board sim:pi4")
	case most <= 0:
		return errors.New("--time must be above zero, such as 3m")
	case !(e.BatteryWh >= 0) || math.IsInf(e.BatteryWh, 0):
		return errors.New("--battery is the battery's capacity in watt-hours, such as 37")
	}
	figures, err := plan.ParseFigures(e.Figures)
	if err != nil {
		return err
	}
	limits, err := plan.ParseLimits(limitSpecs, figures)
	if err != nil {
		return err
	}
	e.Growth = tune.Growth(limits, most)
	return harness.CheckExperiment(*e)
}
