package recording

import (
	"io"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"
)

// busyFlush returns the events of one flush at 100 cycles a second, with a
// meter at 1 kHz and 10,000 context switches a second.
func busyFlush() (events []Event) {
	r := rand.New(rand.NewPCG(5, 5))
	at := Time(1 << 40)
	for range flushEvery / (100 * time.Millisecond) {
		samples, turns := make(Samples, 100), make(Slices, 1000)
		for i := range samples {
			samples[i] = Sample{End: at + Time(i*1e6+r.IntN(1e4)), Window: time.Millisecond, Raw: r.Int64N(4096)}
		}
		for i := range turns {
			start := at + Time(i*1e5+r.IntN(1e4))
			turns[i] = Slice{start, start + Time(r.IntN(9e4)), r.Int32N(4), r.Int32N(8)}
		}
		events = append(events, samples, turns, Load{Start: at, End: at + 1e8})
		for range 10 {
			at += Time(9e6 + r.IntN(2e6))
			events = append(events, Cycle{
				Number: int64(len(events)), SweepTermination: at, Mark: at + 4e4,
				MarkTermination: at + 2e6, End: at + 3e6,
				Work: &MarkWork{Assist: time.Duration(r.IntN(1e6))}, Heap: &Heap{LiveBytes: r.Int64N(1 << 30)},
			}, Sweep{End: at + 4e6})
		}
	}
	return events
}

func flusher(tb testing.TB) func() {
	tb.Helper()
	w, err := NewWriter(io.Discard, Header{})
	if err != nil {
		tb.Fatal(err)
	}
	if err := w.Close(); err != nil { // From here on only the test flushes.
		tb.Fatal(err)
	}
	events := busyFlush()
	return func() {
		for _, e := range events {
			w.Write(e)
		}
		if err := w.Flush(); err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkBusyFlush(b *testing.B) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	flush := flusher(b)
	b.ReportAllocs()
	for b.Loop() {
		flush()
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(flush)
	b.ReportMetric(float64(after.HeapAlloc)-float64(before.HeapAlloc), "live-B")
}
