//go:build slow

package align

import (
	"testing"
	"time"
)

func TestSlowFindOverManySeeds(t *testing.T) {
	t.Parallel()
	const seeds = 12
	for name, s := range scenes() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var worst time.Duration
			covered := 0
			for seed := range uint64(seeds) {
				miss, m := check(t, s, seed)
				if worst = max(worst, miss); miss <= 2*m.Error {
					covered++
				}
				checkUnrelated(t, s, seed)
			}
			t.Logf("worst miss %v; %d of %d within twice the stated error", worst, covered, seeds)
			if covered < seeds*85/100 {
				t.Error("the stated error is too small")
			}
		})
	}
}

func TestSlowChanceMatchesOfFewCycles(t *testing.T) {
	t.Parallel()
	for seed := range uint64(600) {
		s := ordinary
		s.cycles = minSpans + int(seed%12)
		checkUnrelated(t, s, seed)
	}
}

func TestSlowLongRuns(t *testing.T) {
	t.Parallel()
	busy, patterns := ordinary, scenes()["load pattern"]
	busy.cycles, patterns.quietInBetween = 12000, time.Hour
	for _, s := range []scene{busy, patterns} {
		miss, m := check(t, s, 1)
		t.Logf("off by %v: %+v", miss, m)
	}
}
