package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"leadfoot/internal/linux/mono"
)

func printed(text string) *Output {
	var o Output
	fmt.Fprint(&o, text)
	return &o
}

func TestCount(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"", "goos: linux\nBenchmarkA-4 \t 100\t 5 ns/op\nBenchmarkB 20 7 ns/op\nPASS\n", "120"},
		{"", "Benchmarking 12 things\n", "0"},
		{`(\d+) requests in`, "5 requests in 1s\r\n912 requests in 10s\r\n", "912"},
		{`^done: (\S+)$`, "done: 1,234,567\n", "1.234567e+06"},
		{`^done: (\S+)$`, "done: 12,5\n", "not a count"},
		{`(\d+) ok`, "0 ok", "not a count"},
		{`(\d+) ok`, "refused", "nothing that was printed matches"},
		{`\d+`, "", "needs one group"},
	} {
		counter, err := NewCounter(c.pattern)
		count := 0.0
		if err == nil {
			count, _, err = counter.Count(printed(c.text))
		}
		if err == nil && fmt.Sprint(count) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, %v; want %s", c.pattern, c.text, count, err, c.want)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	var o Output
	for i := range 500_000 {
		fmt.Fprintln(&o, "line", i)
	}
	if tail := o.Tail(); len(o.text) > 2*keptBytes || !strings.HasPrefix(tail, "line 499980\n") || !strings.HasSuffix(tail, "line 499999") {
		t.Errorf("%d bytes are kept, and end in %q", len(o.text), tail)
	}
}

func ready(t *testing.T, spec string) Ready {
	t.Helper()
	r, err := ParseReady(spec)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReady(t *testing.T) {
	var asked atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) < 3 || r.URL.RequestURI() != "/health?deep" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	address, output := server.Listener.Addr().String(), printed("starting\nlistening on 80\n")
	for _, spec := range []string{server.URL + "/health?deep", address, "tcp://" + address, "log:^listening", `test "$A" = b`} {
		if err := ready(t, spec).Wait(t.Context(), []string{"A=b"}, output); err != nil {
			t.Errorf("%s: %v", spec, err)
		}
	}
	if asked.Load() != 3 {
		t.Errorf("the page was ready at the third request, and got %d", asked.Load())
	}
	for _, spec := range []string{server.URL + "/other", "log:^never", "false"} {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if ready(t, spec).Wait(ctx, nil, output) == nil {
			t.Errorf("%s is ready", spec)
		}
		cancel()
	}
	if err := ready(t, server.URL).Vacant(t.Context()); err == nil || !strings.Contains(err.Error(), "already listening on "+address) {
		t.Errorf("with the port taken: %v", err)
	}
}

// cancelOnWrite ends a context as soon as a command prints.
type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(p []byte) (int, error) {
	c()
	return len(p), nil
}

func TestShellEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if err := Shell(ctx, "sleep 600 & echo started; wait", nil, cancelOnWrite(cancel)); err == nil {
		t.Error("a command that was killed succeeded")
	}
	if exit, ok := errors.AsType[*exec.ExitError](Shell(t.Context(), "exit 3", nil, io.Discard)); !ok || exit.ExitCode() != 3 {
		t.Errorf("got %v", exit)
	}
}

func TestTether(t *testing.T) {
	for _, released := range []bool{true, false} {
		program := exec.Command("cat")
		input, pipeErr := program.StdinPipe()
		tether, err := NewTether()
		if err := errors.Join(pipeErr, err, program.Start()); err != nil {
			t.Fatal(err)
		}
		tether.Hold(program.Process.Pid)
		if released {
			tether.Release()
		} else if err := errors.Join(tether.pipe.Close(), tether.shell.Wait()); err != nil { // As our death would.
			t.Fatal(err)
		}
		if err := errors.Join(input.Close(), program.Wait()); (err == nil) != released {
			t.Errorf("released %v: the program ended with %v", released, err)
		}
	}
}

func TestCountKeepsBenchmarksApart(t *testing.T) {
	const same = "BenchmarkA-4 100 5 ns/op\nBenchmarkA-4 50 5 ns/op\n"
	for text, want := range map[string]string{same: "[]", same + "BenchmarkB-4 20 7 ns/op\n": "[150 20]"} {
		if _, parts, err := (Counter{}).Count(printed(text)); err != nil || fmt.Sprint(parts) != want {
			t.Errorf("%q: got %v, %v", text, parts, err)
		}
	}
}

func TestLoadEndsWithItsShell(t *testing.T) {
	var out Output
	began := mono.Now()
	ended, err := Load(t.Context(), "sleep 600 & echo $!", nil, &out)
	if err != nil || ended < began || ended > mono.Now() || out.Tail() == "" {
		t.Fatalf("from %v to %v, printing %q: %v", began, ended, out.Tail(), err)
	}
	for deadline := time.Now().Add(time.Minute); err == nil; time.Sleep(time.Millisecond) {
		if _, err = os.Readlink("/proc/" + out.Tail() + "/exe"); time.Now().After(deadline) {
			t.Fatal("the load's child is still running")
		}
	}
}
