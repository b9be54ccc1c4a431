//go:build slow

package importer_test

import (
	"slices"
	"testing"
	"time"

	"leadfoot/harness"
	"leadfoot/harness/internal/sim/simtest"
)

func TestSlowImportAlignsSimulatedRuns(t *testing.T) {
	t.Parallel()
	const runs = 30
	var misses []time.Duration
	covered := 0
	other := saveSimulatedRun(t, irregularProgram(runs), time.Minute)
	for seed := range uint64(runs) {
		run := saveSimulatedRun(t, irregularProgram(seed), time.Minute)
		miss, stated := checkAutoAlignment(t, run, other)
		if misses, other = append(misses, miss), run; miss <= 2*stated {
			covered++
		}
	}
	slices.Sort(misses)
	t.Logf("median miss %v, worst %v; %d of %d within twice the stated error",
		misses[runs/2], misses[runs-1], covered, runs)
}

// Many of these programs are too short, too regular or too busy to be aligned.
// None may be aligned wrongly.
func TestSlowImportNeverMisaligns(t *testing.T) {
	t.Parallel()
	const runs = 100
	aligned := 0
	for seed := range uint64(runs) {
		spec := simtest.Random(seed)
		spec.Cycles = 20 + int(seed)
		run := saveSimulatedRun(t, spec, 2*time.Second)
		imported, _, err := importAndAnalyze(t,
			harness.ImportOptions{GCTrace: run.log, Power: run.power, Align: "auto"})
		if err != nil {
			continue
		}
		aligned++
		if a := imported.Alignment; (a.Offset - run.offset).Abs() > max(run.period, 3*a.Error) {
			t.Errorf("%+v: found %+v, and the truth is %v", spec, a, run.offset)
		}
	}
	t.Logf("%d of %d were aligned, and the rest refused", aligned, runs)
	if aligned == 0 {
		t.Error("nothing was tested")
	}
}
