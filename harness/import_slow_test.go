//go:build slow

package harness_test

import (
	"slices"
	"testing"
	"time"
)

func TestSlowImportAlignsSimulatedRuns(t *testing.T) {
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
	t.Logf("median miss %v, worst %v; %d of %d within twice the stated error", misses[runs/2], misses[runs-1], covered, runs)
}
