package governor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/undo"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/internal/linux/steering"
	"leadfoot/internal/runtimes/edges"
	"leadfoot/recording"
)

const role = "governor"

func init() { selfexec.Handle(role, governorMain) }

// The governor's process reads its job from standard input, and governs until
// that is closed, on purpose or by the harness's death. On standard output it
// gives one reply when it is ready and one when it has put the board back.
// These descriptors follow.
const (
	logFD = 3 + iota
	lockFD
	firstSourceFD
)

type job struct {
	Tree    cpufreq.Tree
	Spec    string
	Seed    uint64
	Program int
	Domains []recording.Domain
	Found   []foundDomain
	Threads *steering.Affinities
	// Source is the plan of the feed of edges, or nil.
	Source []byte
	// Prepared is when the run began to load the board.
	Prepared recording.Time
	// Files counts the source's descriptors.
	Files int
}

type reply struct {
	Error string
	// NoRealTime says why the process could not raise its priority.
	NoRealTime string
	// CPU is what it took to get ready.
	CPU      time.Duration
	Warnings []recording.Warning
}

func governorMain(args []string) int {
	var ready reply
	if err := takePriority(args); err != nil {
		ready.NoRealTime = err.Error()
	}
	signal.Ignore(unix.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP, unix.SIGABRT,
		unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGTERM, unix.SIGSTKFLT, unix.SIGSYS)

	var o job
	if json.NewDecoder(os.Stdin).Decode(&o) != nil {
		return 1 // The harness died first, and nothing has been changed.
	}
	replies := json.NewEncoder(os.Stdout)
	var last reply
	served := make(chan error)
	// This goroutine is locked to its thread, and the reader of edges should not be.
	go func() {
		var err error
		last.Warnings, err = serve(o, ready, signals, replies)
		served <- err
	}()
	if err := <-served; err != nil {
		last.Error = err.Error()
	}
	_ = replies.Encode(last) // The harness may be dead.
	return 0
}

func serve(o job, ready reply, signals <-chan os.Signal, replies *json.Encoder) ([]recording.Warning, error) {
	if len(o.Found) > 0 {
		defer func() {
			// If this fails the journal stays, and the harness tries again and reports.
			_, _ = undo.Restore(o.Tree)
		}()
	}
	signalled, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	caught := make(chan error, 1)
	go func() {
		caught <- fmt.Errorf("signal: %v", <-signals)
		_, _ = unix.Write(signalled, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // It cannot be full.
	}()
	next, err := openEdges(o, unix.Stdin, signalled)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(logFD, true); err != nil {
		return nil, err
	}
	l, err := newLoop(o, logFD)
	if err != nil {
		return nil, err
	}
	tick, err := l.act(recording.Edge{Kind: recording.Tick, At: mono.Now()})
	if err != nil {
		return nil, err
	}
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // This clock always exists.
	ready.CPU = time.Duration(used.Nano())
	_ = replies.Encode(ready) // A dead harness is noticed below.

	for err == nil {
		var e recording.Edge
		if e, err = next(tick); err == nil {
			tick, err = l.act(e)
		}
	}
	l.lift()
	if !errors.Is(err, edges.ErrWoken) {
		return nil, err
	}
	select {
	case err = <-caught:
		return nil, err
	default:
		return l.warnings(), nil
	}
}

// openEdges returns a function that waits for an edge, or gives
// [edges.ErrWoken] when one of the descriptors in stops is ready.
func openEdges(o job, stops ...int) (edges.Next, error) {
	if o.Source == nil {
		return ticksUntil(stops), nil
	}
	var files []*os.File
	for i := range o.Files {
		files = append(files, os.NewFile(uintptr(firstSourceFD+i), "event source"))
	}
	defer closeAll(files)
	return edges.Open(&recording.EdgeFeed{Plan: o.Source, Files: files}, stops)
}

// ticksUntil returns the wait of a policy that needs no edges. Ticks come from the
// runtime's timers, since each new wait in a system call would set its monitor polling.
func ticksUntil(stops []int) edges.Next {
	woken, timer := make(chan error), time.NewTimer(0)
	go func() { woken <- edges.AwaitAny(stops) }()
	return func(deadline recording.Time) (recording.Edge, error) {
		if timer.Stop(); deadline != 0 {
			timer.Reset(deadline.Sub(mono.Now()))
		}
		select {
		case err := <-woken:
			return recording.Edge{}, err
		case <-timer.C:
			return recording.Edge{Kind: recording.Tick, At: mono.Now()}, nil
		}
	}
}

// closeAll closes files that nothing was written to.
func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
