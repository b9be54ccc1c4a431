package gcevents

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

var lossless = []string{trigger.EBPF, trigger.Watch}

// checkAgainstRuntime runs a puppet from its start and holds a source to NumGC
// and to gctrace. It returns the share of cycles seen.
func checkAgainstRuntime(t *testing.T, path, source string, cycles int) float64 {
	t.Helper()
	p := preparePuppet(t, path)
	s, seen := p.observe(Options{Source: source})
	// The runtime notes a cycle's cause some microseconds before anything shows
	// that it is starting, so the source must be up to date when the cause changes.
	p.tell("force", 0)
	s.Progress()
	if source == trigger.Poll {
		churnForPolling(p, seen, cycles)
	} else {
		p.tell("churn", cycles)
	}
	s.Progress()
	p.tell("stats", 20)
	p.tell("force", 1)
	numGC := p.tell("stats", 1) // The last sweeper may reach its probe after runtime.GC has returned.
	must(t, s.Stop())
	initTime, done, ok := s.Progress()
	if !ok || done != numGC || s.about.Events != source || s.about.EventsNote != "" || s.Lost() != nil ||
		len(seen.warnings) > 0 {
		t.Errorf("%s (%q) ends at %d of %d cycles (%v), lost: %v, warnings: %v",
			s.about.Events, s.about.EventsNote, done, numGC, ok, s.Lost(), seen.warnings)
	}
	if seen.first != 1 || seen.last != numGC || source != trigger.Poll && seen.missed > 0 {
		t.Errorf("cycles %d to %d with %d missed; NumGC is %d", seen.first, seen.last, seen.missed, numGC)
	}
	seen.agreeWith(p.finish(), initTime)
	if seen.detailed() == 0 {
		t.Error("no cycle has its work, its heap and its cause")
	}
	if source == trigger.EBPF {
		checkSweeps(t, seen)
	}
	t.Logf("%s, %s: %d of %d cycles, %d in full, %.0f a second",
		s.about.GoVersion, source, len(seen.cycles), numGC, seen.detailed(),
		float64(numGC)/seen.cycles[len(seen.cycles)-1].End.Sub(initTime).Seconds())
	return float64(len(seen.cycles)) / float64(numGC)
}

// churnForPolling collects at the 100 cycles a second that polling is made for,
// in pairs. A poller that is too slow misses the first of every pair, while a
// stall of any length costs one cycle.
func churnForPolling(p *puppet, seen *log, cycles int) {
	p.tb.Helper()
	p.tell("waitFor", 10)
	for range cycles / 2 {
		numGC := p.tell("churn", 2)
		eventually(p.tb, "the poller has caught up", func() bool {
			seen.mu.Lock()
			defer seen.mu.Unlock()
			return seen.last == numGC
		})
	}
}

func checkSweeps(t *testing.T, seen *log) {
	t.Helper()
	if len(seen.sweeps) != len(seen.cycles) || seen.detailed() != len(seen.cycles) {
		t.Fatalf("of %d cycles, %d have a sweep and %d all details",
			len(seen.cycles), len(seen.sweeps), seen.detailed())
	}
	for i, sweep := range seen.sweeps {
		if c := seen.cycles[i]; sweep.Number != c.Number || sweep.End < c.End ||
			i+1 < len(seen.cycles) && sweep.End > seen.cycles[i+1].Mark {
			t.Errorf("%+v does not lie between %+v and the next cycle", sweep, c)
		}
	}
}

func TestAgreesWithTheRuntime(t *testing.T) {
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		checkAgainstRuntime(t, path, source, 60)
	})
}

func TestLastCycleBeforeExit(t *testing.T) {
	path := buildPuppet(t)
	each(t, lossless, func(t *testing.T, source string) {
		t.Helper()
		p := preparePuppet(t, path)
		s, seen := p.observe(Options{Source: source})
		before := p.tell("force", 0)
		s.Progress()
		// With the lock held the source reads nothing until the memory is gone.
		s.mu.Lock()
		p.send("quit", 5)
		p.awaitExit()
		s.mu.Unlock()
		must(t, s.Stop())
		initTime, done, ok := s.Progress()
		if want := before + 5; !ok || done != want || int64(len(seen.cycles)) != want || s.Lost() != nil {
			t.Errorf("%d cycles written and %d counted, want %d; lost: %v", len(seen.cycles), done, want, s.Lost())
		}
		seen.agreeWith(p.finish(), initTime)
	})
}

func TestStalledReaderAccountsForEveryCycle(t *testing.T) {
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		p := preparePuppet(t, path, "GOMAXPROCS=1")
		var s *Source
		var seen *log
		p.hold(func(target Target) {
			confine(t, target.PID)
			s, seen = open(t, target, Options{Source: source})
		})
		p.tell("shrink", 0)
		s.mu.Lock()
		p.tell("force", 900) // A ring holds fewer than 850.
		s.mu.Unlock()
		s.Progress()
		numGC := p.tell("force", 3)
		must(t, s.Stop())
		if seen.first != 1 || seen.last != numGC || seen.missed == 0 ||
			seen.cycles[len(seen.cycles)-1].Number != numGC {
			t.Errorf("cycles %d to %d with %d missed; NumGC is %d", seen.first, seen.last, seen.missed, numGC)
		}
		initTime, _, _ := s.Progress()
		seen.agreeWith(p.finish(), initTime)
	})
}

