package gcevents

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"leadfoot/internal/goruntime/gcprobe"
	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/recording"
)

// A model writes the collector's variables in the runtime's order, one store at
// a time, and lets an observer look after each.
type model struct {
	gcstate.Snapshot
	random *rand.Rand
	look   func()
	// trap is called before a stamp is stored, as on arm64.
	trap  func(gcprobe.Hit)
	truth []recording.Cycle
}

func (m *model) stamp(i int, longest time.Duration) {
	m.At = m.At.Add(1 + time.Duration(m.random.Int64N(int64(longest))))
	m.trap(gcprobe.Hit{Stamp: i, At: m.At})
	m.look()
	if m.Halves {
		const low = 1<<32 - 1
		m.Stamps[i] = m.Stamps[i]&^low | m.At&low
		m.look()
	}
	m.Stamps[i] = m.At
	m.look()
}

func (m *model) cycle() {
	n := int64(len(m.truth) + 1)
	m.Heap[0], m.Procs, m.Forced, m.Pause = 10*n, int32(n), uint8(n%2), 0
	m.stamp(gcstate.SweepTermination, 9*time.Second)
	m.Cycles++
	m.look()
	m.Assist, m.MarkStart = 0, m.Stamps[gcstate.SweepTermination]
	m.look()
	m.Pause++
	m.stamp(gcstate.Mark, time.Second)
	for again := true; again; again = m.random.IntN(4) == 0 {
		m.Assist += time.Duration(n)
		m.stamp(gcstate.MarkTermination, 9*time.Second)
	}
	m.Goal, m.Heap[1], m.Heap[2] = 10*n+1, 10*n+2, 10*n+3
	m.stamp(gcstate.End, time.Second)
	m.truth = append(m.truth, recording.Cycle{
		Number: n, SweepTermination: m.Stamps[0], Mark: m.Stamps[1], MarkTermination: m.Stamps[2], End: m.Stamps[3],
		Forced: new(m.Forced != 0), Procs: int(n), Work: &recording.MarkWork{Assist: m.Assist},
		Heap: &recording.Heap{StartBytes: 10 * n, GoalBytes: 10*n + 1, EndBytes: 10*n + 2, LiveBytes: 10*n + 3},
	})
}

// check runs cycles, and requires that all that was written of them is true.
func (m *model) check(t *testing.T, seen *log, finish func()) {
	t.Helper()
	for range 50 {
		m.cycle()
	}
	finish()
	if seen.first != 1 || seen.last != int64(len(m.truth)) {
		t.Fatalf("cycles %d to %d are accounted for", seen.first, seen.last)
	}
	for _, got := range seen.cycles {
		want := m.truth[got.Number-1]
		if got.Work == nil {
			want.Work = nil
		}
		if got.Heap == nil {
			want.Heap = nil
		}
		if got.Forced == nil {
			want.Forced, want.Procs = nil, 0
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("truth (-) and record (+) differ:\n%s", diff)
		}
	}
}

func newLedger(t *testing.T) (*writer, *log) {
	t.Helper()
	seen := &log{tb: t}
	return &writer{sink: seen, layout: gcstate.Layout{Forced: 1, Heap: 1, MarkTimes: 1}}, seen
}

func TestPollingAtAnyMomentsWritesOnlyTheTruth(t *testing.T) {
	for seed := range uint64(300) {
		l, seen := newLedger(t)
		var f pollFeed
		m := &model{random: rand.New(rand.NewPCG(seed, 0)), trap: func(gcprobe.Hit) {}}
		m.Halves = seed%2 == 0
		rarity := 1 + int(seed%15)
		m.look = func() {
			if m.random.IntN(rarity) == 0 {
				f.see(&m.Snapshot, l)
			}
		}
		m.check(t, seen, func() { f.see(&m.Snapshot, l) })
		if rarity == 1 && seen.detailed() != len(m.truth) {
			t.Fatalf("seed %d: looking after every store gave only %d cycles in full", seed, seen.detailed())
		}
	}
}

func TestWatchingAtAnyMomentsWritesOnlyTheTruth(t *testing.T) {
	for seed := range uint64(300) {
		l, seen := newLedger(t)
		var c numbering
		var ring []gcprobe.Hit
		overflows, rarity := seed%2 == 0, 1+int(seed%15)
		m := &model{random: rand.New(rand.NewPCG(seed, 1))}
		m.trap = func(hit gcprobe.Hit) {
			if n := len(ring); n > 0 && ring[n-1].Stamp == gcprobe.Overflow {
				return
			} else if overflows && len(m.truth) < 45 && m.random.IntN(20) == 0 {
				hit.Stamp = gcprobe.Overflow
			}
			ring = append(ring, hit)
		}
		step := func() {
			for _, hit := range ring {
				c.hit(hit, l)
			}
			ring = nil
			c.see(&m.Snapshot)
			c.flush(l, false)
		}
		m.look = func() {
			if m.random.IntN(rarity) == 0 || len(m.truth) == 46 {
				step()
			}
		}
		m.check(t, seen, step)
		if !overflows && seen.missed > 0 {
			t.Fatalf("seed %d: %d missed although no hit was lost", seed, seen.missed)
		}
	}
}
