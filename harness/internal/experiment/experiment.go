// Package experiment decides which trials to make, asks a runner for each, and stores them. Call [Run].
//
// Package trial says what a runner is, and package local is the runner for this machine. Package load gives a
// service its load, and package folder holds the results.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"leadfoot/harness/internal/experiment/folder"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/secret"
)

// An Experiment describes an A/B experiment: rounds in which a baseline and each
// arm run once, in random order. It needs Run.Command, Rounds, and an arm.
type Experiment struct {
	// Run holds what all arms share. A file as its Stdin is read anew by each run,
	// and a pipe with data is refused. Its outputs and callbacks are not used. A
	// zero Seed is that of the experiment in Dir, or else a new one.
	Run run.Options
	// On, unless nil, is the machine that makes the runs. Load and Ready still run on this one.
	On Machine
	// Dir receives the plan and the recordings. If it already holds the same
	// plan, the experiment resumes. Empty is a name made from the plan.
	Dir string
	// Fresh is for a check that must not rest on old runs. It refuses a Dir that
	// holds any, and for an empty Dir chooses a name that is not in use.
	Fresh bool

	// Programs, each written as NAME=COMMAND, make a suite, and stand in for Run.Command.
	Programs []string
	// Benchmarks, unless nil, stands in for those and for the arms. It needs a Growth, and is only for [Run].
	Benchmarks *Benchmarks
	// Inputs are files and folders whose content must be the same in every run.
	Inputs []string
	// Repeat is the folder of an experiment whose arms, programs, inputs and inherited GC settings are used.
	Repeat string

	// Arms holds settings such as "name=slow policy=cap:900MHz GOGC=200".
	Arms []string
	// Sweeps holds lists such as "GOGC=50,100,200" or "policy=cap:all". Every
	// combination of their values is an arm.
	Sweeps []string
	// Controls adds a second baseline, and for each cap the policies always and
	// random.
	Controls bool
	// Model marks the folder as one in which each arm holds a clock, so that a report on it fits a model.
	Model bool

	// Rounds is the number of rounds that count, and Warmup of those before them.
	Rounds, Warmup int
	// Round, unless zero, is the only round to run. Other boards may run the others into the same Dir meanwhile.
	// Host is this board's name among them.
	Round int
	Host  string
	// Growth, unless nil, chooses the rounds one by one, and stands in for Rounds.
	Growth *Growth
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
	// Figures, each written as NAME=REGEXP, are other numbers to read from that output, such as a latency.
	Figures []string
	// Timeout, unless zero, fails a run that takes longer. It also limits Prepare
	// and Cleanup, each on its own.
	Timeout time.Duration

	// With Run.PID, each trial is a block in that process, which lasts for Block (10 s if zero) or as long as the
	// load. WriteRuntime writes an arm's GOGC and GOMEMLIMIT into the process's memory. Switch is instead a shell
	// command that gets the arm's variables, and passes them on to the service.
	Block        time.Duration
	WriteRuntime bool
	Switch       string

	// Each run waits up to CoolWait for a real board to cool to CoolC. Zero is a
	// little above its temperature at the start.
	CoolC    float64
	CoolWait time.Duration
	// KeepThrottled counts runs in which the board was throttled.
	KeepThrottled bool
	// Budget is the slowdown, as a fraction, within which the best arm is chosen.
	Budget float64
	// BatteryWh, unless zero, is the battery for which a tuning gives the hours gained.
	BatteryWh float64

	// Progress, if not nil, is called between runs, and never during one.
	Progress func(Progress)
}

// Progress tells of the run that is about to be made.
type Progress struct {
	// Dir is the experiment's folder, which can be analysed as it stands.
	Dir string
	// Round counts from 1, and is zero in the warm-up.
	Round int
	Arm   string
	// Rounds is zero if the experiment grows. Purpose and Note are then as in a [plan.Round], and Note is given once.
	Rounds        int
	Purpose, Note string
	// Done counts the runs of the rounds, and Resumed those of them that were
	// made before this call of [Run]. Total counts those that are planned so far.
	Done, Resumed, Total int
	// Remaining is zero until there is a run to judge by. If the experiment grows, it is what is left of its time.
	Remaining time.Duration
	// Failure says why the run before this one failed, if it did.
	Failure string
}

// Check reports what is wrong with the experiment itself, and any arm
// that cannot run on this board. It starts nothing and does not look at Dir.
func Check(e Experiment) error {
	_, err := newExperiment(e)
	return withoutCredentials(err)
}

// Plan is like [Check], and also returns what would be run, without credentials.
func Plan(e Experiment) (*plan.Plan, error) {
	x, err := newExperiment(e)
	if err != nil {
		return nil, withoutCredentials(err)
	}
	x.findFolder()
	return x.plan.Masked(), nil
}

// Run makes the runs that the folder still lacks, and returns the
// folder, also with an error if it may hold runs. A run that fails is recorded
// as such, except in the warm-up, where it is an error. So is a run for which
// the meter was of no use. Cancelling ctx abandons the run under way and keeps
// the others.
func Run(ctx context.Context, e Experiment) (dir string, err error) {
	defer func() { err = withoutCredentials(err) }()
	if e.Benchmarks != nil {
		return runBenchmarks(ctx, e)
	}
	x, err := newExperiment(e)
	if err != nil {
		return "", err
	}
	return x.run(ctx)
}

