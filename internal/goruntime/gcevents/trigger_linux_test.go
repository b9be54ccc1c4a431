package gcevents

import (
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// follow opens a reader as a governor's process would.
func follow(tb testing.TB, s *Source) *trigger.Reader {
	tb.Helper()
	feed, err := s.Edges()
	must(tb, err)
	plan, err := trigger.PlanOf(feed)
	must(tb, err)
	r, err := trigger.Open(plan, feed.Files)
	must(tb, err)
	must(tb, feed.Close())
	tb.Cleanup(func() { must(tb, r.Close()) })
	return r
}

// await returns the edges up to the first that fits.
func await(tb testing.TB, r *trigger.Reader, fits func(recording.Edge) bool) (edges []recording.Edge) {
	tb.Helper()
	for deadline := mono.Now().Add(time.Minute); len(edges) == 0 || !fits(edges[len(edges)-1]); {
		edge, err := r.Next(deadline)
		if err != nil || edge.Kind == recording.Tick {
			tb.Fatalf("after %d edges: %+v, %v", len(edges), edge, err)
		}
		edges = append(edges, edge)
	}
	return edges
}

func TestEdgesMatchTheRecordedCycles(t *testing.T) {
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		p := startPuppet(t, path, "GOMAXPROCS=2")
		s, seen := open(t, p.running(), Options{Source: source, Edges: true})
		r := follow(t, s)
		last := p.tell("force", 0) + 20
		p.send("churn", 20)
		edges := await(t, r, func(e recording.Edge) bool { return e.Kind == recording.CycleEnd && e.Number >= last })
		p.tell("force", 0)
		must(t, s.Stop())

		sweeps := len(edges)
		edges = slices.DeleteFunc(edges, func(e recording.Edge) bool { return e.Kind == recording.SweepEnd })
		if sweeps -= len(edges); source == trigger.EBPF && sweeps != 19 || source != trigger.Poll && len(edges) != 40 {
			t.Errorf("%d edges of cycles and %d of sweeps", len(edges), sweeps)
		}
		withWork := 0
		for pair := range slices.Chunk(edges, 2) {
			start, end := pair[0], pair[1]
			if start.Kind != recording.CycleStart || end.Kind != recording.CycleEnd || start.Number != end.Number ||
				start.Procs != 2 || start.CPU <= 0 || end.CPU < start.CPU {
				t.Fatalf("not a cycle: %+v", pair)
			}
			i := slices.IndexFunc(seen.cycles, func(c recording.Cycle) bool { return c.Number == start.Number })
			if source == trigger.Poll && (i < 0 || end.Work == recording.MarkWork{}) {
				continue // One of the two pollers came late.
			}
			c := seen.cycles[i]
			if start.At > c.SweepTermination || source != trigger.EBPF && start.At != c.SweepTermination ||
				end.At != c.End {
				t.Errorf("%+v are not the edges of %+v", pair, c)
			}
			if c.Work != nil && *c.Work == end.Work {
				withWork++
			}
		}
		if withWork == 0 {
			t.Error("no end carries the work that was recorded")
		}
	})
}

func TestWorkerEdgesNameTheirThreads(t *testing.T) {
	need(t, trigger.EBPF)
	p := startPuppet(t, buildPuppet(t), "GOMAXPROCS=4")
	s, _ := open(t, p.running(), Options{Workers: true})
	r := follow(t, s)
	last := p.tell("force", 20)
	threads, err := proc.Process(p.cmd.Process.Pid).Threads()
	must(t, err)
	var working int32
	turns := 0
	for _, e := range await(t, r, func(e recording.Edge) bool {
		return e.Kind == recording.SweepEnd && e.Number == last
	}) {
		// Four Ps have one dedicated worker.
		switch {
		case e.Kind == recording.WorkerStart && working == 0 && slices.Contains(threads, int(e.Thread)):
			working = e.Thread
		case e.Kind == recording.WorkerStop && working == e.Thread:
			working = 0
			turns++
		case working != 0 || e.Thread != 0:
			t.Fatalf("%+v while thread %d of %v works", e, working, threads)
		}
	}
	if turns == 0 {
		t.Error("no dedicated worker in 20 cycles")
	}
}

func TestReaderTicksWakesAndDoesNotAllocate(t *testing.T) {
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		p := startPuppet(t, path, "GODEBUG=") // Keeping its gctrace lines would allocate.
		s, _ := open(t, p.running(), Options{Source: source, Edges: true})
		numGC := p.tell("force", 1)
		r := follow(t, s)
		deadline := mono.Now().Add(5 * time.Millisecond)
		if e, err := r.Next(deadline); err != nil || e.Kind != recording.Tick || e.At < deadline || e.Number != numGC ||
			e.Work == (recording.MarkWork{}) {
			t.Errorf("at the deadline %d after cycle %d: %+v, %v", deadline, numGC, e, err)
		}

		lifeline, parent, err := os.Pipe()
		must(t, err)
		must(t, r.WakeOn(int(lifeline.Fd())))
		must(t, parent.Close())
		if _, err := r.Next(0); !errors.Is(err, trigger.ErrWoken) {
			t.Errorf("after a hang-up: %v", err)
		}
		must(t, lifeline.Close())

		// The recorder allocates each cycle that it writes, so keep it out.
		s.mu.Lock()
		defer s.mu.Unlock()
		p.send("churn", 25)
		allocs := testing.AllocsPerRun(10, func() {
			for e := (recording.Edge{}); e.Kind != recording.CycleEnd && e.Number < numGC+25 && err == nil; {
				e, err = r.Next(mono.Now().Add(time.Millisecond))
			}
		})
		if err != nil || allocs != 0 {
			t.Errorf("%v allocations a cycle; %v", allocs, err)
		}
	})
}

func TestCycleEndsWhenItsProgramIsKilled(t *testing.T) {
	path := buildPuppet(t)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		p := startPuppet(t, path)
		s, _ := open(t, p.running(), Options{Source: source, Edges: true})
		r := follow(t, s)
		p.send("force", 1_000_000)
		await(t, r, func(e recording.Edge) bool { return e.Kind == recording.CycleStart })
		must(t, p.cmd.Process.Kill())
		p.awaitExit()
		for open, longestWait := true, time.Minute; ; {
			e, err := r.Next(mono.Now().Add(longestWait))
			must(t, err)
			switch e.Kind {
			case recording.CycleStart:
				open, longestWait = true, time.Minute
			case recording.CycleEnd:
				open, longestWait = false, time.Millisecond
			case recording.Tick:
				if open {
					t.Error("the last cycle never ended")
				}
				return
			}
		}
	})
}
