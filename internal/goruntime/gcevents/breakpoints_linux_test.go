package gcevents

import (
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
)

func checkSpareBreakpoints(t *testing.T, path string) {
	t.Helper()
	need(t, trigger.Watch)
	p := preparePuppet(t, path)
	s, seen := p.observe(Options{Source: trigger.Watch, SpareBreakpoints: true})
	const unused = 0x1000
	spare, err := perfevent.Open(p.cmd.Process.Pid, perfevent.Spec{
		What: "two more", Attrs: []unix.PerfEventAttr{perfevent.Breakpoint(unused), perfevent.Breakpoint(unused)},
	})
	must(t, err)
	must(t, spare.Close())
	p.tell("force", 0)
	s.Progress()
	// With the lock held the source reads no memory, so the stamps are those of the samples.
	s.mu.Lock()
	numGC := p.tell("churn", 30)
	s.mu.Unlock()
	must(t, s.Stop())
	if int64(len(seen.cycles)) < numGC || seen.missed > 0 {
		t.Errorf("%d cycles and %d missed, but NumGC is %d", len(seen.cycles), seen.missed, numGC)
	}
	initTime, _, _ := s.Progress()
	seen.agreeWith(p.finish(), initTime)
}

func TestWatchIsExactWithTwoBreakpointsToSpare(t *testing.T) {
	checkSpareBreakpoints(t, buildPuppet(t))
}

func TestEdgesWithTwoBreakpointsToSpare(t *testing.T) {
	need(t, trigger.Watch)
	p := startPuppet(t, buildPuppet(t), "GOMAXPROCS=2")
	s, seen := open(t, p.running(), Options{Source: trigger.Watch, Edges: true, SpareBreakpoints: true})
	r := follow(t, s)
	last := p.tell("force", 0) + 10
	p.send("churn", 10)
	edges := await(t, r, func(e recording.Edge) bool { return e.Kind == recording.CycleEnd && e.Number >= last })
	p.tell("force", 0)
	must(t, s.Stop())
	if len(edges) != 20 || len(seen.cycles) < 10 {
		t.Fatalf("%d edges of %d cycles", len(edges), len(seen.cycles))
	}
	for i, c := range seen.cycles[:10] {
		if start, end := edges[2*i], edges[2*i+1]; start.At != c.Start() || end.At != c.End || end.Number != c.Number {
			t.Errorf("the edges %+v and %+v are not those of %+v", start, end, c)
		}
	}
}
