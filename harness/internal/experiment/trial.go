package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// request describes one of the plan's trials to the runner.
func (x *experiment) request(t plan.Trial) trial.Request {
	arm := x.plan.Arms[t.Arm]
	q := trial.Request{
		Program: arm.Program, Arm: arm.Name, Round: t.Round,
		Seed:    t.Seed >> 11, // 53 bits are exact in any reader of JSON.
		Command: x.plan.CommandOf(arm), Env: arm.Environ(), Policy: arm.Policy, Governor: arm.Governor,
		GCTrace: x.oldGCTrace, CollectorWaits: x.plan.Waits,
		Prepare: x.Prepare, Cleanup: x.Cleanup, Timeout: x.Timeout,
	}
	if x.plan.Bench != nil {
		x.aimAtBenchmark(&q, t.Arm)
	}
	if t.Round > 0 {
		q.CoolC, q.CoolWait = x.CoolC, x.CoolWait
	}
	return q
}

// ask has the runner make a trial, and gives a service its load. It returns an error if the experiment cannot go
// on. A failure of the work itself goes into the note.
func (x *experiment) ask(ctx context.Context, q trial.Request) (result trial.Result, note recording.Trial, err error) {
	t, err := x.runner.Prepare(ctx, q)
	if err != nil {
		return result, note, err
	}
	if !x.isLive() {
		err = x.service.Ready.CheckUnused(ctx)
	}
	if err == nil {
		err = t.Start()
	}
	var loadPrinted []byte
	var loadErr error
	if err == nil && x.Load != "" {
		loadPrinted, loadErr = x.service.Load(ctx, t, q.ShellEnv())
		t.Stop()
	}
	result, finishErr := t.Finish()
	if err = errors.Join(err, finishErr); err != nil {
		return result, note, err
	}

	note = recording.Trial{
		Program: q.Program, Round: q.Round, ProgramDigest: result.ProgramDigest,
		Cooled: result.Cooled, Warm: result.Warm,
	}
	failure, counted := x.failureOf(q, result, loadErr), result.Printed
	if q.GoTest != nil {
		note.Operations = result.Operations
		return result, note, checkBenchmarkRun(q, result, failure)
	}
	if x.Load != "" {
		counted = loadPrinted
	}
	if failure == nil {
		note.Operations, note.Iterations, failure = x.counter.Count(counted)
		note.Operations = cmp.Or(note.Operations, result.Operations)
	}
	if failure == nil {
		// A figure that no run has given is a mistake in its pattern, and would fail every run.
		if note.Figures, failure = x.figures.read(counted); failure != nil && !x.figures.worked {
			return result, note, fmt.Errorf("%w\n%s", failure, cmp.Or(trial.Tail(counted), "Nothing was printed."))
		}
	}
	if failure != nil {
		note.Failure, note.TimedOut = failure.Error(), result.End == trial.TimedOut
		note.Output = strings.TrimSpace(trial.Tail(result.Printed) + "\n" + trial.Tail(loadPrinted))
		// A shutdown signals the program too, and may end it before we get our own signal.
		mono.Sleep(ctx, 200*time.Millisecond)
	}
	return result, note, nil
}

// failureOf returns why the work failed, or nil.
func (x *experiment) failureOf(q trial.Request, result trial.Result, loadErr error) error {
	ended := fmt.Sprintf("exited with status %d", result.Status)
	if result.Signal != "" {
		ended = "was ended by " + result.Signal
	}
	switch {
	case result.Failure != "":
		return errors.New(result.Failure)
	case result.End == trial.TimedOut:
		return q.TimeoutError()
	case result.End == trial.Stopped:
		return loadErr // The exit status of a service that we stopped does not matter.
	case x.Load != "":
		return fmt.Errorf("the service %s before its load was over", ended)
	case result.Status != 0:
		return fmt.Errorf("the program %s", ended)
	}
	return nil
}

// askUntilUnsuspended makes a trial again if we were stopped and continued meanwhile, as by Ctrl-Z and fg. Its
// recording would have the time of the stop in it, and no readings.
func (x *experiment) askUntilUnsuspended(ctx context.Context, q trial.Request) (trial.Result, recording.Trial, error) {
	continued := make(chan os.Signal, 1)
	notifyContinued(continued)
	defer signal.Stop(continued)
	for {
		result, note, err := x.ask(ctx, q)
		if len(continued) == 0 && !errors.Is(err, trial.ErrSuspended) || ctx.Err() != nil {
			return result, note, err
		}
		if len(continued) > 0 {
			<-continued
		}
	}
}
