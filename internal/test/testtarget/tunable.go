package testtarget

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
)

// Tunable builds a target that reports its own GC settings; see testdata/tunable/main.go.
func Tunable(tb testing.TB, o Options) string {
	tb.Helper()
	return Build(tb, sourceOf("tunable"), o)
}

// A RunningTunable is a process of [Tunable].
type RunningTunable struct {
	*exec.Cmd
	tb      testing.TB
	input   io.Writer
	answers *bufio.Reader
}

// An Answer is what a [RunningTunable] reads from its own runtime.
type Answer struct{ Percent, LimitBytes, GoalBytes, Cycles, AllocatedBytes int64 }

// StartTunable starts the program with env added, and ends it with the test.
func StartTunable(tb testing.TB, program string, env ...string) *RunningTunable {
	tb.Helper()
	p := &RunningTunable{Cmd: exec.Command(program), tb: tb}
	p.Env, p.Stderr = append(append(os.Environ(), "GOGC=", "GOMEMLIMIT="), env...), os.Stderr
	input, err := p.StdinPipe()
	if err != nil {
		tb.Fatal(err)
	}
	output, err := p.StdoutPipe()
	if err != nil {
		tb.Fatal(err)
	}
	if err := p.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _, _ = p.Process.Kill(), p.Wait() })
	p.input, p.answers = input, bufio.NewReader(output)
	p.read()
	return p
}

// Ask gives the program a line, which may be empty, and returns its answer.
func (p *RunningTunable) Ask(line string) Answer {
	p.tb.Helper()
	fmt.Fprintln(p.input, line)
	return p.read()
}

func (p *RunningTunable) read() (a Answer) {
	p.tb.Helper()
	_, err := fmt.Fscanln(p.answers, &a.Percent, &a.LimitBytes, &a.GoalBytes, &a.Cycles, &a.AllocatedBytes)
	if err != nil {
		p.tb.Fatalf("the target did not answer: %v", err)
	}
	return a
}
