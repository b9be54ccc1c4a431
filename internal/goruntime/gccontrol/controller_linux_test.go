package gccontrol

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testtarget"
)

var (
	stock  = goruntime.Defaults
	larger = goruntime.Values{Percent: 400, LimitBytes: 256 << 20}
)

type subject struct {
	*testtarget.RunningTunable
	t          *testing.T
	controller *Controller
	root       string
}

func start(t *testing.T, o testtarget.Options, env ...string) *subject {
	t.Helper()
	s := &subject{t: t, root: t.TempDir()}
	s.RunningTunable = testtarget.StartTunable(t, testtarget.Tunable(t, o), env...)
	var err error
	s.controller, err = Open(s.Process.Pid, os.O_RDWR)
	s.must(err)
	t.Cleanup(func() { s.must(s.controller.Close()) })
	return s
}

func (s *subject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// has asks the program itself.
func (s *subject) has(want goruntime.Values) {
	s.t.Helper()
	if a := s.Ask(""); a.Percent != int64(want.Percent) || a.LimitBytes != want.LimitBytes {
		s.t.Fatalf("the program says %+v, want %v", a, want)
	}
}

// restore wants so many settings to be written, and no journal to be left.
func (s *subject) restore(want int) {
	s.t.Helper()
	written, err := Restore(s.root)
	if left := Journalled(s.root); err != nil || len(written) != want || len(left) > 0 {
		s.t.Fatalf("restored %v, want %d settings; journals left: %v; error: %v", written, want, left, err)
	}
}

func (s *subject) afterCycles(n int64) (a testtarget.Answer) {
	for until := s.Ask("").Cycles + n; a.Cycles < until; a = s.Ask("") {
		time.Sleep(10 * time.Millisecond)
	}
	return a
}

func testSetAndPutBack(t *testing.T, o testtarget.Options) {
	t.Helper()
	s := start(t, o)
	before := s.afterCycles(2)
	state, err := s.controller.Read()
	s.must(err)
	const cachedBytes = 1 << 20 // What the runtime has handed out but not yet counted.
	if got := state.AllocatedBytes; got < before.AllocatedBytes-cachedBytes || got > s.Ask("").AllocatedBytes {
		t.Errorf("%d bytes were allocated, but the program said %d just before", got, before.AllocatedBytes)
	}
	if state.LiveBytes < 2<<20 || state.OverheadBytes < 1<<20 || state.OverheadBytes > 32<<20 {
		t.Errorf("the state is %+v, want 3 MiB or more live and a few of overhead", state)
	}

	s.must(s.controller.Set(s.root, stock, larger))
	if a := s.afterCycles(2); a.GoalBytes < 16<<20 {
		t.Errorf("the heap goal is %d under GOGC=400, want at least 16 MiB", a.GoalBytes)
	}
	s.has(larger)
	s.restore(2)
	s.has(stock)

	// Without a new goal, the program would not collect again after GOGC=off.
	s.must(s.controller.Set(s.root, stock, goruntime.Values{Percent: goruntime.PercentOff, LimitBytes: 24 << 20}))
	s.afterCycles(1)
	s.restore(2)
	state, err = s.controller.Read()
	if err != nil || state.Values != stock || state.goal > 1<<30 {
		t.Errorf("after GOGC=off the state is %+v: %v", state, err)
	}
	s.afterCycles(2)
}

func TestSetAndPutBack(t *testing.T) {
	testSetAndPutBack(t, testtarget.Options{Stripped: true, PIE: true})
}

func TestValueThatTheProgramSetIsLeftAlone(t *testing.T) {
	s := start(t, testtarget.Options{})
	s.must(s.controller.Set(s.root, stock, larger))
	s.Ask("gogc 150")
	s.restore(1)
	own := goruntime.Values{Percent: 150, LimitBytes: goruntime.NoLimit}
	s.has(own)
	if err := s.controller.Set(s.root, stock, larger); err == nil || !strings.Contains(err.Error(), "GOGC=150") {
		t.Errorf("writing over the program's value gave %v", err)
	}
	s.has(own)
}

func TestValueThatTheProgramBringsBackIsUndone(t *testing.T) {
	s := start(t, testtarget.Options{})
	s.must(s.controller.Set(s.root, stock, larger))
	s.Ask("pause 200")
	s.restore(2)
	s.has(stock)
}

func TestLaterProgramOfTheProcessIsLeftAlone(t *testing.T) {
	// The new program has just the values that were written, so only its identity can protect it.
	s := start(t, testtarget.Options{}, "GOGC=400")
	s.Ask("gogc 100")
	written := goruntime.Values{Percent: 400, LimitBytes: goruntime.NoLimit}
	s.must(s.controller.Set(s.root, stock, written))
	s.Ask("exec")
	if err := s.controller.write(written, stock); !errors.Is(err, gcstate.ErrGone) {
		t.Errorf("writing after exec gave %v", err)
	}
	s.restore(0)
	s.has(written)
}

func TestJournalOfAnEndedProcessIsRemoved(t *testing.T) {
	s := start(t, testtarget.Options{})
	s.must(s.controller.Set(s.root, stock, larger))
	s.must(s.Process.Kill())
	proc.Process(s.Process.Pid).WaitExit(t.Context())
	s.restore(0)
}

func TestRestoreWaitsForTheExperiment(t *testing.T) {
	s := start(t, testtarget.Options{})
	lock, err := proc.Process(s.Process.Pid).Lock()
	s.must(err)
	s.must(s.controller.Set(s.root, stock, larger))
	if _, err := Restore(s.root); err == nil {
		t.Error("it restored a process that is locked")
	}
	s.has(larger)
	s.must(lock.Close())
	s.restore(2)
}

func TestValuesAtOddsAreRefusedAndMended(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits twice for the values to agree")
	}
	s := start(t, testtarget.Options{})
	s.must(s.controller.Set(s.root, stock, stock))
	// This is as far as a writer may come before it is killed.
	s.must(s.controller.writeAt(s.controller.layout.Settings+heapMinimum, minimumFor(400), 8))
	if err := s.controller.Set(s.root, stock, larger); !errors.Is(err, gcstate.ErrUnverified) {
		t.Errorf("writing gave %v", err)
	}
	s.has(stock)
	s.restore(0)
	_, err := s.controller.Read()
	s.must(err)
}

func TestUntestedReleaseIsRefused(t *testing.T) {
	s := start(t, testtarget.Options{})
	defer func(all []string) { releases = all }(releases)
	releases = releases[:1]
	if _, err := Open(s.Process.Pid, os.O_RDWR); !errors.Is(err, errUntested) {
		t.Errorf("opening gave %v", err)
	}
}
