package analysis_test

import (
	"fmt"
	"slices"
	"testing"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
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
	within(t, "the cost", got.GCCostJ, want.GCCostJ, 0.01)
	if listed := listedCycles(t, summarizePieces(t, changing.dir, analysis.Stretch{})); len(listed) != 300 {
		t.Errorf("the pieces list %d of 300 cycles", len(listed))
	}
}

// A simulated board passes a header and missed cycles on at once, and the program only when its time has come.
func TestEachProcessHasOneRowWithItsMissedCycles(t *testing.T) {
	h, events := arrivals(t, service(200))
	middle := len(events) / 2
	at := events[middle].at
	h.Created, h.CreatedAt = morning, synthetic.Start
	var change []arrival
	for _, e := range []recording.Event{
		h, h, recording.Missed{PID: 7, First: 1, Count: 3},
		recording.Program{Start: at - 1e6, Events: "none"}, recording.Program{Start: at, Events: "ebpf"},
		recording.Process{PID: 7, Start: at, Path: "app"}, recording.Process{PID: 8, Start: at, Path: "app"},
	} {
		change = append(change, arrival{at, e})
	}
	m := newMonitor(t, 20_000)
	m.end(t, m.follow(t, h, slices.Insert(events, middle+1, change...), morning))

	rows := map[int][]string{}
	for _, p := range summarizePieces(t, m.dir, analysis.Stretch{}).Processes {
		if p.PID != nil {
			rows[*p.PID] = append(rows[*p.PID], fmt.Sprint(p.Program, " ", p.Cycles))
		}
	}
	if !slices.Equal(rows[7], []string{"app 3"}) || len(rows[8]) != 1 {
		t.Errorf("the rows of %d pieces are %v", m.pieces, rows)
	}
}
