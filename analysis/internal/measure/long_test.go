package measure

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// eventful is a run under a cap, with a gap in its readings and a missed cycle.
func eventful(cycles int) synthetic.Run {
	run := synthetic.Run{Cycles: cycles, Mark: 6 * time.Millisecond, Between: 8 * time.Millisecond,
		Period: 2 * time.Millisecond, NoiseW: 0.02, Seed: 1}
	// More is recorded last, so Edit can still add to what it points to.
	more := make([]recording.Event, 0, 4*cycles+3)
	more = append(more, recording.Governed{Policy: "cap"}, recording.Frequency{At: 1, KHz: 1_500_000},
		recording.Gap{Start: synthetic.Start + 2e9, End: synthetic.Start + 21e8})
	run.More = more[:cap(more)]
	run.Edit = func(e recording.Event) recording.Event {
		c, ok := e.(recording.Cycle)
		if !ok {
			return e
		}
		more = append(more,
			recording.Limit{MaxKHz: 900_000, Asked: c.Start(), Written: c.Mark + recording.Time(c.Number)},
			recording.Frequency{At: c.Mark + 1e6, KHz: 900_000},
			recording.Limit{Asked: c.End, Written: c.End + 1e5}, recording.Frequency{At: c.End + 1e6, KHz: 1_500_000})
		if c.Number == 300 {
			return nil
		}
		return e
	}
	return run
}

// figures returns a result with every cycle, and without its origin.
func figures(t *testing.T, r *result.Run) result.Run {
	t.Helper()
	whole := *r
	whole.Cycles, whole.Origin = nil, result.Origin{}
	for c, err := range r.EachCycle() {
		if err != nil {
			t.Fatal(err)
		}
		whole.Cycles = append(whole.Cycles, *c)
	}
	return whole
}

func TestFiguresDoNotDependOnWhereThePartsEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	for name, leaveOut := range map[string]func(recording.Event) bool{
		"with everything": func(recording.Event) bool { return false },
		"without slices":  func(e recording.Event) bool { _, is := e.(recording.Slices); return is },
		"cut short":       func(e recording.Event) bool { _, is := e.(recording.Exit); return is },
	} {
		run := eventful(400)
		edit := run.Edit
		run.Edit = func(e recording.Event) recording.Event {
			if p, ok := e.(recording.Program); ok {
				p.Attached = true // Otherwise the ends of the run are sharpened, which needs one part.
				return p
			}
			if leaveOut(e) {
				return nil
			}
			return edit(e)
		}
		f := run.Record(t)
		one, oneErr := Open(f)
		many, manyErr := openInParts(f, 100)
		if oneErr != nil || manyErr != nil || !one.whole.OnePart() || many.whole.OnePart() {
			t.Fatal(name, oneErr, manyErr)
		}
		for _, w := range []result.Window{one.WholeRun(), {Start: synthetic.Start + 1e9, End: synthetic.Start + 6e9}} {
			got, err := many.Summarize(w, Full)
			if err != nil || len(got.Cycles) > 0 {
				t.Fatalf("%s: the summary holds cycles, or failed: %v", name, err)
			}
			want := charge(t, one, w, Full)
			// The run itself is one more span in the pools, if it has one part.
			if diff := cmp.Diff(figures(t, want), figures(t, got), cmpopts.EquateApprox(1e-3, 1e-9)); diff != "" {
				t.Fatalf("%s, from %v: %.3000s", name, w.Start, diff)
			}
			if math.Abs(got.GCCost.EnergyJ/want.GCCost.EnergyJ-1) > 1e-9 {
				t.Errorf("%s: the cost is %v J in parts, and else %v J", name, got.GCCost.EnergyJ, want.GCCost.EnergyJ)
			}
			gotTimeline, wantTimeline := timelineOf(t, many, got), timelineOf(t, one, want)
			alike := cmp.Options{cmpopts.EquateApprox(1e-6, 1e-6), cmpopts.EquateNaNs()}
			if diff := cmp.Diff(wantTimeline, gotTimeline, alike); diff != "" {
				t.Fatalf("%s, from %v: %.3000s", name, w.Start, diff)
			}
		}
	}
}

func timelineOf(t *testing.T, a *Analyser, r *result.Run) result.Timeline {
	t.Helper()
	w := r.Origin.Window
	q := Query{Start: w.Start, End: w.End, PowerPoints: 500, StepPoints: 100, AverageCycle: true}
	all, err := a.Series(r).Read(q)
	if err != nil {
		t.Fatal(err)
	}
	all[0].Clocks = nil // The end of a part can also end a bin.
	return all[0]
}

func TestMemoryIsFlatInCycles(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	held := func(cycles int) (most uint64) {
		f := synthetic.Run{Cycles: cycles, Mark: 5 * time.Millisecond, Between: 5 * time.Millisecond,
			Period: 10 * time.Millisecond, NoiseW: 0.02}.Record(t)
		inUse := func() uint64 {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			return m.HeapAlloc
		}
		before := inUse()
		a, err := openInParts(f, 500)
		if err != nil {
			t.Fatal(err)
		}
		r, err := a.Summarize(a.WholeRun(), Full)
		if err != nil {
			t.Fatal(err)
		}
		seen := 0
		for _, err := range r.EachCycle() {
			if err != nil {
				t.Fatal(err)
			}
			if seen++; seen%(cycles/4) == 0 {
				most = max(most, max(before, inUse())-before)
			}
		}
		if seen != cycles {
			t.Fatalf("%d of %d cycles came again", seen, cycles)
		}
		return most
	}
	// Holding the added cycles would take 6 MB. The excerpt of the readings grows by less than 1.
	if few, many := held(2000), held(8000); many > few+2e6 {
		t.Errorf("a report holds %d bytes for 2,000 cycles and %d for 8,000", few, many)
	}
}
