//go:build slow

package metrics

import (
	"testing"
	"time"

	"leadfoot/internal/test/testtarget"
	"leadfoot/sampler"
)

func TestSlowInsertingAndRemovingAHundredTimesLeavesAProcessAsItWas(t *testing.T) {
	needProbes(t)
	program := subject(t, testtarget.Options{Stripped: true, PIE: true})
	want := serve(t, program, "busy").finish(t)
	s := serve(t, program, "busy")
	set := load(t, Request{Names: []string{"calls", "wall_time", "cpu_time"}, Foci: []string{"function=main.parse"}})
	var calls int64
	for range 100 {
		o, r := start(t, set, sampler.Target{PID: s.Process.Pid})
		time.Sleep(10 * time.Millisecond)
		stop(t, o)
		calls += r.values["calls"]
	}
	if got := s.finish(t); got != want || calls == 0 {
		t.Errorf("after %d counted calls the program printed %q, want %q", calls, got, want)
	}
}

func TestSlowMetricsOfOtherReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) {
			program := subject(t, testtarget.Options{Stripped: true, Go: command})
			checkAllocations(t, program)
			checkCalls(t, program)
			checkWallTimers(t, program)
			checkProcessTimers(t, program)
			checkConstraints(t, program)
		})
	}
}
