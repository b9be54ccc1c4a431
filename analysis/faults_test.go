package analysis_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

func at(d time.Duration) recording.Time { return synthetic.Start.Add(d) }

func withMeter(edit func(*recording.Meter)) func(recording.Event) recording.Event {
	return editing(func(h recording.Header) recording.Event {
		edit(h.Meter)
		return h
	})
}

var meterless = editing(func(h recording.Header) recording.Event {
	h.Source, h.Meter = recording.NoSource, nil
	return h
})

func losing(from, to recording.Time) func(recording.Event) recording.Event {
	return editing(func(s recording.Samples) recording.Event {
		return slices.DeleteFunc(slices.Clone(s), func(x recording.Sample) bool { return x.End > from && x.End < to })
	})
}

func TestGaps(t *testing.T) {
	for _, c := range []struct {
		name          string
		length        time.Duration
		marked, lost  bool
		totalIsKnown  bool
		wantInWarning string
	}{
		{"short", 60 * time.Millisecond, true, true, true, ": bus error; that time is filled in"},
		{"unmarked", 60 * time.Millisecond, false, true, true, "that time is filled in"},
		{"with readings in it", 60 * time.Millisecond, true, false, true, "bus error"},
		{"long", 400 * time.Millisecond, true, true, false, "the energy of the run and of"},
		{"to the end", time.Hour, false, true, false, "the energy of the run and of"},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := synthetic.Usual()
			from, to := at(time.Second), at(time.Second+c.length)
			if c.lost {
				run.Edit = losing(from, to)
			}
			if c.marked {
				run.More = []recording.Event{recording.Gap{Start: from, End: to, Reason: "bus error"}}
			}
			r := analyze(t, run)
			wantMessage(t, r, "power_gaps", c.wantInWarning)
			near(t, "gap", r.GapS, min(c.length.Seconds(), r.DurationS-1), 0.03)
			if c.totalIsKnown {
				near(t, "energy", r.EnergyJ, run.TotalJ(r.DurationS), 0.01)
			} else if r.EnergyJ != nil || r.CollectorJ != nil || r.DuringGC.EnergyJ != nil {
				t.Error("a total is given")
			}
			r.Source = recording.Measured
			if text := strings.Join(strings.Fields(textOf(t, r, analysis.TextOptions{})), " "); strings.Contains(text,
				"calibration") != c.totalIsKnown {
				t.Errorf("calibration is to be spoken of only with a total: %s", text)
			}
			for _, cycle := range r.Cycles {
				inside := min(cycle.StartS+cycle.DurationS, 1+c.length.Seconds()) - max(cycle.StartS, 1)
				if inside > 0.002 && (cycle.EnergyJ != nil || cycle.GapS == 0 || cycle.Resolved) {
					t.Errorf("cycle %d was measured across the gap: %+v", cycle.Number, cycle)
				} else if inside < -0.005 {
					near(t, "a cycle clear of the gap", cycle.EnergyJ, run.CycleJ(), 0.03)
				}
			}
		})
	}
}

func TestClipping(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = editing(func(s recording.Samples) recording.Event {
		for i := range s {
			s[i].Raw, s[i].Clipped = min(s[i].Raw, 4000), s[i].Raw >= 4000
		}
		return s
	})
	r := analyze(t, run)
	wantMessage(t, r, "power_clipped", "the energy of the run and of 40 cycles is not known")
	if r.EnergyJ != nil || r.MeanPowerW != nil || r.CollectorJ != nil || r.Cycles[0].EnergyJ != nil {
		t.Errorf("clipped readings were used: %+v", r)
	}
	near(t, "idle power", r.IdlePowerW, synthetic.IdleW, 0.01)
}

func TestWhatIsNotKnownIsNil(t *testing.T) {
	for _, c := range []struct {
		name                    string
		edit                    func(recording.Event) recording.Event
		total, cycle, collector bool
		warnings                []string
	}{
		{"no meter", meterless, false, false, false, nil},
		{"no samples", without[recording.Samples](), false, false, false, []string{"no_samples"}},
		{"reversed", withMeter(func(m *recording.Meter) { m.Scale.Gain *= -1 }), false, false, false,
			[]string{"power_not_positive"}},
		{"totals only", withMeter(func(m *recording.Meter) { m.TotalsOnly = true }), true, false, false,
			[]string{"totals_only"}},
		{"no slices", without[recording.Slices](), true, true, false, []string{"collector_unknown"}},
		{"no idle", without[recording.Idle](), true, true, false, []string{"collector_unknown"}},
		{"no exit", without[recording.Exit](), true, true, true, []string{"cut_short"}},
		{"no mark times", editing(func(c recording.Cycle) recording.Event { c.Work = nil; return c }), true, true,
			false, []string{"collector_unknown"}},
		{"more Ps than cores", editing(func(c recording.Cycle) recording.Event { c.Procs = 8; return c }), true, true,
			false, []string{"collector_unknown"}},
		{"late", editing(func(c recording.Cycle) recording.Event { c.Late = true; return c }), true, true, true,
			[]string{"late_cycles"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			run := synthetic.Usual()
			run.Edit = c.edit
			r := analyze(t, run)
			wantWarnings(t, r, c.warnings...)
			got := []bool{r.EnergyJ != nil, r.Cycles[3].EnergyJ != nil, r.CollectorJ != nil,
				r.Cycles[3].CollectorJ != nil}
			if want := []bool{c.total, c.cycle, c.collector, c.collector}; !slices.Equal(got, want) {
				t.Errorf("known are %v of the run, a cycle and the collector in each, want %v", got, want)
			}
			writeAll(t, r)
		})
	}
}

