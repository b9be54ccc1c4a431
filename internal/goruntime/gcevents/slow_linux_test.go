//go:build slow

package gcevents

import (
	"testing"

	"leadfoot/internal/test/testtarget"
)

func checkRelease(t *testing.T, o testtarget.Options, cycles int) {
	t.Helper()
	o.Stripped, o.PIE = true, true
	path := testtarget.Build(t, "testdata/puppet", o)
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		if share := checkAgainstRuntime(t, path, source, cycles); share < 0.97 {
			t.Errorf("only %.1f%% of the cycles were seen", 100*share)
		}
		checkAttaching(t, testtarget.Build(t, "testdata/puppet", o), source, 2)
	})
	t.Run("two breakpoints to spare", func(t *testing.T) { checkSpareBreakpoints(t, path) })
}

func TestSlowAgreesWithOlderReleases(t *testing.T) {
	for release, command := range testtarget.OldReleases(t) {
		t.Run(release, func(t *testing.T) { checkRelease(t, testtarget.Options{Go: command}, 100) })
	}
}

func TestSlowAgreesWithoutGreenTea(t *testing.T) {
	checkRelease(t, testtarget.Options{Env: []string{"GOEXPERIMENT=nogreenteagc"}}, 200)
}

func TestSlowAttachAndLeave100Times(t *testing.T) {
	each(t, exact, func(t *testing.T, source string) {
		t.Helper()
		checkAttaching(t, buildPuppet(t), source, 100)
	})
}
