package stats

import (
	"math/rand/v2"
	"testing"
)

func TestGroupsDiffer(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	alarms := func(shift float64) (count int) {
		for range 2000 {
			groups := make([]Ratios, 4) // One stays empty.
			for i := range 12 {
				groups[i%3] = append(groups[i%3], r.NormFloat64()+shift*float64(i%3/2))
			}
			if GroupsDiffer(groups, 1) {
				count++
			}
		}
		return count
	}
	if alike, apart := alarms(0), alarms(4); alike < 70 || alike > 130 || apart < 1950 {
		t.Errorf("of 2000, %d alike groups differ and %d with one apart", alike, apart)
	}
}
