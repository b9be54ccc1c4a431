package importer_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"leadfoot/harness"
	"leadfoot/harness/internal/importer/align"
	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/recording"
)

// A savedRun is a simulated run as a user would hold it: a gctrace log, and the
// file of a meter with a clock of its own.
type savedRun struct {
	log, power     string
	offset, length time.Duration
	drift          float64
	period         time.Duration
}

// asPrinted truncates d as the runtime does.
func asPrinted(d time.Duration) string {
	step := time.Microsecond
	for step < time.Millisecond && d >= 100*step {
		step *= 10
	}
	return fmt.Sprint(float64(d.Truncate(step)) / 1e6)
}

// saveSimulatedRun starts the meter up to most before the program.
func saveSimulatedRun(t *testing.T, spec simtest.Spec, most time.Duration) savedRun {
	t.Helper()
	r := rand.New(rand.NewPCG(spec.Seed, 7))
	b, err := sim.New(sim.Options{
		Board: "pi4", Seed: spec.Seed, Start: simtest.Start, Idle: time.Duration(1e8 + r.Int64N(int64(most))),
	})
	if err != nil {
		t.Fatal(err)
	}
	meter := b.Meter()
	run := savedRun{drift: float64(1-2*r.IntN(2)) * 100e-6, period: meter.Period}
	var first, start recording.Time
	var cycles []recording.Cycle
	csv := []byte("Time (s),Power (W)\n")
	b.Begin(recording.SinkFunc(func(e recording.Event) {
		switch e := e.(type) {
		case recording.Program:
			start = e.Start
		case recording.Cycle:
			cycles = append(cycles, e)
		case recording.Samples:
			for _, s := range e {
				if first == 0 {
					first = s.End
				}
				csv = fmt.Appendf(csv, "%.6f,%.4f\n", s.End.Sub(first).Seconds()*(1+run.drift), meter.Watts(s))
			}
		}
	}))
	if err := errors.Join(spec.Observe().Feed(b), b.Close()); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	for _, c := range cycles {
		fmt.Fprintf(&log, "gc %d @%.3fs 5%%: %s+%s+%s ms clock, 0+0/0/0+0 ms cpu, 8->9->4 MB, 9 MB goal, 4 P\n",
			c.Number,
			c.SweepTermination.Sub(start).Truncate(time.Millisecond).Seconds(),
			asPrinted(c.Mark.Sub(c.SweepTermination)), asPrinted(c.MarkTermination.Sub(c.Mark)),
			asPrinted(c.End.Sub(c.MarkTermination)))
		run.length = c.End.Sub(start)
	}
	run.offset = time.Duration(float64(start.Sub(first)) * (1 + run.drift))
	run.log, run.power = saveForImport(t, log.String()), saveForImport(t, string(csv))
	return run
}

// irregularProgram leaves a core free for the collector, so that it shows.
func irregularProgram(seed uint64) simtest.Spec {
	r := rand.New(rand.NewPCG(seed, 8))
	return simtest.Spec{Seed: seed, Cycles: 200, Mark: time.Duration(4e6 + r.Int64N(30e6)), Jitter: 0.7, Threads: 1 +
		r.IntN(2), Duty: 0.6 + 0.4*r.Float64()}
}

// checkAutoAlignment returns the larger miss of the run's two ends.
func checkAutoAlignment(t *testing.T, run, unrelated savedRun) (miss, stated time.Duration) {
	t.Helper()
	imported, _, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: run.log, Power: run.power, Align: "auto"})
	if err != nil {
		t.Error(err)
		return 0, 0
	}
	a := imported.Alignment
	early := a.Offset - run.offset
	miss = max(early.Abs(), (early + time.Duration((a.Drift-run.drift)*float64(run.length))).Abs())
	if miss > max(time.Millisecond, run.period) {
		t.Errorf("off by %v: found %+v, and the truth is %v with a drift of %g", miss, a, run.offset, run.drift)
	}
	if _, _, err := importAndAnalyze(t, harness.ImportOptions{
		GCTrace: run.log, Power: unrelated.power, Align: "auto",
	}); !errors.Is(err, align.ErrWeak) && !errors.Is(err, align.ErrAmbiguous) {
		t.Errorf("an unrelated power file: %v", err)
	}
	return miss, a.Error
}

func TestImportAlignsSimulatedRun(t *testing.T) {
	checkAutoAlignment(t, saveSimulatedRun(t, irregularProgram(1), 3*time.Second),
		saveSimulatedRun(t, irregularProgram(2), time.Second))
}

func TestImportRefusesRegularSimulatedRun(t *testing.T) {
	run := saveSimulatedRun(t, simtest.Spec{Seed: 1, Cycles: 60, Threads: 1}, time.Second)
	_, _, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: run.log, Power: run.power, Align: "auto"})
	if !errors.Is(err, align.ErrAmbiguous) || !strings.Contains(err.Error(), "--sync-pattern") {
		t.Error(err)
	}
}
