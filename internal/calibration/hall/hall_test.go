package hall

import (
	"math"
	"strings"
	"testing"
)

func TestCurve(t *testing.T) {
	for _, c := range []struct {
		name                string
		supply, volts, amps float64
	}{
		{"ACS714", 5, 2.685, 1},
		{"acs712-5A", 5, 2.315, -1},
		{"acs712-30", 5, 3.16, 10},
		{"acs712", 4.5, 2.25 + 0.1665, 1},
		{"acs723-10au", 5, 0.9, 1},
		{"acs724-2p5ab", 5, 3.3, 1},
	} {
		s, err := Lookup(c.name)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Curve(c.supply).At(c.volts); math.Abs(got-c.amps) > 1e-9 {
			t.Errorf("%s: %v V is %v A, want %v", c.name, c.volts, got, c.amps)
		}
		if got := s.Volts(c.amps, c.supply); math.Abs(got-c.volts) > 1e-9 {
			t.Errorf("%s: %v A is %v V, want %v", c.name, c.amps, got, c.volts)
		}
	}
	if _, err := Lookup("acs758"); err == nil || !strings.Contains(err.Error(), "acs712-20") {
		t.Errorf("an unknown sensor gave %v, want the list of known ones", err)
	}
}
