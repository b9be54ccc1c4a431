//go:build rig

package rig

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"testing"
)

// metricsOf runs a scene of the stripped subject, and returns the metrics'
// values and the first figure that the program printed itself.
func metricsOf(t *testing.T, scene string, flags ...string) (values []float64, own float64) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.lfr")
	args := append([]string{"run", "-q", "-o", path, "--meter", "none", "--metric-budget", "off"}, flags...)
	printed := leadfoot(t, append(args, "--", target("subject-stripped"), scene)...).stdout
	if _, err := fmt.Sscan(printed, new(string), &own); err != nil {
		t.Fatalf("the program printed %q", printed)
	}
	var report struct{ Metrics []struct{ Value float64 } }
	if err := json.Unmarshal([]byte(leadfoot(t, "report", "--format", "json", path).stdout), &report); err != nil {
		t.Fatal(err)
	}
	for _, m := range report.Metrics {
		values = append(values, m.Value)
	}
	t.Logf("%s: measured %v; the program says %v", scene, values, own)
	return values, own
}

func TestRigMetricsCountEveryCall(t *testing.T) {
	got, calls := metricsOf(t, "calls", "--metric", "calls,cpu_time", "--focus", "function=main.parse")
	if got[0] != calls || calls < 10_000 || got[1] <= 0 {
		t.Error("the count is not the program's own, or no CPU time was seen")
	}
}

func TestRigMetricsTimeThroughPanics(t *testing.T) {
	got, ns := metricsOf(t, "slow-timers", "--metric", "wall_time", "--focus", "function=main.wait")
	if math.Abs(got[0]*1e9/ns-1) > 0.02 {
		t.Error("the timer is not within 2% of the program's own")
	}
}

func TestRigMetricsReadArguments(t *testing.T) {
	if got, _ := metricsOf(t, "handling", "--metric", "allocated_bytes", "--focus", "function=main.allocate"); got[0] != 710_000 {
		t.Error("the program allocates 710,000 bytes there")
	}
}
