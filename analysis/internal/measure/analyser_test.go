package measure

import (
	"math"
	"reflect"
	"testing"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// noiseless is a run whose fit can be held to the truth. With noise, its interval is 15% to either side.
func noiseless() synthetic.Run {
	run := synthetic.Usual()
	run.NoiseW = 0
	return run
}

func open(t *testing.T, run synthetic.Run) *Analyser {
	t.Helper()
	a, err := Open(run.Record(t))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func charge(t *testing.T, a *Analyser, w result.Window, detail Detail) *result.Run {
	t.Helper()
	r, err := a.Charge(w, detail)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func cycleOf(t *testing.T, a *Analyser, i int) recording.Cycle {
	t.Helper()
	cycles, err := recording.All[recording.Cycle](a.whole.File)
	if err != nil {
		t.Fatal(err)
	}
	return cycles[i]
}

func TestWindowsShareACycleAndAddUp(t *testing.T) {
	run := noiseless()
	a := open(t, run)
	whole := charge(t, a, a.WholeRun(), Full)
	middle := cycleOf(t, a, 10).Start().Add(run.Mark / 2)
	first := charge(t, a, result.Window{Start: a.whole.Start, End: middle}, Full)
	second := charge(t, a, result.Window{Start: middle, End: a.whole.End}, Full)

	if len(first.Cycles) != 10 || len(second.Cycles) != run.Cycles-11 {
		t.Fatalf("the windows list %d and %d cycles", len(first.Cycles), len(second.Cycles))
	}
	for name, c := range map[string]struct{ got, want, tolerance float64 }{
		"the sum of the collector's energy": {*first.CollectorJ + *second.CollectorJ, *whole.CollectorJ, 1e-9},
		"the sum of the cost":               {first.GCCost.EnergyJ + second.GCCost.EnergyJ, whole.GCCost.EnergyJ, 1e-9},
		"the sum of all energy":             {*first.EnergyJ + *second.EnergyJ, *whole.EnergyJ, 1e-3},
		"the first window's collector":      {*first.CollectorJ, 10.5 * run.CollectorJ(), 0.02},
		"a cycle of the second window":      {*second.Cycles[0].CollectorJ, *whole.Cycles[11].CollectorJ, 1e-9},
	} {
		if !(math.Abs(c.got/c.want-1) <= c.tolerance) {
			t.Errorf("%s is %v J, want %v", name, c.got, c.want)
		}
	}
}

func TestAShortWindowUsesTheWholeRecordingsFit(t *testing.T) {
	run := noiseless()
	early, late := open(t, run), open(t, run)
	c := cycleOf(t, early, 5)
	w := result.Window{Label: "one cycle", Start: c.Start(), End: c.End}

	alone := charge(t, early, w, Full)
	if alone.CollectorJ == nil || math.Abs(*alone.CollectorJ/run.CollectorJ()-1) > 0.02 {
		t.Fatalf("one cycle gives %+v, want %v J", alone.Split, run.CollectorJ())
	}
	whole, fitted := charge(t, late, late.WholeRun(), Full), late.power.model
	if after := charge(t, late, w, Full); !reflect.DeepEqual(after.Cycles, alone.Cycles) || late.power.model != fitted {
		t.Errorf("after the whole run, the cycle is %+v, and before it %+v", after.Cycles, alone.Cycles)
	}
	if again := charge(t, early, early.WholeRun(), Full); !reflect.DeepEqual(again.Cycles, whole.Cycles) {
		t.Error("charging a window changed the figures of the whole run")
	}
}

func TestAServicesLoadIsAWindow(t *testing.T) {
	run := synthetic.Usual()
	start, end := synthetic.Start+5e8, synthetic.Start+15e8
	run.More = []recording.Event{recording.LoadMark{At: start}, recording.LoadMark{At: end}}
	a := open(t, run)
	w, err := a.Work()
	if want := (result.Window{Label: "load", Start: start, End: end}); err != nil || w != want {
		t.Fatalf("the work is %+v (%v), want %+v", w, err, want)
	}
	totals := charge(t, a, w, Totals)
	if full := charge(t, a, w, Full); *totals.GCCost != *full.GCCost || totals.Cycles[0].EnergyJ != nil {
		t.Errorf("the cost is %+v, and in full %+v; the first cycle is %+v",
			totals.GCCost, full.GCCost, totals.Cycles[0])
	}
	if full := charge(t, a, w, Full); totals.DurationS != 1 || *totals.EnergyJ != *full.EnergyJ {
		t.Errorf("the totals are %v J in %v s, and in full %v J", *totals.EnergyJ, totals.DurationS, *full.EnergyJ)
	}
}
