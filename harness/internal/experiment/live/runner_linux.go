package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"leadfoot/harness/internal/experiment/local"
	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

type runner struct {
	Options
	// local knows the board, and which policies can run on it. It makes no trial here.
	local   trial.Runner
	program program
	command []string
	// first is the state of the Go runtime before the experiment. If that cannot be read, it has only the values
	// that the process's environment asks for.
	first gccontrol.State
	// baseline holds the process's own value of each variable that the switch is given.
	baseline map[string]string
	// checked is set once the first arms have been checked.
	checked bool
}

// Command returns the arguments of a process, or nil if there is none.
func Command(pid int) []string { return proc.Process(pid).Command() }

// New returns a runner for the process o.Run.PID. It changes nothing, except to put back what a killed experiment
// has left in that process.
func New(o Options) (_ trial.Runner, err error) {
	o.Run.Command, o.Run.Stdin, o.Run.Signals, o.Run.Progress = nil, nil, nil, nil
	r := &runner{Options: o, command: Command(o.Run.PID), baseline: map[string]string{}}
	if r.local, err = local.New(o.Run); err != nil {
		return nil, err
	}
	lock, err := proc.Process(o.Run.PID).Lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close() //nolint:errcheck // It is not written.
	if _, err := gccontrol.PutBack(o.Run.Root, o.Run.PID); err != nil {
		return nil, err
	}
	r.program = programOf(o.Run.PID)
	if r.first, err = r.program.read(); err != nil {
		if o.WriteRuntime {
			return nil, fmt.Errorf("--write-runtime is refused for process %d: %w. Use --switch", o.Run.PID, err)
		}
		r.program.RuntimeStart = 0
		// The runtime, too, passes over what it cannot read.
		r.first.Values, _ = goruntime.Defaults.With(r.program.process().Environment()...)
	}
	for _, entry := range r.first.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		r.baseline[key] = value
	}
	return r, nil
}

func (r *runner) Board() recording.Board { return r.local.Board() }

func (r *runner) Check(arms []trial.Request) (trial.Setup, error) {
	arms = slices.Clone(arms)
	for i, q := range arms {
		// An arm that a search adds later gets a failed block instead, so that the search can go on.
		if r.noteVariables(q.Env); !r.checked {
			if err := r.checkArm(q); err != nil {
				return trial.Setup{}, fmt.Errorf("arm %q: %w", q.Arm, err)
			}
		}
		arms[i].Command = nil
	}
	r.checked = true
	setup, err := r.local.Check(arms)
	if err != nil {
		return setup, err
	}
	setup.Programs[r.command[0]] = trial.FileDigest(r.program.process().Exe())
	// The program may have other values by now than those of its environment.
	setup.Shared = slices.DeleteFunc(setup.Shared, isWritable)
	for _, entry := range r.first.Environ() {
		if !slices.Contains(goruntime.Defaults.Environ(), entry) {
			setup.Shared = append(setup.Shared, entry)
		}
	}
	return setup, nil
}

// noteVariables adds to the baseline the variables that an arm sets.
func (r *runner) noteVariables(env []string) {
	for _, entry := range env {
		key, _, _ := strings.Cut(entry, "=")
		if _, known := r.baseline[key]; known {
			continue
		}
		r.baseline[key] = ""
		for _, own := range r.program.process().Environment() {
			if value, ok := strings.CutPrefix(own, key+"="); ok {
				r.baseline[key] = value
			}
		}
		if key == procsVariable && r.first.Procs > 0 {
			r.baseline[key] = strconv.Itoa(r.first.Procs)
		}
	}
}

// sameAllocation reports whether a piece of work allocates as much in every arm, so that bytes can count work.
func (r *runner) sameAllocation() bool {
	for key := range r.baseline {
		if key != procsVariable && !isWritable(key+"=") {
			return false
		}
	}
	return r.program.RuntimeStart != 0
}

func (r *runner) Prepare(ctx context.Context, q trial.Request) (trial.Trial, error) {
	if err := r.program.checkSame(); err != nil {
		return nil, err
	}
	if err := shell.RunFor(ctx, q, "--prepare", q.Prepare); err != nil {
		return nil, err
	}
	return &block{runner: r, request: q, ctx: ctx}, nil
}

// change returns what the switcher is to do for a request.
func (r *runner) change(q trial.Request) change {
	c := change{Program: r.program, Root: r.Run.Root, Switch: r.Switch, Own: r.first.Values, Arm: q}
	for _, key := range slices.Sorted(maps.Keys(r.baseline)) {
		c.Baseline = append(c.Baseline, key+"="+r.baseline[key])
	}
	return c
}

// options returns a request's run, still without anywhere to write.
func (r *runner) options(q trial.Request) run.Options {
	o := r.Run
	o.Policy, o.Governor, o.Seed = cmp.Or(q.Policy, o.Policy), cmp.Or(q.Governor, o.Governor), q.Seed
	return o
}
