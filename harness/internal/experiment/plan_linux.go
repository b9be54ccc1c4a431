package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/harness/internal/run/launch"
	"leadfoot/harness/internal/sim"
	abplan "leadfoot/internal/plan"
	"leadfoot/recording"
)

// An experiment is an [Experiment] that was found to make sense.
type experiment struct {
	Experiment
	plan *abplan.Plan
	// baseline is the first arm's run.
	baseline run.Setup
	ready    trial.Ready
	counter  trial.Counter
	input    *trial.Input
}

func planExperiment(e Experiment) (_ *experiment, err error) {
	x := &experiment{Experiment: e, plan: &abplan.Plan{
		Format: abplan.Format, Command: e.Run.Command, Rounds: e.Rounds, Seed: e.Run.Seed, Budget: e.Budget,
		Prepare: e.Prepare, Cleanup: e.Cleanup, Ready: e.Ready, Load: e.Load, Operations: e.Operations, KeepThrottled: e.KeepThrottled,
	}}
	if err := x.checkWork(); err != nil {
		return nil, err
	}
	if e.Timeout > 0 {
		x.plan.Timeout = e.Timeout.String()
	}
	if x.baseline, err = run.Prepare(x.options(abplan.Arm{})); err != nil {
		return nil, err
	}
	if x.plan.Arms, err = abplan.Arms(e.Arms, e.Sweeps, e.Controls, capSteps(x.baseline.Machine.Describe())); err != nil {
		return nil, err
	}
	if err := cmp.Or(x.plan.Check(), x.plan.CheckSize()); err != nil {
		return nil, err
	}
	var words []string
	for _, arm := range x.plan.Arms {
		words = append(words, x.plan.CommandOf(arm)...)
		setup, err := run.Prepare(x.options(arm))
		if err != nil {
			return nil, fmt.Errorf("arm %q: %w", arm.Name, err)
		}
		if setup.Model != "" && setup.Spec.Name() != "stock" {
			x.plan.Waits = []float64{sim.LeastCollectorWait, sim.MostCollectorWait}
		}
	}
	if x.input, err = trial.NewInput(e.Run.Stdin, words); err != nil {
		return nil, err
	}
	x.describeSetup()
	return x, nil
}

func (x *experiment) checkWork() (err error) {
	switch {
	case len(x.Run.Command) == 0 || x.Run.PID != 0:
		return errors.New(`there is no command to measure; give it last, as in "leadfoot ab --arm GOGC=400 -- ./app"`)
	case x.Warmup < 0 || x.Warmup > 1000 || x.Timeout < 0 || x.ReadyTimeout < 0 || x.CoolWait < 0:
		return errors.New("--warmup goes from 0 to 1000, and times cannot be negative")
	case x.Load == "" && x.Ready != "":
		return errors.New("--ready is for a service; give its load too, with --load")
	case x.Load != "":
		if x.ready, err = trial.ParseReady(x.Ready); err != nil {
			return err
		}
	}
	x.counter, err = trial.NewCounter(x.Operations)
	return err
}

// options returns an arm's run, yet without anywhere to write.
func (x *experiment) options(arm abplan.Arm) run.Options {
	o := x.Run
	o.Command, o.Env, o.Policy = x.plan.CommandOf(arm), slices.Concat(o.Env, arm.Environ()), cmp.Or(arm.Policy, o.Policy)
	o.Stdin, o.Signals, o.Progress = nil, nil, nil
	return o
}

// capSteps returns the frequencies of the fastest domain, but for the top one,
// which caps nothing.
func capSteps(board recording.Board) (steps []int) {
	top := 0
	for _, d := range board.Domains {
		if last := len(d.StepsKHz) - 1; last >= 0 && d.StepsKHz[last] > top {
			top, steps = d.StepsKHz[last], d.StepsKHz[:last]
		}
	}
	return steps
}

// describeSetup notes what must not change between an interruption and the rest.
func (x *experiment) describeSetup() {
	setup, board := x.baseline, x.baseline.Machine.Describe()
	gctrace := "false"
	if setup.WithGCTrace {
		gctrace = "asked"
	}
	x.plan.Setup = map[string]string{
		"board":     strings.Join(strings.Fields(setup.Board+" "+board.Model+" "+board.Kernel), " "),
		"meter":     setup.Meter,
		"observers": x.observers(gctrace),
	}
	if setup.Spec.Name() != "stock" {
		x.plan.Shared = []string{"policy=" + setup.Policy}
	}
	inherited := setup.InheritedSettings()
	for _, key := range run.GCSettings {
		if value, ok := inherited[key]; ok {
			x.plan.Shared = append(x.plan.Shared, key+"="+value)
		}
	}
	if x.Prepare != "" {
		return // It may well build the program or write its input, so only each run's own digest counts.
	}
	if x.input.Replayed != nil {
		x.plan.Setup[abplan.Input] = trial.Digest(x.input.Replayed)
	}
	for _, arm := range x.plan.Arms {
		name := x.plan.CommandOf(arm)[0]
		if key := "the program " + name; x.plan.Setup[key] == "" {
			x.plan.Setup[key] = programDigest(name)
		}
	}
}

func (x *experiment) observers(gctrace string) string {
	setup := x.baseline
	return fmt.Sprintf("events=%s gctrace=%s profile=%t metrics=%t root=%t",
		setup.Events, gctrace, setup.Profile, setup.Metrics != nil, os.Geteuid() == 0)
}

// programDigest is empty for a program that can be run but not read.
func programDigest(name string) string {
	path, _ := launch.Find(name)
	return trial.FileDigest(path)
}
