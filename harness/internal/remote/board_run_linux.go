package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
)

func (b *board) handleRun(q question, w *work) (a answer, err error) {
	o, err := q.Options.decode()
	switch {
	case err != nil:
	case q.Op == opCheck:
		_, err = run.Prepare(o)
	case q.Op == opDryRun:
		err = run.DryRun(streamWriter{b.conn, opStdout}, o)
	default:
		return b.run(w, o, q.Options.SameOutput)
	}
	return a, err
}

func (b *board) run(w *work, o run.Options, sameOutput bool) (a answer, err error) {
	defer w.stdin.Close() //nolint:errcheck // It is only read.
	stdout, err := newOutput(streamWriter{b.conn, opStdout})
	if err != nil {
		return a, err
	}
	defer stdout.finish()
	o.Stdin, o.Stdout, o.Stderr = w.stdin, stdout.program, stdout.program
	if !sameOutput {
		stderr, err := newOutput(streamWriter{b.conn, opStderr})
		if err != nil {
			return a, err
		}
		defer stderr.finish()
		o.Stderr = stderr.program
	}
	var recorded bytes.Buffer
	o.Output, o.Signals, o.Abandoned = &recorded, b.signals, b.wanted.Done()
	o.Progress = func(p run.Progress) { b.progress.Store(&p) }
	defer b.progress.Store(nil)

	running, ended := context.WithCancel(context.Background())
	defer ended()
	if len(o.Command) > 0 { // A process that was running before is never signalled.
		// What the program leaves running then becomes our child, where we can find it.
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // Every kernel since 3.4 has it.
		o.Started = func(pid int) { go b.killIfAbandoned(running, pid) }
	}
	a.Run, err = run.Run(w.ctx, o, nil)
	if ended(); b.wanted.Err() != nil {
		killChildren()
	}
	a.Data = recorded.Bytes()
	return a, err
}

// killIfAbandoned ends a program that goes on after the SIGTERM which the end of the link brings.
func (b *board) killIfAbandoned(running context.Context, pid int) {
	program, _ := os.FindProcess(pid) // It cannot fail on Linux.
	select {
	case <-running.Done():
	case <-b.wanted.Done():
		if mono.Sleep(running, trial.AbandonedGrace) {
			_ = program.Kill() // It may have just exited.
		}
	}
}

// killChildren ends all that a program has left. Our own helpers have exited by then.
func killChildren() {
	for {
		children, _ := proc.Process(os.Getpid()).Children() // Without /proc, nothing could be measured.
		killed := 0
		for _, child := range children {
			if unix.Kill(int(child), unix.SIGKILL) == nil {
				_, _ = unix.Wait4(int(child), nil, 0, nil) // Its own children are ours now.
				killed++
			}
		}
		if killed == 0 {
			return
		}
	}
}

// signal sends the keyboard's signals to our whole group as a terminal does, and others to the command alone.
func (b *board) signal(sig syscall.Signal) error {
	if sig == unix.SIGINT || sig == unix.SIGQUIT {
		return unix.Kill(-os.Getpid(), sig)
	}
	select {
	case b.signals <- sig:
	default: // The kernel also drops a signal when too many wait.
	}
	return nil
}

// takeInput waits until the program has room for the data. No data is the end of its input.
func (w *work) takeInput(data []byte) error {
	if len(data) == 0 {
		return w.feed.Close()
	}
	_, err := w.feed.Write(data)
	return err
}

// An output is a pipe that passes on what the program writes to it.
type output struct {
	program, ours *os.File
	done          chan struct{}
}

func newOutput(to io.Writer) (_ *output, err error) {
	p := &output{done: make(chan struct{})}
	if p.ours, p.program, err = os.Pipe(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		// If the other side cannot write, closing tells the program so.
		defer p.ours.Close() //nolint:errcheck // It is only read.
		if _, err := io.Copy(to, p.ours); errors.Is(err, os.ErrDeadlineExceeded) {
			p.passWaiting(to)
		}
	}()
	return p, nil
}

// passWaiting passes on what is in the pipe now. What the program left running may go on writing for ever.
func (p *output) passWaiting(to io.Writer) {
	if waiting, err := unix.IoctlGetUint32(int(p.ours.Fd()), unix.TIOCINQ); err == nil {
		_ = p.ours.SetReadDeadline(time.Time{})
		_, _ = io.CopyN(to, p.ours, int64(waiting)) // The other side knows of its own errors.
	}
}

// finish returns when all that the program wrote has arrived.
func (p *output) finish() {
	_, _ = p.program.Close(), p.ours.SetReadDeadline(time.Now()) // The pipe may be closed already.
	<-p.done
}
