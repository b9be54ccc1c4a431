package analysis_test

import (
	"slices"
	"testing"

	"leadfoot/recording"
)

func TestAChangeOfProgramLosesNoCycleAndNoJoule(t *testing.T) {
	h, events := arrivals(t, service(300))
	steady := newMonitor(t, 0)
	want := steady.end(t, steady.follow(t, h, events, morning))

	// Some changes fall within a cycle, and some come so close that they wait together.
	changes := 0
	for i := len(events) - 20; i > 20; i -= 37 + 100*(changes%2) {
		at := events[i].at
		events = slices.Insert(events, i+1, arrival{at, recording.Program{Start: at, Events: "ebpf"}})
		changes++
	}
	changing := newMonitor(t, 0)
	got := changing.end(t, changing.follow(t, h, events, morning))
	if got.Cycles != want.Cycles || changing.pieces != int64(changes+1) {
		t.Errorf("%d of %d cycles, and %d pieces after %d changes", got.Cycles, want.Cycles, changing.pieces, changes)
	}
	within(t, "the energy", got.EnergyJ, want.EnergyJ, 0.001)
}
