package metrics

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler"
)

func subject(tb testing.TB, o testtarget.Options) string {
	tb.Helper()
	return testtarget.Build(tb, "testdata/subject", o)
}

func needProbes(tb testing.TB) {
	tb.Helper()
	if err := Usable(); err != nil {
		testenv.Unavailable(tb, err.Error())
	}
}

// file returns the path of a file with the given MDL.
func file(tb testing.TB, text string) []string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "m.mdl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return []string{path}
}

func load(tb testing.TB, r Request) *Set {
	tb.Helper()
	s, err := Load(r)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// results sums each metric's values under "NAME" and under "NAME FOCUS".
type results struct {
	mu       sync.Mutex
	metrics  []recording.Metric
	values   map[string]int64
	warnings []string
	removed  int
}

func (r *results) Write(e recording.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e := e.(type) {
	case recording.Metric:
		r.metrics = append(r.metrics, e)
	case recording.MetricValue:
		m := r.metrics[e.ID]
		r.values[m.Name] += e.Value
		r.values[m.Name+" "+m.Focus] += e.Value
		if e.Removed {
			r.removed++
		}
	case recording.Warning:
		r.warnings = append(r.warnings, e.Code)
	}
}

func start(tb testing.TB, s *Set, t sampler.Target) (*Observer, *results) {
	tb.Helper()
	r := &results{values: map[string]int64{}}
	o, err := s.Start(t, r)
	if err != nil {
		tb.Fatal(err)
	}
	return o, r
}

func stop(tb testing.TB, o *Observer) {
	tb.Helper()
	if err := o.Stop(); err != nil {
		tb.Fatal(err)
	}
}

// play runs a scene from its first instruction, and returns the metrics' values
// and the program's own.
func play(t *testing.T, program, scene, input string, request Request) (measured, own map[string]int64) {
	t.Helper()
	needProbes(t)
	set, cmd := load(t, request), exec.Command(program, scene)
	var out bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &out
	var o *Observer
	var r *results
	testtarget.RunHeld(t, cmd, func(pid int) { o, r = start(t, set, sampler.Target{PID: pid, Held: true}) })
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	stop(t, o)
	own = map[string]int64{}
	for line := range strings.Lines(out.String()) {
		var name string
		var n int64
		if _, err := fmt.Sscan(line, &name, &n); err == nil {
			own[name] = n
		}
	}
	return r.values, own
}

// A service is a scene that runs until its input is closed.
type service struct {
	*exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func serve(tb testing.TB, program, scene string) service {
	tb.Helper()
	s := service{Cmd: exec.CommandContext(tb.Context(), program, scene)}
	input, err := s.StdinPipe()
	if err != nil {
		tb.Fatal(err)
	}
	output, err := s.StdoutPipe()
	if err != nil {
		tb.Fatal(err)
	}
	if s.Stderr = s.Stdout; s.Start() != nil {
		tb.Fatal("the subject did not start")
	}
	s.input, s.output = input, bufio.NewReader(output)
	if line, err := s.output.ReadString('\n'); line != "ready\n" {
		tb.Fatalf("the subject printed %q, %v", line, err)
	}
	return s
}

// finish returns the rest of the output.
func (s service) finish(tb testing.TB) string {
	tb.Helper()
	err := s.input.Close()
	rest, readErr := io.ReadAll(s.output)
	if err := errors.Join(err, readErr, s.Wait()); err != nil {
		tb.Fatalf("%v\n%s", err, rest)
	}
	return string(rest)
}
