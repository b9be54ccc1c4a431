package wakeup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/test/testenv"
)

func parseSlack(t *testing.T, text string, err error) time.Duration {
	t.Helper()
	slack, parseErr := time.ParseDuration(strings.TrimSpace(text) + "ns")
	if err != nil || parseErr != nil {
		t.Fatal(err, parseErr)
	}
	return slack
}

func TestAChildGetsTheSlackThatWeWereGiven(t *testing.T) {
	SlowMonitor(1)
	defer lockWithSlack(sharedSlack)()
	var out strings.Builder
	cmd := exec.Command("cat", "/proc/self/timerslack_ns")
	cmd.Stdout = &out
	err := WithOriginalSlack(cmd.Run)
	if got := parseSlack(t, out.String(), err); got != time.Duration(original.Load()) || got == sharedSlack ||
		current() != sharedSlack {
		t.Errorf("the child has %v, and our thread is left with %v", got, current())
	}
}

func TestRootSlowsTheMonitorAlone(t *testing.T) {
	testenv.NeedRoot(t, "changing another thread's slack")
	SlowMonitor(1)
	text, err := os.ReadFile("/proc/" + monitor() + "/timerslack_ns")
	if errors.Is(err, os.ErrPermission) {
		testenv.Unavailable(t, err.Error())
	}
	first, firstErr := os.ReadFile("/proc/self/timerslack_ns")
	if parseSlack(t, string(text), err) != monitorSlack ||
		parseSlack(t, string(first), firstErr) != time.Duration(original.Load()) {
		t.Errorf("the monitor has %s, and the first thread %s", text, first)
	}
}

func TestNoGoroutineRunsOnWhatWeTakeForTheMonitor(t *testing.T) {
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		t.Fatal(err)
	}
	// Goroutines that all hold a thread at once use up every one that there is.
	hosts := make([]string, len(threads)+4)
	var locked, done sync.WaitGroup
	locked.Add(len(hosts))
	for i := range hosts {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			hosts[i] = fmt.Sprint(unix.Gettid())
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()
	if m := monitor(); m == "" || slices.Contains(hosts, m) {
		t.Errorf("the monitor is %q, and goroutines ran on %v", m, hosts)
	}
}

func TestPromptlyIsUndone(t *testing.T) {
	defer lockWithSlack(sharedSlack)()
	before, err := unix.SchedGetAttr(0, 0)
	if err != nil {
		t.Fatal(err)
	}
	undo := Promptly()
	during := current()
	undo()
	if after, err := unix.SchedGetAttr(0, 0); err != nil || *after != *before || during > time.Nanosecond ||
		current() != sharedSlack {
		t.Errorf("from %+v to %+v, %v; slack %v and then %v", before, after, err, during, current())
	}
}
