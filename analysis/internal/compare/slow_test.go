//go:build slow

package compare

import (
	"math"
	"testing"

	"leadfoot/analysis/internal/result"
)

const seededExperiments = 2000

func TestSlowFalseVerdicts(t *testing.T) {
	t.Parallel()
	limit := 0.05 + 2*math.Sqrt(0.05*0.95/seededExperiments)
	for _, size := range [][2]int{{2, 3}, {2, 20}, {6, 3}, {6, 20}} {
		got := 1 - shareOf(seededExperiments, size[0], size[1], 0, func(a result.Arm) bool {
			return a.Verdict == result.Inconclusive
		})
		if t.Logf("%d identical arms, %d rounds: a verdict in %.1f%%", size[0], size[1], 100*got); got > limit {
			t.Errorf("that is above %.1f%%", 100*limit)
		}
	}
}

func TestSlowCoverage(t *testing.T) {
	t.Parallel()
	const effect = -0.03
	for _, arms := range []int{2, 6} {
		got := shareOf(seededExperiments, arms, 20, effect, func(a result.Arm) bool {
			return a.EnergyChange.Low <= effect && effect <= a.EnergyChange.High
		})
		if t.Logf("%d arms: all intervals cover the effect in %.1f%%", arms, 100*got); got < 0.93 || got > 0.97 {
			t.Error("that is outside 93 to 97%")
		}
	}
}

func TestSlowPower(t *testing.T) {
	t.Parallel()
	saves := func(a result.Arm) bool { return a.Verdict == result.Saves }
	got := shareOf(seededExperiments, 2, 20, -0.03, saves)
	if t.Logf("a 3%% saving is found in %.1f%%", 100*got); got < 0.9 {
		t.Error("that is below 90%")
	}

	// What is called detectable is found about four times in five.
	s := result.Sensitivity{}
	for seed := range uint64(200) {
		s.DetectableSaving += noisyExperiment(2, 20, seed, 0).Arms[1].Sensitivity.DetectableSaving / 200
	}
	got = shareOf(seededExperiments, 2, 20, -s.DetectableSaving, saves)
	if t.Logf("the detectable saving of %.1f%% is found in %.1f%%", 100*s.DetectableSaving,
		100*got); math.Abs(got-0.8) > 0.05 {
		t.Error("that is not near 80%")
	}
}
