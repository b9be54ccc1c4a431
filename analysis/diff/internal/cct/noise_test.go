package cct

import (
	"math/rand/v2"
	"testing"
)

// With equal spreads assumed, 3.8% of these trials raise an alarm. Welch's test is itself approximate for three runs.
func TestFalseAlarmsWhenOneSideVariesMore(t *testing.T) {
	const trials = 20_000
	r, n, alarms := rand.New(rand.NewPCG(1, 2)), noise{runs: [2]int{3, 3}, total: 1}, 0
	for range trials {
		var runs []float64
		for _, spread := range []float64{1, 1, 1, 10, 10, 10} {
			runs = append(runs, 1000+spread*r.NormFloat64())
		}
		if n.differsAcrossRuns(runs) {
			alarms++
		}
	}
	if t.Logf("%d false alarms", alarms); alarms > 2*falseAlarms*trials {
		t.Errorf("%d false alarms in %d trials", alarms, trials)
	}
	if !n.differsAcrossRuns([]float64{5, 5, 5, 6, 6, 6}) || n.differsAcrossRuns([]float64{5, 5, 5, 5, 5, 5}) {
		t.Error("runs without any spread are misjudged")
	}
}
