package run

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/linux/underway"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// Run observes one program and writes its recording to o.Output. trial is nil
// unless the run is part of an experiment.
func Run(ctx context.Context, o Options, trial *Trial) (Result, error) {
	p, err := Prepare(o)
	if err != nil {
		return Result{}, err
	}
	if o.Output == nil {
		return Result{}, errors.New("the recording has nowhere to go: set Options.Output")
	}
	defer underway.Mark(o.Root)()
	r := &session{Setup: p, trial: trial}
	if p.Model != "" {
		r.board, err = r.openSimulated()
	} else {
		r.board, err = r.openReal()
	}
	if err != nil {
		return Result{}, err
	}
	if trial != nil {
		trial.Marks(r.board)
	}
	if p.PID != 0 {
		err = r.attach(ctx)
	} else {
		err = r.command(ctx)
	}
	if err == nil && trial != nil && trial.Exited != nil {
		err = trial.Exited()
	}
	return r.result, errors.Join(err, r.board.close())
}

// A session is the state of one call of [Run].
type session struct {
	Setup
	trial    *Trial
	board    board
	progress progressCount
	result   Result

	// running tells the goroutine that ticks that start and the observers are set.
	running atomic.Bool
	start   recording.Time
	// ownCPU is our CPU time at the start.
	ownCPU time.Duration

	processes
}

// A board is where the program's power comes from: the real board or a model.
// It is the sink of all that is observed.
type board interface {
	recording.Sink
	// recordIdle records what belongs before and after a command, if that takes real time.
	recordIdle(context.Context)
	// startGovernor starts the policy for a process, or moves it there from one that
	// has ended.
	startGovernor(*observation) error
	// wantsEdges reports whether a governor would wait for the next process's cycles.
	wantsEdges() bool
	// advance says that all events before an instant have been written.
	advance(settled recording.Time)
	// stopGovernor puts the board's settings back, and returns the governor's CPU time.
	stopGovernor() time.Duration
	// close ends the recording, and returns every error that the board met.
	close() error
}

func (r *session) warn(code warning.Code, message string) { r.board.Write(code.With(message)) }

// markStart marks the instant from which the program counts.
func (r *session) markStart(pid int) {
	if r.Started != nil {
		r.Started(pid)
	}
	r.result.Started, r.ownCPU, r.start = true, ownCPUTime(), mono.Now()
	r.running.Store(r.cpu.Load() != nil)
}

// end writes the last event of the program. helpers is the CPU time of our other
// processes.
func (r *session) end(exit recording.Exit, helpers time.Duration) {
	exit.OwnCPU = ownCPUTime() - r.ownCPU + helpers
	r.result.Duration = exit.At.Sub(r.start)
	r.board.Write(exit)
}

func ownCPUTime() time.Duration {
	used, _ := proc.Process(os.Getpid()).CPUTime()
	return used
}

// startTicking moves what is observed along until the returned function is called. It
// calls also each time.
func (r *session) startTicking(also func()) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		tick := time.NewTicker(sampler.Interval)
		defer tick.Stop()
		for {
			select {
			case <-done:
				return
			case <-tick.C:
				r.tick()
				also()
			}
		}
	})
	return func() {
		close(done)
		ticking.Wait()
	}
}

func (r *session) tick() {
	if !r.running.Load() {
		return
	}
	if !r.usesGCTrace() { // A process's last line may come after its end.
		r.stopEnded()
	}
	r.board.advance(r.settled())
	if r.Progress != nil {
		r.Progress(r.progress.at(mono.Now().Sub(r.start)))
	}
}
