package analysis_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

func analyze(tb testing.TB, run synthetic.Run) *analysis.Report {
	tb.Helper()
	r, err := analysis.Analyze(run.Record(tb))
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

func near(t *testing.T, what string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is not known, want %.6g", what, want)
	} else if !(math.Abs(*got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s = %.6g, want %.6g within %g%%", what, *got, want, 100*tolerance)
	}
}

func wantWarnings(t *testing.T, r *analysis.Report, want ...string) {
	t.Helper()
	var got []string
	for _, w := range r.Warnings {
		got = append(got, w.Code)
	}
	if !slices.Equal(got, want) {
		t.Errorf("warnings are %v, want %v", r.Warnings, want)
	}
}

func wantMessage(t *testing.T, r *analysis.Report, code, part string) {
	t.Helper()
	if !slices.ContainsFunc(r.Warnings, func(w recording.Warning) bool {
		return w.Code == code && strings.Contains(w.Message, part)
	}) {
		t.Errorf("no warning %s says %q: %v", code, part, r.Warnings)
	}
}

// editing applies edit to the events of one type.
func editing[E recording.Event](edit func(E) recording.Event) func(recording.Event) recording.Event {
	return func(e recording.Event) recording.Event {
		if x, ok := e.(E); ok {
			return edit(x)
		}
		return e
	}
}

func without[E recording.Event]() func(recording.Event) recording.Event {
	return editing(func(E) recording.Event { return nil })
}

func TestNoiselessRunIsExact(t *testing.T) {
	for _, lag := range []time.Duration{0, 3 * time.Millisecond} {
		run := synthetic.Usual()
		run.NoiseW, run.Lag = 0, lag
		r := analyze(t, run)
		wantWarnings(t, r)
		near(t, "energy", r.EnergyJ, run.TotalJ(r.DurationS), 2e-4)
		near(t, "idle power", r.IdlePowerW, synthetic.IdleW, 1e-3)
		// Only the pauses tell a cheaper collector from a cheaper second core.
		near(t, "collector", r.CollectorJ, 40*run.CollectorJ(), 0.01)
		near(t, "calibration error", r.CalibrationErrorJ, 0.01**r.EnergyJ, 1e-9)
		near(t, "idle part", &r.Split.IdleJ, synthetic.IdleW*r.DurationS, 1e-3)
		for _, c := range r.Cycles {
			p := c.Phases
			near(t, "cycle", c.EnergyJ, run.CycleJ(), 2e-4)
			near(t, "cycle's collector", c.CollectorJ, run.CollectorJ(), 0.01)
			near(t, "pause", p.MarkTermination.EnergyJ,
				(synthetic.IdleW+synthetic.CollectorCoreW)*synthetic.Pause.Seconds(), 0.01)
			near(t, "sweep", p.Sweep.EnergyJ, (synthetic.IdleW+synthetic.CoreW)**p.Sweep.DurationS, 1e-3)
			near(t, "sum of phases", c.EnergyJ, *p.SweepTermination.EnergyJ+*p.Mark.EnergyJ+*p.MarkTermination.EnergyJ,
				1e-9)
			if !c.Resolved || !p.Mark.Resolved || p.SweepTermination.Resolved {
				t.Fatalf("cycle %d: want all but the pauses resolved: %+v", c.Number, c)
			}
		}
	}
}

// Plain integration reads 2 ms cycles about 5% low, and 0.5 ms ones 20%.
func TestShortCyclesWithoutCPUUse(t *testing.T) {
	for _, c := range []struct{ mark, between time.Duration }{
		{300 * time.Microsecond, 8 * time.Millisecond},
		{300 * time.Microsecond, time.Millisecond}, // Neighbours share samples.
		{2 * time.Millisecond, 8 * time.Millisecond},
	} {
		run := synthetic.Usual()
		run.Cycles, run.Mark, run.Between, run.Edit = 2000, c.mark, c.between, without[recording.Slices]()
		r := analyze(t, run)
		wantWarnings(t, r, "collector_unknown", "unresolved")
		near(t, "sum of cycles", r.DuringGC.EnergyJ, 2000*run.CycleJ(), 0.02)
		if r.Cycles[0].Resolved || r.CollectorJ != nil || r.Cycles[0].CollectorJ != nil {
			t.Errorf("want unresolved cycles and no collector's energy: %+v", r.Cycles[0])
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	for name, edit := range map[string]func(recording.Event) recording.Event{"with CPU use": nil,
		"without": without[recording.Slices]()} {
		run := synthetic.Usual()
		run.Cycles, run.Mark, run.Between, run.Edit = 2000, 6*time.Millisecond, 8*time.Millisecond, edit
		covered := 0
		for _, c := range analyze(t, run).Cycles {
			if c.EnergyCIJ[0] <= run.CycleJ() && run.CycleJ() <= c.EnergyCIJ[1] {
				covered++
			}
		}
		near(t, name+": coverage", new(float64(covered)/2000), 0.95, 0.02)
	}
}
