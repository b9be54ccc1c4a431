package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"leadfoot/harness/internal/run"
	"leadfoot/recording"
)

// A listener takes what the board sends while it works. Any field may be nil.
type listener struct {
	stdout, stderr io.Writer

	mu       sync.Mutex
	progress func(run.Progress)
}

// listen uses to until stop is called.
func (l *Link) listen(to *listener) (stop func()) {
	l.listener.Store(to)
	return func() {
		l.listener.Store(nil)
		to.mu.Lock()
		defer to.mu.Unlock()
		to.progress = nil
	}
}

func (to *listener) showProgress(p run.Progress, m *localMeter) {
	if m != nil {
		p.Source, p.Watts = recording.Measured, m.latestWatts()
	}
	to.mu.Lock()
	defer to.mu.Unlock()
	if to.progress != nil {
		to.progress(p)
	}
}

// takeOutput answers the board's questions.
func (l *Link) takeOutput(q question) (_ answer, err error) {
	switch to := l.listener.Load(); {
	case to == nil:
	case q.Op == opStdout && to.stdout != nil:
		_, err = to.stdout.Write(q.Data)
	case q.Op == opStderr && to.stderr != nil:
		_, err = to.stderr.Write(q.Data)
	}
	return answer{}, err
}

// Check is [run.Prepare] on the board. It copies the program there.
func (l *Link) Check(o run.Options) error {
	sent, err := l.place(o)
	if err == nil {
		_, err = l.ask(question{Op: opCheck, Options: sent})
	}
	return err
}

// DryRun is [run.DryRun] on the board.
func (l *Link) DryRun(w io.Writer, o run.Options) error {
	defer l.listen(&listener{stdout: w})()
	sent, err := l.place(o)
	if err == nil {
		_, err = l.ask(question{Op: opDryRun, Options: sent})
	}
	return err
}

// Run is [run.Run] on the board. The program's streams and signals are passed on while it runs. The recording
// arrives when it has ended, and o.Started is called only then, with no process ID. A read of o.Stdin may be left
// waiting.
func (l *Link) Run(ctx context.Context, o run.Options) (run.Result, error) {
	if o.Output == nil {
		return run.Result{}, errors.New("the recording has nowhere to go: set Options.Output")
	}
	sent, err := l.place(o)
	if err != nil {
		return run.Result{}, err
	}
	to := &listener{progress: o.Progress}
	if o.Stdout != nil {
		to.stdout = o.Stdout
	}
	if o.Stderr != nil {
		to.stderr, sent.SameOutput = o.Stderr, isSameFile(o.Stdout, o.Stderr)
	}
	defer l.listen(to)()
	end, err := l.begin(ctx)
	if err != nil {
		return run.Result{}, err
	}
	defer end()
	if err := l.beforeRun(); err != nil {
		return run.Result{}, err
	}
	if len(o.Command) > 0 {
		go l.sendInput(o.Stdin)
	}
	stopSignals := l.sendSignals(o.Signals)
	a, err := l.ask(question{Op: opRun, Options: sent})
	if stopSignals(); !a.Run.Started {
		return a.Run, err
	}
	recorded, mergeErr := l.afterRun(a.Data, o.Command)
	if mergeErr != nil {
		return a.Run, errors.Join(err, mergeErr)
	}
	if o.Started != nil {
		o.Started(0)
	}
	_, writeErr := o.Output.Write(recorded)
	return a.Run, errors.Join(err, run.StorageError(writeErr))
}

func isSameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// sendInput ends when the input does, or when the program takes no more.
func (l *Link) sendInput(stdin *os.File) {
	if stdin != nil {
		if _, err := io.Copy(streamWriter{l.conn, opStdin}, stdin); errors.As(err, new(*failure)) {
			return
		}
	}
	_, _ = l.ask(question{Op: opStdin}) // No data is the end. The run meets any error too.
}

func (l *Link) sendSignals(caught <-chan os.Signal) (stop func()) {
	done := make(chan struct{})
	var sending sync.WaitGroup
	sending.Go(func() {
		for {
			select {
			case <-done:
				return
			case sig := <-caught:
				if number, ok := sig.(syscall.Signal); ok {
					_, _ = l.ask(question{Op: opSignal, Signal: linuxSignal(number)}) // The run meets any error too.
				}
			}
		}
	})
	return func() {
		close(done)
		sending.Wait()
	}
}
