package accuracy

import (
	"bytes"
	"math"
	"path/filepath"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness/internal/sim"
	"leadfoot/harness/internal/sim/simtest"
	"leadfoot/recording"
)

// An outcome is a report, beside what really happened.
type outcome struct {
	*analysis.Report
	truth      *sim.Truth
	start, end recording.Time
	stamps     []recording.Cycle
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// play runs a program on a board, by default a Pi 4, which draws about 4 W with
// a core busy. Its sensor is calibrated and has 0.1 W of noise at 860 samples a
// second, give or take a tenth.
func play(tb testing.TB, program *simtest.Observation, o sim.Options) outcome {
	tb.Helper()
	if o.Board == "" {
		o.Board = "pi4"
	}
	o.Start, o.KeepTruth, o.NoiseW, o.Idle = simtest.Start, true, 0.1, time.Second
	board, err := sim.New(o)
	check(tb, err)
	var file bytes.Buffer
	w, err := recording.NewWriter(&file, recording.Header{
		Source: recording.Simulated, Board: board.Describe(), Meter: new(board.Meter()), Policy: o.Policy,
	})
	check(tb, err)
	board.Begin(w)
	check(tb, program.Feed(board))
	check(tb, board.Close())
	check(tb, w.Close())

	f, err := recording.NewFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	check(tb, err)
	out := outcome{truth: board.Truth()}
	out.Report, err = analysis.Analyze(f)
	check(tb, err)
	out.stamps, err = recording.All[recording.Cycle](f)
	check(tb, err)
	started, _, err := recording.Last[recording.Program](f)
	check(tb, err)
	exit, _, err := recording.Last[recording.Exit](f)
	check(tb, err)
	out.start, out.end = started.Start, exit.At
	return out
}

func (o outcome) cycleJ(i int) float64 {
	return o.truth.EnergyJ(o.stamps[i].SweepTermination, o.stamps[i].End)
}

func (o outcome) collectorJ() float64 { return o.truth.CollectorJ(o.start, o.end) }

func covers(i *analysis.Interval, x float64) bool { return i[0] <= x && x <= i[1] }

// trace loads a real program's observation.
func trace(tb testing.TB, name string) *simtest.Observation {
	tb.Helper()
	f, err := recording.Open(filepath.Join("testdata", name+".lfr"))
	check(tb, err)
	defer func() { check(tb, f.Close()) }()
	var o simtest.Observation
	o.Cycles, err = recording.All[recording.Cycle](f)
	check(tb, err)
	o.Loads, err = recording.All[recording.Load](f)
	check(tb, err)
	for batch, err := range recording.Events[recording.Slices](f) {
		check(tb, err)
		o.Slices = append(o.Slices, batch...)
	}
	exit, _, err := recording.Last[recording.Exit](f)
	check(tb, err)
	o.End = exit.At
	return &o
}

func TestRealTrace(t *testing.T) {
	o := play(t, trace(t, "idle"), sim.Options{Seed: 1})
	if want := o.truth.EnergyJ(o.start, o.end); math.Abs(*o.EnergyJ/want-1) > 0.002 {
		t.Errorf("energy = %g J, want %g J", *o.EnergyJ, want)
	}
	if o.CollectorJ == nil {
		t.Fatalf("the collector's energy is not known: %v", o.Warnings)
	}
	if math.Abs(*o.CollectorJ/o.collectorJ()-1) > 0.05 {
		t.Errorf("collector's energy = %g J, want %g J", *o.CollectorJ, o.collectorJ())
	}
}

func TestTheCostIsGivenUnderACapAndInACrowd(t *testing.T) {
	for name, o := range map[string]sim.Options{
		"idle":    {Board: "db845c", Policy: "cap:50%", Seed: 1},
		"crowded": {Others: true, Seed: 1},
	} {
		if c := play(t, trace(t, name), o).GCCost; c == nil || c.LowJ <= 0 || c.HighJ >= 4*c.EnergyJ {
			t.Errorf("%s: the cost is %+v", name, c)
		}
	}
}

// In this trace, no thread ran for a tenth of the time of marking, while the runtime's clocks ran on.
func TestShortWaitsWidenTheCollectorsInterval(t *testing.T) {
	o := play(t, trace(t, "saturated"), sim.Options{Seed: 1, HostCores: 2})
	if o.CollectorJ == nil || !covers(o.CollectorCIJ, 0.9**o.CollectorJ) {
		t.Errorf("the interval is %v, and the warnings are %v", o.CollectorCIJ, o.Warnings)
	}
}

// The runtime's mark times in this trace are a third more than all the CPU time
// that the program had while marking.
func TestCrowdedTraceIsNotCharged(t *testing.T) {
	o := play(t, trace(t, "crowded"), sim.Options{Seed: 1})
	if o.CollectorJ != nil || o.Cycles[5].CollectorJ != nil || o.Warnings[0].Code != "collector_unknown" {
		t.Errorf("want no energy for the collector and a warning, got %v and %v", o.CollectorJ, o.Warnings)
	}
	if o.Cycles[5].EnergyJ == nil {
		t.Error("the energy during a cycle is lost as well")
	}
}
