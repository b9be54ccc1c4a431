//go:build slow

package experiment

import (
	"testing"

	"leadfoot/analysis"
)

func TestSlowUntilGivesFewFalseVerdicts(t *testing.T) {
	const experiments = 2000
	wrong, rounds := 0, 0
	for seed := range uint64(experiments) {
		e := runUntil(t, seed, 0.02, 0)
		if rounds += e.Rounds; e.Arms[1].Verdict != analysis.Inconclusive {
			wrong++
		}
	}
	t.Logf("%d of %d experiments gave a false verdict, in %d rounds on average", wrong, experiments, rounds/experiments)
	if wrong > experiments/20 {
		t.Error("that is more than 5%")
	}
}
