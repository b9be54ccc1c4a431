package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"leadfoot/harness/internal/trial"
	abplan "leadfoot/internal/plan"
	"leadfoot/recording"
)

// An Experiment describes an A/B experiment: rounds in which a baseline and each
// arm run once, in random order. It needs Run.Command, Rounds, and an arm.
type Experiment struct {
	// Run holds what all arms share. Its streams, outputs and callbacks are not
	// used. A zero Seed is that of the experiment in Dir, or else a new one.
	Run Options
	// Dir receives the plan and the recordings. If it already holds the same
	// plan, the experiment resumes. Empty is a name made from the plan.
	Dir string

	// Arms holds settings such as "name=slow policy=cap:900MHz GOGC=200".
	Arms []string
	// Sweeps holds lists such as "GOGC=50,100,200" or "policy=cap:all". Every
	// combination of their values is an arm.
	Sweeps []string
	// Controls adds a second baseline, and for each cap the policies always and
	// random.
	Controls bool

	// Rounds is the number of rounds that count, and Warmup of those before them.
	Rounds, Warmup int
	// Prepare and Cleanup are shell commands for before and after each run.
	Prepare, Cleanup string
	// Load, a shell command, makes the program a service: it is started, given
	// the load once Ready holds, and stopped. Ready is an http URL, HOST:PORT,
	// log:REGEXP or a shell command, and has ReadyTimeout, or a minute, to hold.
	Load, Ready  string
	ReadyTimeout time.Duration
	// Operations is a pattern whose group is the count of operations in what the
	// load, or a batch job, prints. Without it, Go benchmark lines are counted.
	Operations string
	// Timeout, unless zero, fails a run that takes longer.
	Timeout time.Duration

	// Each run waits up to CoolWait for a real board to cool to CoolC. Zero is a
	// little above its temperature at the start.
	CoolC    float64
	CoolWait time.Duration
	// KeepThrottled counts runs in which the board was throttled.
	KeepThrottled bool
	// Budget is the slowdown, as a fraction, within which the best arm is chosen.
	Budget float64

	// Progress, if not nil, is called between runs, and never during one.
	Progress func(ExperimentProgress)
}

// ExperimentProgress tells of the run that is about to be made.
type ExperimentProgress struct {
	// Dir is the experiment's folder, which can be analysed as it stands.
	Dir string
	// Round counts from 1, and is zero in the warm-up.
	Round int
	Arm   string
	// Done counts the runs of the rounds, and Resumed those of them that were
	// made before this call of [RunExperiment].
	Done, Resumed, Total int
	// Remaining is zero until there is a run to judge by.
	Remaining time.Duration
	// Failure says why the run before this one failed, if it did.
	Failure string
}

// CheckExperiment reports what is wrong with the experiment itself, and any arm
// that cannot run on this board. It starts nothing and does not look at Dir.
func CheckExperiment(e Experiment) error {
	_, err := planExperiment(e)
	return err
}

// RunExperiment makes the runs that the folder still lacks, and returns the
// folder, also with an error if it may hold runs. A run that fails is recorded
// as such, except in the warm-up, where it is an error. Cancelling ctx abandons
// the run under way and keeps the others.
func RunExperiment(ctx context.Context, e Experiment) (dir string, err error) {
	x, err := planExperiment(e)
	if err != nil {
		return "", err
	}
	x.Dir = cmp.Or(x.Dir, "leadfoot-ab-"+x.plan.ID())
	folder, err := trial.OpenFolder(x.Dir, x.plan, uint64(1+rand.Int32N(1<<31-1)))
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()

	all := x.plan.Trials()
	left := slices.DeleteFunc(slices.Clone(all), folder.Has)
	progress := ExperimentProgress{Dir: x.Dir, Done: len(all) - len(left), Resumed: len(all) - len(left), Total: len(all)}
	queue := append(x.warmup(left, progress.Resumed > 0), left...)
	cool := x.newCooler()
	defer cool.close()
	id, began := x.plan.ID(), time.Now()
	for i, t := range queue {
		arm := x.plan.Arms[t.Arm]
		if progress.Round, progress.Arm = t.Round, arm.Name; i > 0 {
			progress.Remaining = time.Since(began) / time.Duration(i) * time.Duration(len(queue)-i)
		}
		if x.Progress != nil {
			x.Progress(progress)
		}
		run := &trialRun{experiment: x, Trial: t, note: recording.Trial{Plan: id, Arm: arm.Name, Round: t.Round}}
		err := run.perform(ctx, cool)
		switch progress.Failure = run.note.Failure; {
		case ctx.Err() != nil:
			err = errors.New("interrupted")
		case err == nil && t.Round == 0 && run.note.Failure != "":
			err = fmt.Errorf("%s\n%s", run.note.Failure, run.note.Output)
		case err == nil && t.Round > 0:
			if err = storageError(folder.Store(t, run.note, run.recorded.Bytes(), run.replayed())); err == nil {
				progress.Done++
			}
		}
		if err != nil {
			return x.Dir, stoppedAt(progress, err)
		}
	}
	return x.Dir, nil
}

func stoppedAt(p ExperimentProgress, err error) error {
	where := fmt.Sprintf("round %d", p.Round)
	if p.Round == 0 {
		where = "the warm-up"
	}
	if err = fmt.Errorf("%s of %s: %w", where, p.Arm, err); p.Done == 0 {
		return err
	}
	return fmt.Errorf("%w\n%d of %d runs are kept in %s; repeat the command to resume", err, p.Done, p.Total, p.Dir)
}

// warmup lists the runs that go before those that are left. At first every arm
// has its turn, which shows up a broken one early; on resuming one run will do.
func (x *experiment) warmup(left []abplan.Trial, resumed bool) (trials []abplan.Trial) {
	if resumed && len(left) > 0 && x.Warmup > 0 {
		return []abplan.Trial{{Arm: left[0].Arm}}
	}
	for i := 0; !resumed && i < x.Warmup*len(x.plan.Arms); i++ {
		trials = append(trials, abplan.Trial{Arm: i % len(x.plan.Arms)})
	}
	return trials
}
