package analysis_test

import (
	"io"
	"runtime"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// long is a run of about so many samples at 20 kHz, and so many cycles.
func long(samples, cycles int) synthetic.Run {
	const period = 50 * time.Microsecond
	each := period * time.Duration(samples/cycles)
	return synthetic.Run{Cycles: cycles, Mark: each / 4, Between: each / 2, Period: period, NoiseW: 0.1}
}

func textReport(tb testing.TB, f *recording.File) {
	tb.Helper()
	r, err := analysis.Analyze(f)
	if err == nil {
		err = r.WriteText(io.Discard, analysis.TextOptions{})
	}
	if err != nil {
		tb.Fatal(err)
	}
}

func TestMemoryIsFlatInSamples(t *testing.T) {
	allocated := func(samples int) uint64 {
		f := long(samples, 20).Record(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		textReport(t, f)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	// Keeping the added samples at one byte each would exceed this.
	if few, many := allocated(200_000), allocated(1_200_000); many > few+1e6 {
		t.Errorf("a report allocates %d bytes for 200,000 samples and %d for 1,200,000", few, many)
	}
}
