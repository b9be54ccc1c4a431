package experiment

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	abplan "leadfoot/internal/plan"
	"leadfoot/recording"
)

// stopGrace is how long a program has between SIGTERM and SIGKILL.
const stopGrace = 10 * time.Second

// A trialRun is one run of an experiment. All that it produces stays in memory.
type trialRun struct {
	*experiment
	abplan.Trial

	note     recording.Trial
	recorded bytes.Buffer
	replays  []*bytes.Buffer
	// printed is the program's output, and loadPrinted the load's.
	printed, loadPrinted trial.Output
}

func (r *trialRun) replayed() (all [][]byte) {
	for _, replay := range r.replays {
		all = append(all, replay.Bytes())
	}
	return all
}

// shellEnv is for the user's commands, which do not get the arm's variables: a
// load written in Go would feel them too.
func (r *trialRun) shellEnv() []string {
	return []string{"LEADFOOT_ARM=" + r.plan.Arms[r.Arm].Name, fmt.Sprint("LEADFOOT_ROUND=", r.Round)}
}

// perform returns an error if the experiment cannot go on. A failure of the work
// itself goes into the note.
func (r *trialRun) perform(ctx context.Context, cool *cooler) error {
	if err := r.hook(ctx, "--prepare", r.Prepare); err != nil {
		return err
	}
	r.note.ProgramDigest = programDigest(r.plan.CommandOf(r.plan.Arms[r.Arm])[0])
	err := cmp.Or(r.input.Rewind(), r.ready.Vacant(ctx))
	if err == nil {
		if r.Round > 0 {
			r.note.Cooled, r.note.Warm = cool.wait(ctx)
		}
		err = r.measure(ctx)
	}
	if r.note.Failure != "" {
		// A shutdown signals the program too, and may end it before we hear of it.
		mono.Sleep(ctx, 200*time.Millisecond)
	}
	// After an interruption the clean-up still runs, but not for ever.
	cleanup, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer afterGrace(ctx, cancel)()
	return errors.Join(err, r.hook(cleanup, "--cleanup", r.Cleanup))
}

// afterGrace calls f a while after ctx has ended, unless it is stopped before.
func afterGrace(ctx context.Context, f func()) (stop func()) {
	waiting, stop := context.WithCancel(context.Background())
	unhook := context.AfterFunc(ctx, func() {
		if mono.Sleep(waiting, stopGrace) {
			f()
		}
	})
	context.AfterFunc(waiting, func() { unhook() })
	return stop
}

func (r *trialRun) hook(ctx context.Context, flag, line string) error {
	if line == "" {
		return nil
	}
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("%w %v", errTimedOut, r.Timeout))
		defer cancel()
	}
	var printed trial.Output
	if err := trial.Shell(ctx, line, r.shellEnv(), &printed); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %v\n%s", flag, err, printed.Tail())))
	}
	return nil
}

var (
	errLoadOver = errors.New("the load is over")
	errExited   = errors.New("the program exited")
	errTimedOut = errors.New("it was not done within --timeout")
)

func (r *trialRun) measure(ctx context.Context) error {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	o := r.options(r.plan.Arms[r.Arm])
	o.Seed, o.Output = r.Seed>>11, &r.recorded // 53 bits are exact in any reader of JSON.
	o.Stdin = r.input.Stdin
	var marks recording.Sink
	extras := &run.Trial{Marks: func(sink recording.Sink) { marks = sink }}
	for _, wait := range r.plan.Waits {
		played := new(bytes.Buffer)
		r.replays = append(r.replays, played)
		extras.Replays = append(extras.Replays, run.Replay{CollectorWait: wait, Output: played})
	}
	var serving sync.WaitGroup
	result, err := r.runCaptured(running, o, extras, func(pid int) {
		// A run outlasts its program, which may have ended by itself meanwhile.
		end := func(cause error) {
			if !proc.Process(pid).Running() {
				cause = errExited
			}
			stop(cause)
		}
		if r.Timeout > 0 {
			serving.Go(func() {
				if mono.Sleep(running, r.Timeout) {
					end(fmt.Errorf("%w %v", errTimedOut, r.Timeout))
				}
			})
		}
		if r.Load != "" {
			serving.Go(func() { end(r.serve(running, marks)) })
		}
	})
	stop(errExited)
	serving.Wait()
	if err != nil {
		return err
	}
	if failure := r.judge(result, context.Cause(running)); failure != nil {
		r.note.Failure, r.note.TimedOut = failure.Error(), errors.Is(failure, errTimedOut)
		r.note.Output = strings.TrimSpace(r.printed.Tail() + "\n" + r.loadPrinted.Tail())
	}
	return nil
}

// runCaptured is [Run] with the program's output kept, and with its end made
// sure of if ctx ends or we die.
func (r *trialRun) runCaptured(ctx context.Context, o run.Options, extras *run.Trial, started func(pid int)) (run.Result, error) {
	tether, err := trial.NewTether()
	if err != nil {
		return run.Result{}, err
	}
	defer tether.Release()
	output, input, err := os.Pipe()
	if err != nil {
		return run.Result{}, err
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&r.printed, output) }) // It ends with the pipe or the deadline.

	spare := func() {}
	o.Stdout, o.Stderr = input, input
	o.Started = func(pid int) {
		tether.Hold(pid)
		program, _ := os.FindProcess(pid) // It cannot fail on Linux.
		spare = afterGrace(ctx, func() { _ = program.Kill() })
		started(pid)
	}
	result, err := run.Run(ctx, o, extras)
	spare()
	// What the program left running may hold the pipe open.
	err = errors.Join(err, input.Close(), output.SetReadDeadline(time.Now().Add(time.Second)))
	copying.Wait()
	return result, errors.Join(err, output.Close())
}

// serve puts the load on the service, and returns why the service is to stop.
func (r *trialRun) serve(ctx context.Context, marks recording.Sink) error {
	patience := cmp.Or(r.ReadyTimeout, time.Minute)
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := r.ready.Wait(waiting, r.shellEnv(), &r.printed); err != nil {
		return fmt.Errorf("the service was not ready within %v: %w", patience, err)
	}
	start := mono.Now()
	marks.Write(recording.LoadMark{At: start})
	end, err := trial.Load(ctx, r.Load, r.shellEnv(), &r.loadPrinted)
	if err != nil {
		return fmt.Errorf("the load failed: %w", err)
	}
	marks.Write(recording.LoadMark{At: end, Ended: true})
	return errLoadOver
}

// judge returns why the work failed, if it did, and otherwise counts its
// operations. cause is why the run ended.
func (r *trialRun) judge(result run.Result, cause error) (err error) {
	ended := fmt.Sprintf("exited with status %d", result.Status)
	if result.Signal != "" {
		ended = "was ended by " + result.Signal
	}
	counted := &r.printed
	switch exited := errors.Is(cause, errExited); {
	case errors.Is(cause, errLoadOver):
		counted = &r.loadPrinted // However a service takes SIGTERM, its work is done.
	case !exited:
		return cause
	case r.Load != "":
		return fmt.Errorf("the service %s before its load was over", ended)
	case result.Status != 0:
		return fmt.Errorf("the program %s", ended)
	}
	r.note.Operations, r.note.Iterations, err = r.counter.Count(counted)
	return err
}
