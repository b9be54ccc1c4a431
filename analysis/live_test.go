package analysis_test

import (
	"cmp"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// service collects about ten times a second, under a meter of 100 Hz.
func service(cycles int) synthetic.Run {
	return synthetic.Run{Cycles: cycles, Mark: 25 * time.Millisecond, Between: 50 * time.Millisecond,
		Period: 10 * time.Millisecond, NoiseW: 0.02, Seed: 1}
}

// An arrival is an event with the time at which an observer would write it.
type arrival struct {
	at    recording.Time
	event recording.Event
}

// arrivals returns a run's header, and its other events in the order in which they would come.
func arrivals(tb testing.TB, run synthetic.Run) (h recording.Header, all []arrival) {
	tb.Helper()
	run.Edit = func(e recording.Event) recording.Event {
		switch e := e.(type) {
		case recording.Header:
			h = e
			return e
		case recording.Program:
			all = append(all, arrival{e.Start, e})
		case recording.Exit:
			all = append(all, arrival{e.At, e})
		case recording.Cycle:
			all = append(all, arrival{e.End, e})
		case recording.Slices:
			all = append(all, arrival{e[0].End, slices.Clone(e)})
		case recording.Samples:
			for part := range slices.Chunk(slices.Clone(e), 10) {
				all = append(all, arrival{part[len(part)-1].End, part})
			}
		}
		return nil
	}
	run.Bytes(tb)
	slices.SortStableFunc(all, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	return h, all
}

var morning = time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)

// A monitor plays runs to a counter, as if they happened now.
type monitor struct {
	*analysis.Counter
	dir    string
	pieces int64
	// seen has the totals of each second.
	seen []analysis.Totals
}

func newMonitor(tb testing.TB, pieceBytes int) *monitor {
	tb.Helper()
	m := &monitor{dir: tb.TempDir()}
	m.Counter = analysis.NewCounter(analysis.CounterOptions{PieceBytes: pieceBytes,
		Keep: func(start time.Time) io.WriteCloser {
			m.pieces++
			f, err := os.Create(filepath.Join(m.dir, recording.PieceName(m.pieces, start)))
			if err != nil {
				tb.Fatal(err)
			}
			return f
		}})
	return m
}

// follow plays the events of a process that starts at a time of day, and returns when the last came.
func (m *monitor) follow(tb testing.TB, h recording.Header, events []arrival, start time.Time) recording.Time {
	tb.Helper()
	h.Created, h.CreatedAt = start, synthetic.Start
	m.Begin(h)
	next := synthetic.Start.Add(time.Second)
	for _, a := range events {
		for ; next < a.at; next = next.Add(time.Second) {
			totals, err := m.Advance(next, start.Add(next.Sub(synthetic.Start)))
			if err != nil {
				tb.Fatal(err)
			}
			m.seen = append(m.seen, totals)
		}
		m.Write(a.event)
	}
	return events[len(events)-1].at
}

func (m *monitor) end(tb testing.TB, at recording.Time) analysis.Totals {
	tb.Helper()
	totals, err := m.End(at)
	if err != nil {
		tb.Fatal(err)
	}
	m.seen = append(m.seen, totals)
	return totals
}

func within(t *testing.T, what string, got, want, part float64) {
	t.Helper()
	if !(math.Abs(got-want) <= part*math.Abs(want)) {
		t.Errorf("%s is %g, want %g within %g%%", what, got, want, 100*part)
	}
}

func TestACounterFollowsTheTruth(t *testing.T) {
	run := service(600)
	h, events := arrivals(t, run)
	m := newMonitor(t, 80_000)
	got := m.end(t, m.follow(t, h, events, morning))
	whole, err := analysis.Analyze(run.Record(t))
	if err != nil {
		t.Fatal(err)
	}
	if got.Cycles != 600 || m.pieces < 3 {
		t.Errorf("%d cycles in %d pieces", got.Cycles, m.pieces)
	}
	within(t, "the energy", got.EnergyJ, run.TotalJ(whole.DurationS), 0.001)
	for i := 10; i < len(m.seen)-1; i++ {
		before, now := m.seen[i-1], m.seen[i]
		if now.EnergyJ < before.EnergyJ || now.GCCostJ < before.GCCostJ || now.Cycles < before.Cycles {
			t.Fatalf("the totals fell from %+v to %+v", before, now)
		}
		sofar := run
		sofar.Cycles = int(now.Cycles)
		within(t, "the energy on the way", now.EnergyJ, sofar.TotalJ(float64(i)), 0.01)
	}
}

// BenchmarkCounter reports the share of a core that a counter takes if it is read each second.
func BenchmarkCounter(b *testing.B) {
	h, events := arrivals(b, service(6000))
	var followed time.Duration
	for b.Loop() {
		m := newMonitor(b, 0)
		end := m.follow(b, h, events, morning)
		m.end(b, end)
		followed += end.Sub(synthetic.Start)
	}
	b.ReportMetric(100*b.Elapsed().Seconds()/followed.Seconds(), "%core")
}
