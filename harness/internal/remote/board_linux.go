package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/harness/internal/run/syncpattern"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/version"
	"leadfoot/recording"
)

const boardRole = "board"

func init() {
	// Neither sh nor sudo can choose argument 0, so the role's name comes after it.
	if len(os.Args) > 1 && os.Args[1] == "lf-"+boardRole {
		os.Args = os.Args[1:]
	}
	selfexec.Handle(boardRole, serve)
}

// A board is the far end of a [Link].
type board struct {
	conn   *conn
	copies *copies
	// wanted ends with [trial.ErrAbandoned] when the link does.
	wanted context.Context
	// signals are for the program of a run.
	signals  chan os.Signal
	progress atomic.Pointer[run.Progress]
	// work is that of the latest opBegin.
	work atomic.Pointer[work]

	// busy is held by each operation that takes a turn, and guards what follows.
	busy    sync.Mutex
	inputs  trial.Inputs
	runners []trial.Runner
}

// A work is a trial, a run or a visit of the doctor.
type work struct {
	ctx    context.Context
	cancel context.CancelFunc
	// trial is set from opPrepare until opFinish.
	trial atomic.Pointer[trial.Trial]
	// stdin is the program's end of its input, and feed is ours.
	stdin, feed *os.File
}

// serve takes the folder of the copies and the user's PATH, and answers questions until the link ends.
func serve(args []string) int {
	if len(args) != 2 {
		return 2
	}
	in, inErr := takeStream(unix.Stdin)
	out, outErr := takeStream(unix.Stdout)
	if err := errors.Join(inErr, outErr, os.Setenv("PATH", args[1])); err != nil {
		fmt.Fprintln(os.Stderr, "leadfoot:", err)
		return 1
	}
	_ = unix.Setpgid(0, 0) // It fails if we lead a group already.
	// The link's reader and the program's three streams wait in system calls too.
	const waiters = 11
	wakeup.SlowMonitor(waiters)

	b := &board{conn: newConn(out), copies: newCopies(args[0]), signals: make(chan os.Signal, 8)}
	wanted, abandon := context.WithCancelCause(context.Background())
	b.wanted = wanted
	signal.Notify(b.signals, unix.SIGINT, unix.SIGQUIT)
	shutDown := make(chan os.Signal, 1)
	signal.Notify(shutDown, unix.SIGHUP, unix.SIGTERM)

	fmt.Fprintln(out, "\n"+marker, "ready", version.String())
	go b.conn.receive(in, boardSilence, b.handle)
	select {
	case <-b.conn.open.Done():
	case <-shutDown:
		b.conn.end(trial.ErrAbandoned)
	}
	abandon(trial.ErrAbandoned)
	b.finishAbandoned()
	return 0
}

// takeStream moves the link away from a standard descriptor. No child then inherits it, and a write to a link that
// is gone gives an error and not SIGPIPE.
func takeStream(fd int) (*os.File, error) {
	moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// Without blocking, a read waits in Go's poller and not on a thread, which the runtime would watch.
	err = errors.Join(unix.Dup3(null, fd, 0), unix.Close(null), unix.SetNonblock(moved, true))
	return os.NewFile(uintptr(moved), "link"), err
}

// finishAbandoned waits for the work under way, and runs the cleanup command of a trial that was prepared.
func (b *board) finishAbandoned() {
	// If that hangs, the governor's own process puts the board back when we exit.
	time.AfterFunc(20*time.Second, func() { os.Exit(1) })
	b.busy.Lock()
	if w := b.work.Load(); w != nil {
		_, _ = w.finishTrial() // Nobody is left to tell.
	}
	b.copies.discard()
}

// handle answers at once what must not wait for the work under way.
func (b *board) handle(q question) (a answer, err error) {
	w := b.work.Load()
	switch q.Op {
	case opClock:
		a.Progress = b.progress.Load()
	case opClaim: // Waiting for another link must not keep us from exiting.
		if a.Yes, err = b.copies.claim(q.Wait); q.AsRoot {
			err = errors.Join(err, caller.KeepRoot())
		}
	case opCancel:
		w.cancel()
	case opPrinted, opMark, opEnding, opStop:
		return w.duringTrial(q), nil
	case opStdin:
		err = w.takeInput(q.Data)
	case opSignal:
		err = b.signal(q.Signal)
	default:
		b.busy.Lock()
		defer b.busy.Unlock()
		if b.wanted.Err() != nil {
			return a, context.Cause(b.wanted)
		}
		return b.takeTurn(q, w)
	}
	return a, err
}

func (b *board) takeTurn(q question, w *work) (a answer, err error) {
	switch q.Op {
	case opBegin:
		err = b.begin()
	case opSync:
		unix.Sync()
	case opExists:
		_, statErr := caller.Stat(q.Name)
		a.Yes = statErr == nil
	case opInputDigest:
		a.Text, err = b.inputs.InputDigest(q.Name)
	case opStore:
		a.Text, a.Yes, err = b.copies.find(q.Name, q.Digest, q.Size)
	case opPiece:
		err = b.copies.add(q.Data)
	case opRunner:
		return b.newRunner(q.Options)
	case opCheckArms:
		a.Setup, err = b.runners[q.Runner].Check(q.Requests)
	case opPrepare:
		if err = b.copies.unpack(q.Name, q.Requests[0].GoTest); err == nil {
			err = w.prepareTrial(b.runners[q.Runner], q.Requests[0])
		}
	case opStart:
		err = (*w.trial.Load()).Start()
	case opFinish:
		a.Trial, err = w.finishTrial()
	case opCheck, opDryRun, opRun:
		return b.handleRun(q, w)
	case opDoctor:
		err = doctor.Run(w.ctx, streamWriter{b.conn, opStdout}, q.Doctor)
	case opPulses:
		syncpattern.Play(recording.SinkFunc(func(e recording.Event) {
			if p, ok := e.(recording.Pulse); ok {
				a.Pulses = append(a.Pulses, p)
			}
		}))
	default:
		err = fmt.Errorf("there is no operation %d, so the two sides are not the same build of Leadfoot", q.Op)
	}
	return a, err
}

func (b *board) begin() (err error) {
	w := &work{}
	if w.stdin, w.feed, err = os.Pipe(); err != nil {
		return err
	}
	w.ctx, w.cancel = context.WithCancel(b.wanted)
	if old := b.work.Swap(w); old != nil {
		old.cancel()
		_, _ = old.stdin.Close(), old.feed.Close() // A run has closed them already.
	}
	return nil
}
