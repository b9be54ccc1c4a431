package stats

import (
	"math"
	"testing"
)

func TestCriticalValues(t *testing.T) {
	// Student's t at 0.975; and with five comparisons, near the normal at 0.99490.
	for _, c := range []struct {
		rounds, family int
		want           float64
	}{{20, 1, 2.093}, {5, 1, 2.776}, {100_000, 5, 2.569}} {
		if got := critical(c.rounds, c.family); math.Abs(got-c.want) > 0.001 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestRoundsAreJustEnough(t *testing.T) {
	s := Ratios{-0.03, 0, 0.03}
	// With a standard deviation of 3%, the normal approximation gives 70.
	if n := s.Rounds(0.01, 1); n < 70 || n > 73 || s.Detectable(n, 1) > 0.01 || s.Detectable(n-1, 1) <= 0.01 {
		t.Errorf("got %d rounds", n)
	}
}

func TestAddTakesOnlyPositivePairs(t *testing.T) {
	var s Ratios
	for _, pair := range [][2]float64{{0, 1}, {1, 0}, {-1, -2}, {1, -1}, {math.NaN(), 1}, {2, 2}} {
		s.Add(pair[0], pair[1])
	}
	if len(s) != 1 || s[0] != 0 {
		t.Errorf("got %v", s)
	}
}
