package stats

import (
	"math/rand/v2"
	"testing"
)

func TestLookingAfterEveryRoundGivesFewFalseVerdicts(t *testing.T) {
	const experiments, rounds = 2000, 100
	random, wrong := rand.New(rand.NewPCG(1, 2)), 0
	for range experiments {
		var s Ratios
		for range rounds {
			s = append(s, 0.02*random.NormFloat64())
			if _, low, high, ok := s.AnyTimeChange(1); ok && (low > 0 || high < 0) {
				wrong++
				break
			}
		}
	}
	// Far fewer would mean that the intervals are wider than they need be.
	if t.Logf("%d of %d", wrong, experiments); wrong > experiments/20 || wrong < experiments/100 {
		t.Errorf("%d of %d experiments gave a false verdict", wrong, experiments)
	}
}

func TestTheNextValueKeepsToItsBound(t *testing.T) {
	random, above := rand.New(rand.NewPCG(3, 4)), 0
	draw := func() float64 { return 100 + random.NormFloat64() }
	for range 2000 {
		if _, high := NextValue([]float64{draw(), draw(), draw(), draw()}); draw() > high {
			above++
		}
	}
	if above < 70 || above > 130 {
		t.Errorf("%d of 2000 were above their bound, and about 100 should be", above)
	}
}
