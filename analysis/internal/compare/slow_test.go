//go:build slow

package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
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

// Runs have skewed noise of 2%, each round is up to 30% dearer or cheaper as a whole, and a run
// that is slow by chance also has more cycles. The cost of n cycles is 4 J × (n/40)^power.
func TestSlowSweepIntervalsCover(t *testing.T) {
	t.Parallel()
	const experiments = 600
	for name, c := range map[string]struct {
		cycles               []float64
		rounds               int
		power, lost          float64
		least, most, widestJ float64
	}{
		"two arms":   {[]float64{40, 10}, 6, 1, 0, 0.92, 0.98, 0.35},
		"five arms":  {[]float64{40, 85, 19, 9, 0}, 6, 1, 0, 0.92, 0.98, 0.2},
		"lost runs":  {[]float64{40, 19, 9}, 12, 1, 0.05, 0.92, 0.98, 0.3},
		"bends down": {[]float64{40, 85, 19, 9, 0}, 6, 0.7, 0, 0.92, 1, 2.4},
		"bends up":   {[]float64{40, 85, 19, 9}, 6, 1.3, 0, 0.92, 1, 2.4},
	} {
		var given, covered, halves float64
		for seed := range uint64(experiments) {
			random := rand.New(rand.NewPCG(seed, 7))
			e := swept(sweepPlan(len(c.cycles), c.rounds, seed), c.cycles, func(t plan.Trial, r *measure.Trial) {
				luck := 0.02 * (random.ExpFloat64() - 1)
				*r.EnergyJ = (6+4*math.Pow(*r.CycleCount/40, c.power))*(1+luck) + 3*math.Sin(float64(t.Round))
				*r.CycleCount *= 1 + luck
				if t.Arm == 0 && random.Float64() < c.lost {
					r.Note.Failure = "it failed"
				}
			})
			if s := e.GCCost; s != nil {
				given, halves = given+1, halves+(s.HighJ-s.LowJ)/2
				if s.LowJ <= 4 && 4 <= s.HighJ {
					covered++
				}
			}
		}
		share, half := covered/given, halves/given
		t.Logf("%s: %.1f%% of %.0f intervals cover, and are ± %.2f J on average", name, 100*share, given, half)
		if given < 0.95*experiments || share < c.least || share > c.most || half > c.widestJ {
			t.Errorf("%s: want %v to %v, within ± %v J", name, c.least, c.most, c.widestJ)
		}
	}
}