func (x *experiment) run(ctx context.Context) (dir string, err error) {
	if x.findFolder(); x.Round != 0 {
		return x.runRound(ctx)
	}
	store, err := folder.Open(x.Dir, x.plan, uint64(1+rand.Int32N(1<<31-1)))
	if err != nil {
		return "", err
	}
	return x.Dir, errors.Join(x.fill(ctx, store), store.Close())
}

// fill makes the trials that the folder lacks.
func (x *experiment) fill(ctx context.Context, store *folder.Folder) error {
	finished, err := store.Finished()
	if err != nil {
		return err
	}
	if x.Fresh && len(finished) > 0 {
		return fmt.Errorf("--fail-above made no run: it judges only runs that it makes, and %s holds %d from before; "+
			"delete the folder, or choose another with -o", x.Dir, len(finished))
	}
	if err := x.adopt(store.Plan()); err != nil {
		return err
	}
	left := slices.DeleteFunc(x.plan.Trials(), func(t plan.Trial) bool { _, done := finished[t]; return done })
	progress := Progress{Dir: x.Dir, Done: len(finished), Resumed: len(finished)}
	for _, run := range finished {
		x.figures.worked = x.figures.worked || !run.Failed
	}
	review, clock := newReview(finished, x.Prepare != ""), newClock(x.plan)
	if len(left) == 0 {
		if left, err = x.grow(store, clock, &progress); err != nil {
			return x.keptAfter(progress, err)
		}
	}
	for queue := append(x.warmup(left, progress.Resumed > 0), left...); len(queue) > 0; {
		x.announce(&progress, store.Plan(), queue, clock)
		if err := x.makeTrial(ctx, store, queue[0], review, &progress); err != nil {
			return x.stoppedAt(progress, err)
		}
		clock.runs++
		if queue = queue[1:]; len(queue) > 0 {
			continue
		}
		if queue, err = x.grow(store, clock, &progress); err != nil {
			return x.keptAfter(progress, err)
		}
	}
	return nil
}

// announce tells of the first run in the queue.
func (x *experiment) announce(p *Progress, stored *plan.Plan, queue []plan.Trial, c *clock) {
	t := queue[0]
	p.Round, p.Arm, p.Total = t.Round, x.shownArms[t.Arm].Label(), stored.Runs()
	switch {
	case x.Growth == nil && c.runs > 0:
		p.Rounds, p.Remaining = stored.Rounds, c.runTime()*time.Duration(len(queue))
	case x.Growth == nil:
		p.Rounds = stored.Rounds
	default:
		p.Purpose, p.Remaining = stored.StageOf(t.Round).Purpose, max(x.Growth.Time-c.spent(), 0)
	}
	if x.Progress != nil {
		x.Progress(*p)
	}
	p.Note = ""
}

// makeTrial makes one run, and stores it unless it is part of the warm-up.
func (x *experiment) makeTrial(ctx context.Context, store *folder.Folder, t plan.Trial, v *review, p *Progress) error {
	result, note, err := x.askUntilUnsuspended(ctx, x.request(t))
	if note.Plan, note.Arm, note.Job = store.Plan().ID(), x.shownArms[t.Arm].Name, x.job; err == nil {
		err = errors.Join(v.check(t, note, result.Recording), x.checkInputs())
	}
	switch p.Failure = secret.Mask(note.Failure); {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case err == nil && t.Round == 0 && note.Failure != "":
		return fmt.Errorf("%s\n%s", note.Failure, note.Output)
	case err != nil || t.Round == 0:
		return err
	}
	if err = run.StorageError(store.Store(t, note, result.Recording, result.Replays)); err == nil {
		p.Done++
	}
	return err
}

// A maskedError is an error whose message has no credentials.
type maskedError struct{ error }

func (e maskedError) Error() string { return secret.Mask(e.error.Error()) }
func (e maskedError) Unwrap() error { return e.error }

func withoutCredentials(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{err}
}

func (x *experiment) stoppedAt(p Progress, err error) error {
	where := fmt.Sprintf("round %d", p.Round)
	if p.Round == 0 {
		where = "the warm-up"
	}
	return x.keptAfter(p, fmt.Errorf("%s of %s: %w", where, p.Arm, err))
}

// keptAfter adds to an error which runs are kept.
func (x *experiment) keptAfter(p Progress, err error) error {
	switch {
	case p.Done == 0:
		return err
	case x.Growth != nil:
		err = fmt.Errorf("%w\nThe finished runs (%d) are kept in %s", err, p.Done, p.Dir)
	default:
		err = fmt.Errorf("%w\n%d of %d runs are kept in %s", err, p.Done, p.Total, p.Dir)
	}
	if x.Fresh {
		return err
	}
	return fmt.Errorf("%w; repeat the command to resume", err)
}

// warmup lists the runs that go before those that are left. A new experiment runs
// every arm, so that a broken one is found early. A resumed one makes one run.
func (x *experiment) warmup(left []plan.Trial, resumed bool) (trials []plan.Trial) {
	if resumed && len(left) > 0 && x.Warmup > 0 {
		return []plan.Trial{{Arm: left[0].Arm}}
	}
	for i := 0; !resumed && i < x.Warmup*len(x.plan.Arms); i++ {
		trials = append(trials, plan.Trial{Arm: i % len(x.plan.Arms)})
	}
	return trials
}
