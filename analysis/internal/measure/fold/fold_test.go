package fold

import (
	"math"
	"slices"
	"testing"

	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/recording"
)

func TestCyclesAreStretchedAndAveraged(t *testing.T) {
	// The cycles draw 3 and 5 W, and the time around them 1 W.
	f := New(96_000, 0)
	f.Add([]recording.Cycle{{SweepTermination: 96_000, End: 144_000}, {SweepTermination: 480_000, End: 624_000}})
	var cells []rail.Cell
	for at := recording.Time(0); at < 800_000; at += 4000 {
		c := rail.Cell{Start: at, End: at + 4000, Watts: 1}
		switch {
		case at >= 96_000 && at < 144_000:
			c.Watts = 3
		case at >= 480_000 && at < 624_000:
			c.Watts = 5
		case at == 88_000:
			c.Watts, c.State = 100, rail.Clipped
		}
		cells = append(cells, c)
	}
	for batch := range slices.Chunk(cells, 7) {
		f.Feed(batch)
	}
	all := f.Bins()
	if len(all) != bins || f.Mean != 96_000 {
		t.Fatalf("%d bins and a mean of %v", len(all), f.Mean)
	}
	for _, b := range all {
		watts, deviation := 1.0, 0.0
		if b.At > 0 && b.At < f.Mean {
			watts, deviation = 4, math.Sqrt2
		}
		if math.Abs(b.Watts-watts)+math.Abs(b.Deviation-deviation) > 1e-6 {
			t.Errorf("%+v, want %g W and a deviation of %g", b, watts, deviation)
		}
	}
}
