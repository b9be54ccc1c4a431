package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"leadfoot/harness"
)

// addRoundFlags declares the flags of every command that runs a program in rounds.
func addRoundFlags(f *pflag.FlagSet, e *harness.Experiment) {
	f.IntVar(&e.Rounds, "rounds", 10, "run every arm `N` times")
	addTrialFlags(f, e)
}

// addTrialFlags declares those of them that a command also has if it chooses its own rounds.
func addTrialFlags(f *pflag.FlagSet, e *harness.Experiment) {
	f.IntVar(&e.Warmup, "warmup", 1, "first run every arm `N` times without counting it")
	f.StringVar(&e.Prepare, "prepare", "", "shell `COMMAND` to run before each run")
	f.StringVar(&e.Cleanup, "cleanup", "", "shell `COMMAND` to run after each run")
	f.DurationVar(&e.Timeout, "timeout", 0, "end a run, --prepare or --cleanup that takes longer (default: no limit)")
	f.Float64Var(&e.CoolC, "cool", 0,
		"before each run, wait for the board to cool to `DEGREES` Celsius (default: 3 above the start)")
	f.DurationVar(&e.CoolWait, "cool-wait", time.Minute, "the longest to wait for that; 0 does not wait")
	f.BoolVar(&e.KeepThrottled, "keep-throttled", false, "count runs in which the board was throttled")
}

// addWorkFlags declares the flags that ab and tune share beyond those.
func addWorkFlags(f *pflag.FlagSet, run *runFlags, e *harness.Experiment) {
	f.StringVarP(&e.Dir, "output", "o", "", "`DIR` for the plan and the recordings (default: named after the plan)")
	f.StringArrayVar(&e.Inputs, "input", nil,
		"stop, and do not resume, if the content of this file or folder `PATH` changes")
	f.StringVar(&run.Policy, "policy", "stock", "frequency policy `SPEC` of the baseline, and of arms that name none")
	f.StringVar(&e.Load, "load", "", "treat the program as a service, and measure it while this shell `COMMAND` runs")
	f.StringVar(&e.Ready, "ready", "",
		"`TEST` that the service is ready: an http URL, HOST:PORT, log:REGEXP or a shell command")
	f.DurationVar(&e.ReadyTimeout, "ready-timeout", time.Minute, "how long the service may take to be ready")
	f.StringVar(&e.Operations, "ops", "",
		"`REGEXP` whose group is the printed count of operations (default: Go benchmark lines)")
	f.StringArrayVar(&e.Figures, "figure", nil,
		"as `NAME=REGEXP`, read a number such as a latency from what the load prints, or a batch job itself")
	e.Budget = 0.05
	f.Var((*percentFlag)(&e.Budget), "budget", "choose the best arm among those that are slower by at most this")
}

// runRounds runs an experiment, showing its progress on w, until it is done or a signal comes, and
// returns its folder. folderFlag is the flag with which the user can choose another.
func runRounds(ctx context.Context, e harness.Experiment, w io.Writer, folderFlag string) (string, error) {
	signals, release := catchSignals()
	defer release()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-signals:
			cancel()
		case <-ctx.Done():
		}
	}()
	view, also := newRoundsView(w), e.Progress
	e.Progress = func(p harness.ExperimentProgress) {
		if view.show(p); also != nil {
			also(p)
		}
	}
	dir, err := harness.RunExperiment(ctx, e)
	view.clear()
	switch {
	case err == nil && view.round < 0 && e.Round != 0:
		fmt.Fprintf(w, "Round %d is already in the folder, so nothing was run.\n", e.Round)
	case err == nil && view.round < 0:
		fmt.Fprintf(w, "This experiment is already finished. To repeat it, choose another folder with %s.\n\n",
			folderFlag)
	case err != nil && folderFlag != "-o": // The harness names the flag of ab.
		err = errors.New(strings.ReplaceAll(err.Error(), "folder with -o", "folder with "+folderFlag))
	}
	return dir, err
}
