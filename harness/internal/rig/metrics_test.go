//go:build rig

package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// metricsOf runs a scene of the stripped subject, and returns the metrics'
// values and the figures that the program printed itself.
func metricsOf(t *testing.T, scene string, flags ...string) (values []float64, own map[string]float64) {
	t.Helper()
	return metricsOfProgram(t, target("subject-stripped"), scene, flags...)
}

func metricsOfProgram(t *testing.T, program, scene string, flags ...string) (values []float64, own map[string]float64) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.lfr")
	args := append([]string{"run", "-q", "-o", path, "--meter", "none", "--metric-budget", "off"}, flags...)
	printed := leadfoot(t, append(args, "--", program, scene)...).stdout
	own = map[string]float64{}
	for line := range strings.Lines(printed) {
		var name string
		var figure float64
		if _, err := fmt.Sscan(line, &name, &figure); err != nil {
			t.Fatalf("the program printed %q", printed)
		}
		own[name] = figure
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
	got, own := metricsOf(t, "calls", "--metric", "calls,cpu_time", "--focus", "function=main.parse")
	if got[0] != own["calls"] || own["calls"] < 10_000 || got[1] <= 0 {
		t.Error("the count is not the program's own, or no CPU time was seen")
	}
}

func TestRigMetricsTimeThroughPanics(t *testing.T) {
	got, own := metricsOf(t, "slow-timers", "--metric", "wall_time", "--focus", "function=main.wait")
	// The guest can stall between a probe and the program's reading of the clock,
	// so the program reads it on both sides of the probes.
	if ns := got[0] * 1e9; own["waited"] <= 0 || ns < 0.98*own["waited"] || ns > 1.02*own["survived"] {
		t.Error("the timer is not within 2% of the program's own")
	}
}

func TestRigMetricsReadArguments(t *testing.T) {
	if got, _ := metricsOf(t, "handling", "--metric",
		"allocated_bytes", "--focus", "function=main.allocate"); got[0] != 710_000 {
		t.Error("the program allocates 710,000 bytes there")
	}
}