// checkAttaching comes and goes while a process works and checks its own results.
func checkAttaching(t *testing.T, path, source string, times int) {
	t.Helper()
	p := startPuppet(t, path)
	must(t, os.Remove(path))
	p.tell("busy", 0)
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(entries)
	}
	before, text := descriptors(), codeIn(t, p)
	var logs []*log
	var initTime recording.Time
	for range times {
		began := mono.Now()
		s, seen := open(t, p.running(), Options{Source: source, Edges: true})
		eventually(t, "a cycle is seen", func() bool {
			initTime, _, _ = s.Progress()
			seen.mu.Lock()
			defer seen.mu.Unlock()
			return len(seen.cycles) > 0
		})
		must(t, s.Stop())
		if first := seen.cycles[0]; first.Mark < began || source != trigger.Poll && seen.missed > 0 {
			t.Errorf("attached at %d, missed %d and first saw %+v", began, seen.missed, first)
		}
		logs = append(logs, seen)
	}
	if after := descriptors(); after != before {
		t.Errorf("%d descriptors became %d", before, after)
	}
	if codeIn(t, p) != text {
		t.Error("the program's code is not as it was")
	}
	p.tell("force", 2)
	lines := p.finish()
	for _, seen := range logs {
		seen.agreeWith(lines, initTime)
	}
}

func TestAttachAndLeave(t *testing.T) {
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		checkAttaching(t, buildPuppet(t), source, 3)
	})
}

func TestExecIsNoticed(t *testing.T) {
	path := buildPuppet(t)
	each(t, append([]string{gctrace}, exact...), func(t *testing.T, source string) {
		t.Helper()
		p := preparePuppet(t, path)
		s, seen := p.observe(Options{Source: source})
		p.tell("force", 2)
		s.Progress()
		s.mu.Lock()
		before := p.tell("execute", 0)
		p.tell("force", 10)
		s.mu.Unlock()
		eventually(t, "the exec is noticed", func() bool { return s.Lost() != nil })
		must(t, s.Stop())
		if _, done, _ := s.Progress(); done != before || seen.last > before ||
			!strings.Contains(s.Lost().Error(), path) {
			t.Errorf("%d cycles counted and %d written of %d; %v", done, seen.last, before, s.Lost())
		}
	})
}

func TestSettledNeverPassesAnUnwrittenCycle(t *testing.T) {
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		p := startPuppet(t, path)
		s, seen := open(t, p.running(), Options{Source: source})
		p.tell("busy", 0)
		type claim struct {
			settled recording.Time
			written int
		}
		var claims []claim
		eventually(t, "30 cycles are seen", func() bool {
			settled := s.Settled()
			seen.mu.Lock()
			defer seen.mu.Unlock()
			claims = append(claims, claim{settled, len(seen.cycles)})
			return len(seen.cycles) >= 30 && settled > seen.cycles[0].End
		})
		must(t, s.Stop())
		for _, c := range claims {
			if c.written < len(seen.cycles) && seen.cycles[c.written].Mark < c.settled {
				t.Fatalf("settled at %d before %+v was written", c.settled, seen.cycles[c.written])
			}
		}
	})
}

func TestGctraceOnlyCounts(t *testing.T) {
	need(t, trigger.Poll)
	p := preparePuppet(t, buildPuppet(t))
	began := mono.Now()
	s, seen := p.observe(Options{Source: gctrace})
	numGC := p.tell("force", 4)
	s.Progress()
	p.finish()
	if initTime, done, ok := s.Progress(); !ok || done != numGC || initTime < began || initTime > mono.Now() ||
		seen.last != 0 {
		t.Errorf("started at %d (after %d), %d of %d cycles, %d written", initTime, began, done, numGC, seen.last)
	}
}

func TestBadTargets(t *testing.T) {
	sleeper := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, sleeper.Start())
	target := Target{PID: sleeper.Process.Pid}
	if _, err := Open(target, Options{}, &log{}); !errors.Is(err, ErrNotGo) {
		t.Errorf("a program that is not Go: %v", err)
	}
	must(t, sleeper.Process.Kill())
	_ = sleeper.Wait() // It was killed.
	if _, err := Open(target, Options{}, &log{}); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("a process that is gone: %v", err)
	}
	for _, o := range []Options{
		{Source: "ebpff"}, {Source: gctrace, Edges: true}, {Source: trigger.Watch, Workers: true},
	} {
		if _, err := Open(target, o, &log{}); err == nil || !strings.Contains(err.Error(), "; use ") ||
			errors.Is(err, os.ErrProcessDone) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestNoFreeDebugRegister(t *testing.T) {
	need(t, trigger.Watch)
	p := startPuppet(t, buildPuppet(t))
	// No CPU has more than sixteen watchpoints.
	for range 5 {
		s, err := Open(p.running(), Options{Source: trigger.Watch}, &log{})
		if err != nil {
			if !strings.Contains(err.Error(), "no free debug register") {
				t.Error(err)
			}
			return
		}
		defer func() { must(t, s.Stop()) }()
	}
	t.Error("twenty watchpoints were granted")
}
