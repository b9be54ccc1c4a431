package experiment

import (
	"cmp"
	"errors"
	"slices"

	"leadfoot/analysis"
	"leadfoot/harness/internal/experiment/load"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// An experiment is an [Experiment] that has been checked.
type experiment struct {
	Experiment
	plan     *plan.Plan
	runner   trial.Runner
	service  load.Service
	counter  counter
	figures  *figureReader
	programs []plan.Program
	inputs   []*pinnedInput
	// repeated is the plan in Repeat, or nil.
	repeated *plan.Plan
	// namedArms holds a grid's arms before they were paired with those without a cap. It is otherwise nil.
	namedArms []plan.Arm
	// oldGCTrace is set for an experiment that began when gctrace was on by default.
	oldGCTrace bool
	// shownArms are the arms without credentials.
	shownArms []plan.Arm
	// job is set while one round is run by itself.
	job recording.Job
	// reader is made when the plan first grows.
	reader *analysis.ExperimentReader
}

func newExperiment(e Experiment) (_ *experiment, err error) {
	x := &experiment{Experiment: e}
	if x.Repeat != "" {
		err = x.readRepeated()
	} else {
		x.programs, err = plan.ParsePrograms(x.Programs)
	}
	if err != nil {
		return nil, err
	}
	if err := x.checkLive(); err != nil {
		return nil, err
	}
	if err := cmp.Or(x.checkWork(), x.checkRound()); err != nil {
		return nil, err
	}
	shared := x.Run
	if len(x.programs) > 0 {
		shared.Command = x.programs[0].Command
	}
	if x.runner, err = x.newRunner(shared); err != nil {
		return nil, err
	}
	return x, x.makePlan()
}

func (x *experiment) checkWork() (err error) {
	switch {
	case len(x.Run.Command) > 0 && len(x.programs) > 0:
		return errors.New("there is both a command and a suite; give every command with --program NAME=COMMAND")
	case len(x.Run.Command)+len(x.programs) == 0:
		return errors.New(`there is no command to measure; give it last, as in "leadfoot ab --arm GOGC=400 -- ./app"`)
	case x.Warmup < 0 || x.Warmup > 1000 || x.Timeout < 0 || x.ReadyTimeout < 0 || x.CoolWait < 0:
		return errors.New("--warmup goes from 0 to 1000, and times cannot be negative")
	case x.Load == "" && x.Ready != "":
		return errors.New("--ready is for a service; give its load too, with --load")
	case x.Load != "":
		x.service = load.Service{ReadyTimeout: x.ReadyTimeout, Command: x.Load, Elsewhere: x.On != nil}
		if x.service.Ready, err = load.ParseReady(x.readiness()); err != nil {
			return err
		}
	}
	if x.figures, err = newFigureReader(x.Figures); err != nil {
		return err
	}
	x.counter, err = newCounter(x.Operations)
	return err
}

func (x *experiment) makePlan() (err error) {
	p := &plan.Plan{
		Format: plan.Format, Command: x.Run.Command, Rounds: x.Rounds, Seed: x.Run.Seed, Budget: x.Budget,
		Prepare: x.Prepare, Cleanup: x.Cleanup, Ready: x.Ready, Load: x.Load,
		Operations: x.Operations, Figures: x.figures.figures, KeepThrottled: x.KeepThrottled,
		BatteryWh: x.BatteryWh, Programs: x.programs, Live: x.livePlan(), Model: x.Model,
	}
	if x.plan = p; x.Timeout > 0 {
		p.Timeout = x.Timeout.String()
	}
	if err := x.makeArms(); err != nil {
		return err
	}
	if err := x.setGoal(); err != nil {
		return err
	}
	if err := p.CheckNew(); err != nil {
		return err
	}
	var requests []trial.Request
	for arm := range p.Arms {
		requests = append(requests, x.request(plan.Trial{Arm: arm}))
	}
	setup, err := x.runner.Check(requests)
	if err != nil {
		return err
	}
	p.Shared, p.Waits = setup.Shared, setup.CollectorWaits
	p.Setup = map[string]string{"board": setup.Board, plan.Meter: setup.Meter, observersKey: setup.Observers}
	if setup.Input != "" {
		p.Setup[plan.Input] = setup.Input
	}
	for name, digest := range setup.Programs {
		p.Setup[plan.ProgramPrefix+name] = digest
	}
	for _, path := range x.Inputs {
		in, err := x.pinInput(path)
		if err != nil {
			return err
		}
		x.inputs, p.Setup[plan.InputPrefix+in.path] = append(x.inputs, in), in.digest
	}
	if x.repeated != nil {
		return x.checkSameWork()
	}
	return nil
}

func (x *experiment) setGoal() error {
	g, p := x.Growth, x.plan
	switch {
	case g == nil:
		return nil
	case g.Time < 0:
		return errors.New("--time cannot be negative")
	case g.Goal.AnyTime && len(p.CommonArms()) < 2:
		return plan.ErrNoArm
	case g.Time > 0:
		p.Time = g.Time.String()
	}
	p.Goal, p.Rounds = &g.Goal, 1
	return nil
}

func (x *experiment) makeArms() error {
	if x.repeated != nil {
		return x.plan.SetArms(x.repeated.CommonArms())
	}
	named, err := plan.Arms(x.Arms, x.Sweeps, x.Controls, capSteps(x.runner.Board()))
	if err != nil {
		return err
	}
	arms := plan.WithUncapped(named, len(x.Arms))
	if len(x.programs) == 0 && slices.ContainsFunc(arms, func(a plan.Arm) bool { return a.ComparedWith != "" }) {
		x.namedArms = named
	}
	return x.plan.SetArms(arms)
}

const observersKey = "observers"

// capSteps returns the frequencies of the fastest domain, but for the top one,
// which caps nothing.
func capSteps(board recording.Board) []int {
	steps := plan.FastestDomain(board).StepsKHz
	return steps[:max(0, len(steps)-1)]
}
