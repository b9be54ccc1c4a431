package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"leadfoot/analysis"
	"leadfoot/cmd/leadfoot/internal/settings"
	"leadfoot/harness"
	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/plaintext"
)

func abCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ab [flags] --arm SETTINGS... -- COMMAND...",
		Short: "Find out whether a policy or a GC setting saves energy",
		Long: `Ab runs a program as it is and with each arm's settings, in rounds of random
order, and says which arms save energy, by how much and at what cost in time.

An arm is a list of settings: name=, policy=, governor=, command=, and environment
variables in upper case. The result is a folder for "leadfoot report". If an
experiment is interrupted, the same command resumes it.`,
		Example: `  leadfoot ab --arm policy=cap:70% --arm GOGC=400 -- ./app
  leadfoot ab --sweep policy=cap:all --sweep GOGC=50,100,200 --controls -- ./app
  leadfoot ab --sweep java-gc=Serial,G1 --sweep java-heap=64m,256m -- ./start.sh
  leadfoot ab --arm GOGC=400 --ready 127.0.0.1:8080 --ops '(\d+) requests in' \
      --load 'wrk -d 10s http://127.0.0.1:8080/' -- ./server
  leadfoot ab --arm policy=cap:70% --program 'a=./app -n 10' --program b=./other
  leadfoot ab --pid 1234 --write-runtime --arm 'GOGC=400 GOMEMLIMIT=300MiB'
  leadfoot ab --plan sweep.toml`,
		DisableFlagsInUseLine: true,
	}
	run := addRunFlags(cmd)
	var e harness.Experiment
	var planFile string
	var failAbove, until float64
	var dryRun bool
	f := cmd.Flags()
	f.StringArrayVar(&e.Arms, "arm", nil,
		"add an arm with these `SETTINGS`, such as 'name=slow policy=cap:70% GOGC=200'")
	f.StringArrayVar(&e.Sweeps, "sweep", nil,
		"add an arm for each of `KEY=VALUE,...`, crossed with other sweeps; policy=cap:all is every cap")
	f.BoolVar(&e.Controls, "controls", false, "add a second baseline, and for each cap the policies always and random")
	f.StringArrayVar(&e.Programs, "program", nil, "add `NAME=COMMAND` to a suite, in which each program runs every arm")
	f.BoolVar(&dryRun, "dry-run", false, "list the arms and the number of runs, and run nothing")
	f.StringVar(&planFile, "plan", "",
		"read flags, arms and commands from this TOML `FILE`, or repeat the experiment in this folder")
	addRoundFlags(f, &e)
	f.IntVar(&e.Round, "round", 0, "run only round `N`, so that several boards can share the folder")
	addWorkFlags(f, run, &e)
	addLiveFlags(f, run, &e)
	f.Var((*percentFlag)(&failAbove), "fail-above", "exit 1 if an arm is shown to cost energy, and more than this")
	f.Var((*percentFlag)(&until), "until",
		"add rounds until each arm has a verdict or is known this closely; --rounds is then the most")
	f.Lookup("fail-above").DefValue, f.Lookup("until").DefValue = "", ""

	// Arguments are checked before leadfoot.toml is read, so the plan overrides that file.
	planRead := false
	cmd.Args = func(cmd *cobra.Command, _ []string) (err error) {
		if planFile != "" && !planRead {
			planRead = true
			read := settings.ReadPlan
			if info, err := caller.Stat(planFile); err == nil && info.IsDir() {
				read, e.Repeat = settings.ReadStoredPlan, planFile
			}
			var flags []settings.Setting
			if run.Command, flags, err = read(planFile); err == nil {
				err = applyPlan(cmd, flags)
			}
		}
		return err
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := cmd.Args(cmd, args); err != nil {
			return usageError(err)
		}
		if len(args) == 0 {
			args = run.Command
		}
		if err := run.setUp(cmd, &e, args); err != nil {
			return err
		}
		e.Fresh = f.Changed("fail-above")
		if e.Growth, err = growthUntil(f, until, e.Rounds); err != nil {
			return usageError(err)
		}
		if dryRun {
			return writeDryRun(cmd.OutOrStdout(), e)
		}
		if err := harness.CheckExperiment(e); err != nil {
			return usageError(err)
		}
		if quietRuntime(); f.Changed("round") {
			return runOneRound(cmd, e)
		}
		result, dir, err := runAndAnalyze(cmd.Context(), e, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		if err := result.WriteText(cmd.OutOrStdout(), analysis.TextOptions{}); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nRecorded in %s\n", plaintext.Terminal(dir))
		switch {
		case !slices.ContainsFunc(result.Trials, func(t analysis.Trial) bool { return t.LeftOutReason == "" }):
			return errors.New("every run was left out, so nothing was compared; " +
				"mend the cause that the report names, and delete the folder")
		case e.Fresh:
			return result.CheckCost(failAbove)
		}
		return nil
	}
	return cmd
}

// growthUntil returns nil without --until.
func growthUntil(f *pflag.FlagSet, until float64, rounds int) (*harness.ExperimentGrowth, error) {
	const leastRounds = 5 // Fewer give no interval that holds after every round.
	switch {
	case until == 0 && f.Changed("until") && !fromSettings(f.Lookup("until")):
		return nil, errors.New("no number of rounds knows a change exactly; give --until more than 0%, such as 2%")
	case until == 0:
		return nil, nil
	case !f.Changed("rounds") || rounds == 0:
		return harness.Until(until, 0), nil
	case rounds < leastRounds:
		return nil, fmt.Errorf("with --until, --rounds is the most rounds, and %d give no interval; "+
			"use at least %d, or leave it out", rounds, leastRounds)
	}
	return harness.Until(until, rounds), nil
}

// applyPlan sets the flags that the command line left alone.
func applyPlan(cmd *cobra.Command, flags []settings.Setting) error {
	for _, s := range flags {
		s.OfFolder = fromFolder(cmd.Flags().Lookup("plan"))
		if err := applySetting(cmd, s); err != nil {
			return fmt.Errorf("%s: %w", s.Where, err)
		}
	}
	return nil
}

// runAndAnalyze runs an experiment as [runRounds] does, and returns its figures and its folder.
func runAndAnalyze(ctx context.Context, e harness.Experiment, w io.Writer) (*analysis.Experiment, string, error) {
	var reader *analysis.ExperimentReader // An experiment that grows has read each recording already.
	if growth := e.Growth; growth != nil {
		e.Growth = new(*growth)
		e.Growth.Next = func(s harness.ExperimentSoFar) (plan.Round, error) {
			reader = s.Reader
			return growth.Next(s)
		}
	}
	dir, err := runRounds(ctx, e, w, "-o")
	if err != nil {
		return nil, dir, err
	}
	read := func() (*analysis.Experiment, error) { return analysis.AnalyzeExperiment(dir) }
	if reader != nil {
		read = reader.Read
	}
	result, err := read()
	return result, dir, err
}

// A percentFlag holds a fraction that is written as "5%" or "5".
type percentFlag float64

func (p *percentFlag) Type() string   { return "PERCENT" }
func (p *percentFlag) String() string { return fmt.Sprintf("%.6g%%", 100**p) }

func (p *percentFlag) Set(text string) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err != nil || !(value >= 0) || math.IsInf(value, 0) {
		return errors.New("give a percentage from 0 up, such as 5%")
	}
	*p = percentFlag(value / 100)
	return nil
}