func TestBusyNeighboursHideTheCollector(t *testing.T) {
	run := synthetic.Usual()
	run.More = []recording.Event{recording.Load{Start: at(0), End: at(2 * time.Second), Program: 4 * time.Second,
		Others: 4 * time.Second}}
	wantMessage(t, analyze(t, run), "collector_unknown", "waited for a core")
}

func TestNoCyclesIsSaidOnce(t *testing.T) {
	for _, code := range []string{"", "no_cycles", "not_go", "go_command"} {
		run := synthetic.Usual()
		if run.Cycles, run.Between = 0, time.Second; code != "" {
			run.More = []recording.Event{recording.Warning{Code: code, Message: "from the harness"}}
		} else {
			code = "no_cycles"
		}
		r := analyze(t, run)
		wantWarnings(t, r, code)
		near(t, "energy", r.EnergyJ, run.TotalJ(r.DurationS), 0.01)
		writeAll(t, r)
	}
}

func TestAStretchInsideACycleDoesNotDenyIt(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = meterless
	c := analyze(t, run).Cycles[10]
	after := func(share float64) string { return time.Duration((c.StartS + share*c.DurationS) * 1e9).String() }
	r, err := analysis.Summarize(run.Record(t), between(t, after(0.25), after(0.75)))
	if err != nil {
		t.Fatal(err)
	}
	wantMessage(t, r, "no_cycles", "no whole collection lies within this stretch")
}

func TestMissedCycles(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = editing(func(c recording.Cycle) recording.Event {
		if c.Number == 7 || c.Number == 8 {
			return nil
		}
		return c
	})
	for _, run.More = range [][]recording.Event{nil, {recording.Missed{First: 7, Count: 2}}} {
		r := analyze(t, run)
		if wantMessage(t, r, "missed_cycles", "2 more cycles"); r.MissedCycles != 2 || len(r.Cycles) != 38 {
			t.Errorf("%d cycles and %d missed, want 38 and 2", len(r.Cycles), r.MissedCycles)
		}
	}
}

func TestSluggishMeterSaysHowLittleItKnows(t *testing.T) {
	run := synthetic.Usual()
	run.Cycles, run.Period, run.NoiseW, run.Edit = 1200, time.Second, 0.01, without[recording.Slices]()
	r := analyze(t, run)
	near(t, "energy", r.EnergyJ, run.TotalJ(r.DurationS), 0.01)
	wantWarnings(t, r, "collector_unknown", "unresolved")
	if ci, want := r.DuringGC.EnergyCIJ, 1200*run.CycleJ(); ci[0] > want || ci[1] < want {
		t.Errorf("the interval %v misses %g J", *ci, want)
	}
}

// A source that rounds a cycle's start misplaces it by up to a millisecond.
func TestInexactCyclesKeepTheirEnergy(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	run := synthetic.Usual()
	run.Cycles, run.Mark, run.Period = 1000, 5*time.Millisecond, 200*time.Microsecond
	run.Edit = editing(func(c recording.Cycle) recording.Event {
		off := recording.Time(random.Int64N(1e6) - 5e5)
		c.SweepTermination, c.Mark, c.MarkTermination, c.End = c.SweepTermination+off, c.Mark+off,
			c.MarkTermination+off, c.End+off
		c.StartError = 290 * time.Microsecond
		return c
	})
	// Plain integration would read 1.5% low.
	r := analyze(t, run)
	near(t, "sum of cycles", r.DuringGC.EnergyJ, 1000*run.CycleJ(), 0.005)
	// A pause is far shorter than the doubt about its place, so the readings say
	// little about it.
	if pause := r.Phases.MarkTermination; *pause.EnergyJ < synthetic.IdleW**pause.DurationS ||
		pause.EnergyCIJ[0] > 0.28 || pause.EnergyCIJ[1] < 0.28 {
		t.Errorf("pauses drew %g J, within %v; want no less than idle, and 0.28 J within that", *pause.EnergyJ,
			*pause.EnergyCIJ)
	}
}

