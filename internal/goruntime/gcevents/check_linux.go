package gcevents

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync/atomic"

	"leadfoot/internal/linux/selfexec"
	"leadfoot/recording"
)

const checkRole = "gc-check"

func init() { selfexec.Handle(checkRole, collectOnRequest) }

// collectOnRequest runs a collection for each byte that it reads, and then
// echoes the byte.
func collectOnRequest([]string) int {
	for b := []byte{0}; ; {
		if _, err := os.Stdin.Read(b); err != nil {
			return 0
		}
		runtime.GC()
		if _, err := os.Stdout.Write(b); err != nil {
			return 1
		}
	}
}

// A Verdict says whether an event source works.
type Verdict struct {
	// Source is a value of [Options.Source].
	Source string
	// Err is nil if it works, and otherwise names the cause and the way out.
	Err error
}

// Check tries ebpf, watch and poll in that order on a child process, and
// believes only a source that reports the child's collection. The child is this
// executable, so the verdicts hold for programs of the same architecture that
// this user starts. gctrace always works.
func Check() []Verdict {
	var verdicts []Verdict
	for _, name := range exact {
		verdicts = append(verdicts, Verdict{Source: name, Err: try(name)})
	}
	return verdicts
}

func try(name string) (err error) {
	child := selfexec.Command(checkRole)
	requests, inErr := child.StdinPipe()
	replies, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		return fmt.Errorf("starting a program to try it on: %w", err)
	}
	defer func() { err = errors.Join(err, requests.Close(), child.Wait()) }()
	collect := func() error {
		b := []byte{0}
		_, writeErr := requests.Write(b)
		_, readErr := io.ReadFull(replies, b)
		return errors.Join(writeErr, readErr)
	}
	if err := collect(); err != nil {
		return err
	}
	var seen atomic.Bool
	sink := recording.SinkFunc(func(e recording.Event) {
		if _, ok := e.(recording.Cycle); ok {
			seen.Store(true)
		}
	})
	source, err := Open(Target{PID: child.Process.Pid}, Options{Source: name}, sink)
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.cause
	} else if err != nil {
		return err
	}
	if err := errors.Join(collect(), source.Stop()); err != nil {
		return err
	}
	if !seen.Load() {
		return errors.New("the kernel accepts it, but it reported nothing of a collection; " +
			"name another source with --events")
	}
	return nil
}
