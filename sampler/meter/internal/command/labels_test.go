package command

import (
	"slices"
	"strings"
	"testing"
)

func TestLabels(t *testing.T) {
	for _, c := range []struct{ value, unit, supply, lines, want string }{
		{"I1", "A", "V1", "I1: 1 A\nV1: 5.100 V DC\nI1: 812.0 mA DC\nI11: 3 A\nV1: 900 mV\nI1: 1.2 A\nI1: 40 µA",
			"5.100000000,0.812000000 0.900000000,1.200000000 0.900000000,0.000040000"},
		{"Power", "W", "", `{"ApparentPower":9,"PowerFactor":0.5,"Power":4.25,"Voltage":230}`, "4.250000000"},
		{"apower", "W", "", `  "apower": 3e0,` + "\n" + `"apower": null`, "3.000000000"},
		{"P", "W", "", "P=1.5kW\nP=-.5 W\nP=7 Watts\nP: inf W", "1500.000000000 -0.500000000 7.000000000"},
		{"P1", "A", "", "P1: 5.1 V DC\nP1: 12 mV\nP1: 3 mAh", ""}, // A multimeter's dial is in the wrong place.
	} {
		l, text := NewLabels(c.value, c.unit, c.supply), []byte{}
		for line := range strings.SplitSeq(c.lines, "\n") {
			text = l.translate(text, []byte(line))
		}
		if got := strings.Join(strings.Fields(string(text)), " "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.lines, got, c.want)
		}
	}
}

func TestSplitExpandsNothing(t *testing.T) {
	got, err := Split(`curl "a b" $HOME * http://plug/cm?a=1&b=2,3`)
	if want := []string{
		"curl", "a b", "$HOME", "*", "http://plug/cm?a=1&b=2,3",
	}; err != nil || !slices.Equal(got, want) {
		t.Errorf("%q, %v", got, err)
	}
}
