package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/harness/internal/run/launch"
	"leadfoot/harness/internal/sim"
	"leadfoot/internal/runtimes"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

type runner struct {
	shared run.Options
	// baseline is the run of shared, without an arm's settings.
	baseline run.Setup
	input    *input
	// firstC is the board's temperature before the first trial that could read it.
	firstC *float64
}

// New returns a runner whose trials have the board, meter, observers, policy and standard input of o. It does not
// use the outputs and callbacks of o.
func New(o run.Options) (_ trial.Runner, err error) {
	stdin := o.Stdin
	o.Stdin, o.Signals, o.Progress = nil, nil, nil
	r := &runner{shared: o}
	if r.baseline, err = run.Prepare(o); err != nil {
		return nil, err
	}
	if r.input, err = newInput(stdin); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *runner) Board() recording.Board { return r.baseline.Machine.Describe() }

// options returns a request's run, still without anywhere to write.
func (r *runner) options(q trial.Request) run.Options {
	o := r.shared
	o.Command, o.Env, o.Policy = q.Command, slices.Concat(o.Env, q.Env), cmp.Or(q.Policy, o.Policy)
	o.Governor = cmp.Or(q.Governor, o.Governor)
	o.Seed, o.WithGCTrace = q.Seed, o.WithGCTrace || q.GCTrace
	return o
}

func (r *runner) Check(arms []trial.Request) (trial.Setup, error) {
	setup := r.describe()
	for _, q := range arms {
		arm, err := run.Prepare(r.options(q))
		if err != nil {
			return setup, fmt.Errorf("arm %q: %w", q.Arm, err)
		}
		if arm.Model != "" && (arm.Spec.Name() != "stock" || q.Governor != "") {
			setup.CollectorWaits = []float64{sim.LeastCollectorWait, sim.MostCollectorWait}
		}
		if len(q.Command) == 0 {
			continue // The options name a running process.
		}
		if err := r.input.checkCommand(q.Command); err != nil {
			return setup, err
		}
		path, _ := launch.Find(q.Command[0]) // It may be built later.
		if err := gc.CheckSettings(path, q.Env); err != nil {
			return setup, fmt.Errorf("arm %q: %w", q.Arm, err)
		}
		for _, at := range []int{0, runtimes.CodeAt(q.Command)} {
			if name := q.Command[at]; q.Prepare == "" && setup.Programs[name] == "" {
				setup.Programs[name] = programDigest(q.Command, at)
			}
		}
	}
	if arms[0].Prepare == "" {
		setup.Input = r.input.digest()
	}
	return setup, nil
}

// describe returns the part of the setup that no arm changes. Stored plans hold these texts, so they must not change.
func (r *runner) describe() trial.Setup {
	base, board, gctrace := r.baseline, r.Board(), "false"
	if base.WithGCTrace {
		gctrace = "asked"
	}
	setup := trial.Setup{
		Board: strings.Join(strings.Fields(base.Board+" "+board.Model+" "+board.Kernel), " "),
		Meter: base.Meter,
		Observers: fmt.Sprintf("events=%s gctrace=%s profile=%t metrics=%t root=%t",
			base.Events, gctrace, base.Profile, base.Metrics != nil, os.Geteuid() == 0),
		Programs: map[string]string{},
	}
	if base.Spec.Name() != "stock" {
		setup.Shared = []string{"policy=" + base.Policy}
	}
	if base.Governor != "" {
		setup.Shared = append(setup.Shared, "governor="+base.Governor)
	}
	inherited := base.InheritedSettings()
	for _, key := range run.GCSettings {
		if value, ok := inherited[key]; ok {
			setup.Shared = append(setup.Shared, key+"="+value)
		}
	}
	return setup
}

func (r *runner) Prepare(ctx context.Context, q trial.Request) (trial.Trial, error) {
	if r.firstC == nil {
		r.firstC = r.temperature()
	}
	t := &localTrial{runner: r, request: q, ctx: ctx}
	if err := shell.RunFor(ctx, q, "--prepare", q.Prepare); err != nil {
		return nil, err
	}
	t.result.ProgramDigest = programDigest(q.Command, runtimes.CodeAt(q.Command))
	return t, nil
}

// programDigest is that of the file which one word of a command names. It is empty if that cannot be read.
func programDigest(command []string, at int) string {
	path := command[at]
	if at == 0 {
		path, _ = launch.Find(path)
	}
	return trial.FileDigest(path)
}