func TestHealthAndOwnShare(t *testing.T) {
	run := synthetic.Usual()
	run.Edit = func(e recording.Event) recording.Event {
		switch e := e.(type) {
		case recording.Header:
			e.Source = recording.Measured
			return e
		case recording.Exit:
			e.OwnCPU = 50 * time.Millisecond
			return e
		}
		return e
	}
	run.More = []recording.Event{
		recording.Health{At: at(-time.Second), TemperatureC: new(40.0), UnderVoltage: true},
		recording.Health{At: at(-time.Millisecond), TemperatureC: new(60.0)},
		recording.Health{At: at(time.Second), TemperatureC: new(82.0), Throttled: true},
		recording.Health{At: at(1500 * time.Millisecond), TemperatureC: new(79.0)},
	}
	r := analyze(t, run)
	wantWarnings(t, r, "throttled")
	wantMessage(t, r, "throttled", "500 ms and reached 82 °C")
	near(t, "starting temperature", r.Health.StartTemperatureC, 60, 0)
	near(t, "own energy", r.OwnJ, 0.05*synthetic.CoreW, 0.15)

	run.More = run.More[:1]
	wantWarnings(t, analyze(t, run), "under_voltage")
}

func writeAll(t *testing.T, r *analysis.Report) {
	t.Helper()
	w := io.Discard
	if err := errors.Join(r.WriteText(w, analysis.TextOptions{AllCycles: true}), r.WriteJSON(w), r.WriteCSV(w),
		r.WriteHTML(w), r.WritePerfetto(w)); err != nil {
		t.Fatal(err)
	}
}

func TestDamagedFilesAreReported(t *testing.T) {
	run := synthetic.Usual()
	run.Cycles = 8
	whole := run.Bytes(t)
	random := rand.New(rand.NewPCG(2, 2))
	opened := 0
	for i := range 30 {
		data := slices.Clone(whole)
		if place := random.IntN(len(data)); i%2 == 0 {
			data = data[:place]
		} else {
			data[place] ^= 0x55
		}
		f, err := recording.NewFile(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			continue // The header was hit.
		}
		r, err := analysis.Analyze(f)
		if opened++; err != nil || len(r.Warnings) == 0 {
			t.Fatalf("case %d: error %v, and no warning", i, err)
		}
		writeAll(t, r)
	}
	if opened < 15 {
		t.Errorf("only %d files opened", opened)
	}
}

// JSON has no NaN, so writing it checks that every figure is a number.
func TestOddRecordingsGiveNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	pick := func(d ...time.Duration) time.Duration { return d[random.IntN(len(d))] }
	for range 60 {
		run := synthetic.Run{
			Cycles: random.IntN(4), Mark: pick(0, time.Microsecond, 30*time.Millisecond),
			Between: pick(1, time.Millisecond, 50*time.Millisecond),
			Period:  pick(500*time.Microsecond, 40*time.Millisecond, 5*time.Second), Lag: pick(0, 20*time.Millisecond),
			NoiseW: float64(random.IntN(2)),
		}
		window, instant, drop := pick(-1, 0, time.Microsecond, time.Second), random.IntN(3) == 0, random.IntN(8)
		run.Edit = func(e recording.Event) recording.Event {
			switch x := e.(type) {
			case recording.Samples:
				for i := 0; i < len(x) && window >= 0; i++ {
					x[i].Window = window
				}
			case recording.Cycle:
				if x.StartError = pick(0, time.Millisecond, time.Second); instant {
					x.Mark, x.MarkTermination, x.End = 0, 0, 0
				}
				return x
			case recording.Program, recording.Exit:
				if drop == 0 {
					return nil
				}
			}
			return e
		}
		writeAll(t, analyze(t, run))
	}
}

func TestDoubtfulClockLimitsWhatIsResolved(t *testing.T) {
	run := synthetic.Usual()
	run.More = []recording.Event{recording.MeterClock{Offset: time.Second, DriftPPM: 100, Error: 6 * time.Millisecond}}
	r := analyze(t, run)
	near(t, "shortest span", r.Meter.ResolvesS, 0.024, 1e-9)
	if text := textOf(t, r, analysis.TextOptions{}); r.Cycles[0].Resolved ||
		!strings.Contains(text, "(+100 ppm) was matched within 6.00 ms") {
		t.Errorf("the clock's error is not heeded or not shown:\n%s", text)
	}
}

// Some chips look at the current for only a part of the time.
func TestDeadTimeIsNoGap(t *testing.T) {
	run := synthetic.Usual()
	run.Period, run.Edit = 400*time.Microsecond, editing(func(s recording.Samples) recording.Event {
		return slices.DeleteFunc(slices.Clone(s), func(x recording.Sample) bool {
			return x.End.Sub(0)/(400*time.Microsecond)%3 != 0
		})
	})
	r := analyze(t, run)
	near(t, "gap", r.GapS, 0, 0)
	near(t, "energy", r.EnergyJ, run.TotalJ(r.DurationS), 0.005)
	near(t, "sum of cycles", r.DuringGC.EnergyJ, 40*run.CycleJ(), 0.005)
}
