package local

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// A program has stopGrace between SIGTERM and SIGKILL, or [trial.AbandonedGrace].
const stopGrace = 10 * time.Second

type localTrial struct {
	runner  *runner
	request trial.Request
	ctx     context.Context

	// running ends when the program is to stop, or has exited. The first call of end says why.
	running context.Context
	cancel  context.CancelFunc
	ended   sync.Once
	pid     int
	marks   recording.Sink
	printed trial.Output

	// result and err may be read once measuring is done.
	measuring sync.WaitGroup
	result    trial.Result
	err       error
}

func (t *localTrial) Start() error {
	if err := t.runner.input.rewind(); err != nil {
		return err
	}
	t.result.Cooled, t.result.Warm = t.runner.cool(t.ctx, t.request)
	t.running, t.cancel = context.WithCancel(t.ctx)
	started, failed := make(chan struct{}), make(chan error, 1)
	t.measuring.Go(func() {
		err := t.measure(started)
		if t.pid == 0 {
			failed <- cmp.Or(err, errors.New("the program did not start"))
		} else {
			t.err = err
		}
	})
	select {
	case <-started:
		return nil
	case err := <-failed:
		return err
	}
}

func (t *localTrial) Printed() []byte           { return t.printed.Bytes() }
func (t *localTrial) Mark(m recording.LoadMark) { t.marks.Write(m) }
func (t *localTrial) Ending() <-chan struct{}   { return t.running.Done() }
func (t *localTrial) Stop()                     { t.end(trial.Stopped) }

func (t *localTrial) end(why trial.End) {
	t.ended.Do(func() {
		// A run lasts longer than its program, which may already have exited by itself.
		if t.result.End = why; !proc.Process(t.pid).Running() {
			t.result.End = trial.Exited
		}
		t.cancel()
	})
}

func (t *localTrial) Finish() (trial.Result, error) {
	t.measuring.Wait()
	t.result.Printed = t.Printed()
	err := shell.Cleanup(t.ctx, t.request)
	return t.result, errors.Join(t.err, err, t.runner.input.checkPipe())
}

// measure makes the run, and closes started when the program is about to run.
func (t *localTrial) measure(started chan<- struct{}) error {
	defer t.end(trial.Exited)
	o := t.runner.options(t.request)
	var recorded bytes.Buffer
	o.Stdin, o.Output = t.runner.input.stdin, &recorded
	extras := &run.Trial{Marks: func(sink recording.Sink) { t.marks = sink }}
	replays := make([]bytes.Buffer, len(t.request.CollectorWaits))
	for i, wait := range t.request.CollectorWaits {
		extras.Replays = append(extras.Replays, run.Replay{CollectorWait: wait, Output: &replays[i]})
	}
	if t.request.GoTest != nil {
		path, err := t.askForTimings(&o, extras)
		if err != nil {
			return err
		}
		defer caller.Remove(path) //nolint:errcheck // It is a small temporary file.
	}
	guard, err := newWatchdog()
	if err != nil {
		return err
	}
	defer guard.release()
	cancelKill := func() {}
	o.Started = func(pid int) {
		t.pid = pid
		guard.watch(pid)
		program, _ := os.FindProcess(pid) // It cannot fail on Linux.
		cancelKill = afterGrace(t.running, func() { _ = program.Kill() })
		if t.request.Timeout > 0 {
			t.measuring.Go(t.endAtTimeout)
		}
		close(started)
	}
	result, err := t.runWithOutput(o, extras)
	cancelKill()
	t.result.Status, t.result.Signal, t.result.Recording = result.Status, result.Signal, recorded.Bytes()
	for i := range replays {
		t.result.Replays = append(t.result.Replays, replays[i].Bytes())
	}
	return err
}

func (t *localTrial) endAtTimeout() {
	if mono.Sleep(t.running, t.request.Timeout) {
		t.end(trial.TimedOut)
	}
}

// runWithOutput is [run.Run] with the program's output kept.
func (t *localTrial) runWithOutput(o run.Options, extras *run.Trial) (run.Result, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return run.Result{}, err
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&t.printed, output) }) // It ends with the pipe or the deadline.
	o.Stdout, o.Stderr = input, input
	result, err := run.Run(t.running, o, extras)
	// What the program left running may hold the pipe open.
	err = errors.Join(err, input.Close(), output.SetReadDeadline(time.Now().Add(time.Second)))
	copying.Wait()
	return result, errors.Join(err, output.Close())
}

// afterGrace calls f when the grace has passed since the end of ctx, unless it is cancelled before.
func afterGrace(ctx context.Context, f func()) (cancel func()) {
	waiting, cancel := context.WithCancel(context.Background())
	unregister := context.AfterFunc(ctx, func() {
		grace := stopGrace
		if errors.Is(context.Cause(ctx), trial.ErrAbandoned) {
			grace = trial.AbandonedGrace
		}
		if mono.Sleep(waiting, grace) {
			f()
		}
	})
	context.AfterFunc(waiting, func() { unregister() })
	return cancel
}
