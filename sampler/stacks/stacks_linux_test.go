package stacks

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// sampled is a sink that spells each stack out, from the root.
type sampled struct {
	t         *testing.T
	profiling recording.Profiling
	locations map[uint32][]recording.Frame
	stacks    []string
	last      recording.Time
	used      time.Duration
}

func (s *sampled) Write(e recording.Event) {
	switch e := e.(type) {
	case recording.Profiling:
		s.profiling = e
	case recording.Location:
		s.locations[e.ID] = e.Frames
	case recording.StackSamples:
		for _, sample := range e {
			if sample.At < s.last {
				s.t.Errorf("a sample at %d follows one at %d", sample.At, s.last)
			}
			s.last, s.used = sample.At, s.used+sample.Used
			var names []string
			for _, id := range sample.Stack {
				for _, f := range s.locations[id] {
					names = append(names, f.Function)
				}
			}
			slices.Reverse(names)
			s.stacks = append(s.stacks, strings.TrimSuffix(strings.Join(names, " "), " "+inKernel))
		}
	}
}

// with returns the stacks that hold a text.
func (s *sampled) with(text string) []string {
	return slices.DeleteFunc(slices.Clone(s.stacks), func(stack string) bool { return !strings.Contains(stack, text) })
}

func profile(t *testing.T, path, mode string) (*sampled, time.Duration) {
	t.Helper()
	got := &sampled{t: t, locations: map[uint32][]recording.Frame{}}
	cmd := exec.CommandContext(t.Context(), path, mode)
	var o *Observer
	testtarget.RunHeld(t, cmd, func(pid int) {
		var err error
		if o, err = Start(sampler.Target{PID: pid, Held: true}, got); errors.Is(err, os.ErrPermission) {
			testenv.Unavailable(t, err.Error())
		} else if err != nil {
			t.Fatal(err)
		}
	})
	if err := errors.Join(o.Stop(), cmd.Wait()); err != nil {
		t.Fatal(err)
	}
	if got.profiling.Kernel {
		return got, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	return got, cmd.ProcessState.UserTime()
}

func TestStrippedPIE(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds and profiles a real program")
	}
	checkProfiles(t, testtarget.Build(t, "testdata/leaf", testtarget.Options{Stripped: true, PIE: true}))
}

func checkProfiles(t *testing.T, path string) {
	t.Helper()
	t.Run("no frame is missing", func(t *testing.T) {
		before := testenv.Stolen()
		got, used := profile(t, path, "leaf")
		if stolen := testenv.Stolen() - before; got.used < used*8/10 || got.used > used*3/2+stolen {
			t.Errorf("samples stand for %v of %v, with %v stolen", got.used, used, stolen)
		}
		const want = "runtime.goexit runtime.main main.main main.caller main.inlined main.framed main.frameless"
		if n := len(got.with(want)); n < len(got.stacks)/2 {
			t.Errorf("%d of %d samples have the hot stack", n, len(got.stacks))
		}
		for _, stack := range got.with("main.frame") {
			// A signal handler's frames follow those of whatever it interrupted.
			if !strings.HasPrefix(want, stack) && strings.Count(stack, "runtime.") == 2 &&
				!strings.Contains(stack, notGo) {
				t.Errorf("impossible stack: %s", stack)
			}
		}
	})
	t.Run("assists are seen", func(t *testing.T) {
		t.Setenv("GOMAXPROCS", "1")
		t.Setenv("GOGC", "10")
		got, _ := profile(t, path, "allocate")
		assists := got.with("runtime.gcAssistAlloc1")
		if len(assists) == 0 {
			t.Error("no sample is of an assist")
		}
		for _, stack := range assists {
			// An arm64 kernel stops at a step down to a stack at a lower address.
			if !strings.Contains(stack, "main.allocate") && !strings.HasPrefix(stack, "runtime.systemstack") {
				t.Errorf("an assist without its cause: %s", stack)
			}
		}
	})
	t.Run("a cut stack says so", func(t *testing.T) {
		got, _ := profile(t, path, "deep")
		if hot, cut := len(got.with("main.frameless")), len(got.with(tooDeep+" main.recurse")); hot == 0 || cut < hot {
			t.Errorf("%d samples at the bottom, %d marked", hot, cut)
		}
	})
	t.Run("sampling ends at exec", func(t *testing.T) {
		if got, used := profile(t, path, "exec"); got.used > used/3 {
			t.Errorf("samples stand for %v of %v", got.used, used)
		}
	})
}

func TestProgramThatIsNotGo(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", "true")
	testtarget.RunHeld(t, cmd, func(pid int) {
		if _, err := Start(sampler.Target{PID: pid, Held: true}, &sampled{}); !errors.Is(err, gobin.ErrNotGo) {
			t.Errorf("got %v", err)
		}
	})
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
