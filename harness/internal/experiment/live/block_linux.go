package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	"leadfoot/harness/internal/experiment/shell"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// A block is one trial. It never signals the process.
type block struct {
	*runner
	request trial.Request
	ctx     context.Context

	lock *os.File
	// switcher is nil if nothing is changed in the process.
	switcher *switcher
	// controller is nil unless the bytes that the process allocates count as its work.
	controller *gccontrol.Controller

	// running ends when the block is over.
	running context.Context
	cancel  context.CancelFunc
	marks   recording.Sink

	// result and err may be read once measuring is done.
	measuring sync.WaitGroup
	result    trial.Result
	err       error
}

func (b *block) Start() error {
	err := b.start()
	if err != nil {
		return cmp.Or(b.program.checkSame(), err) // The end of the program makes many other things fail.
	}
	return nil
}

func (b *block) start() (err error) {
	if b.lock, err = b.program.process().Lock(); err != nil {
		return err
	}
	if refusal := b.checkArm(b.request); refusal != nil {
		// The advice that follows the cause is for an arm of the user's, and this may be one of a search.
		cause, _, _ := strings.Cut(refusal.Error(), ". ")
		b.result.Failure = "the arm was not tried: " + cause
	} else if b.WriteRuntime || b.Switch != "" {
		if b.switcher, err = startSwitcher(b.ctx, b.change(b.request), b.lock); err != nil {
			return err
		}
		failure, err := b.awaitLanding()
		if err != nil {
			return err
		} else if failure != nil {
			b.result.Failure = failure.Error()
		}
	}
	if b.Load == "" && b.sameAllocation() {
		if b.controller, err = b.program.open(os.O_RDONLY); err != nil {
			return err
		}
	}
	b.running, b.cancel = context.WithCancel(b.ctx)
	b.result.End = trial.Stopped
	started := make(chan error, 1)
	b.measuring.Go(func() { b.measure(started) })
	return <-started
}

func (*block) Printed() []byte             { return nil }
func (b *block) Mark(m recording.LoadMark) { b.marks.Write(m) }
func (b *block) Ending() <-chan struct{}   { return b.running.Done() }
func (b *block) Stop()                     { b.cancel() }

// measure makes the recording. It sends nil on started when that begins, or else why it did not.
func (b *block) measure(started chan<- error) {
	defer b.cancel()
	o, q := b.options(b.request), b.request
	recorded := make([]bytes.Buffer, 1+len(q.CollectorWaits))
	extras := &run.Trial{Marks: func(sink recording.Sink) { b.marks = sink }}
	for i, wait := range q.CollectorWaits {
		extras.Replays = append(extras.Replays, run.Replay{CollectorWait: wait, Output: &recorded[1+i]})
	}
	o.Output, o.Started = &recorded[0], func(int) {
		b.measuring.Go(b.endInTime)
		started <- nil
	}
	result, err := run.Run(b.running, o, extras)
	if !result.Started {
		started <- cmp.Or(err, errors.New("the block did not start"))
		return
	}
	b.err, b.result.Recording = err, recorded[0].Bytes()
	for i := range q.CollectorWaits {
		b.result.Replays = append(b.result.Replays, recorded[1+i].Bytes())
	}
}

// endInTime ends a block without a load when its time is up, and one with a load at its timeout.
func (b *block) endInTime() {
	if b.Load == "" {
		before := b.allocatedBytes()
		mono.Sleep(b.running, b.Block)
		if after := b.allocatedBytes(); before > 0 && after > before {
			b.result.Operations = float64(after-before) / mib
		}
		b.cancel()
	} else if b.request.Timeout > 0 && mono.Sleep(b.running, b.request.Timeout) {
		b.result.End = trial.TimedOut
		b.cancel()
	}
}

// allocatedBytes is zero if it is not known.
func (b *block) allocatedBytes() int64 {
	if b.controller == nil {
		return 0
	}
	state, err := b.controller.Read()
	if err != nil {
		return 0
	}
	return state.AllocatedBytes
}

func (b *block) Finish() (trial.Result, error) {
	b.measuring.Wait()
	err := b.err
	if b.result.Recording != nil {
		err = cmp.Or(b.program.checkSame(), err)
	}
	if b.switcher != nil {
		err = errors.Join(err, b.switcher.stop())
	}
	if b.controller != nil {
		err = errors.Join(err, b.controller.Close())
	}
	if b.lock != nil {
		err = errors.Join(err, b.lock.Close())
	}
	return b.result, errors.Join(err, shell.Cleanup(b.ctx, b.request))
}
