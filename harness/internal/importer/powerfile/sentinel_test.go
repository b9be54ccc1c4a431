package powerfile

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestSentinelsAreLeftOut(t *testing.T) {
	for _, c := range []struct{ heading, usual, odd string }{
		{"W", "3.0", "-9999"}, {"W", "3.0", "9999.000"}, {"W", "3.0", "-999.9"}, {"W", "3.0", "-99"},
		{"W", "3.0", "-1"},
		{"W", "3.0", "1e6"}, {"W", "3.0", "-500"}, {"W", "3.0", "65.535"}, {"W", "3.0", `"-9999"`},
		{"power", "3.0", "9999"},
		{"mW", "3000", "-999"}, {"mW", "3000", "65535"}, {"mW", "3000", "4294967295"},
		{"mA,V", "600,5", "-32768,5"}, {"mA,V", "600,5", "600,-9999"}, {"mA,V", "-600,5", "-9999,5"},
	} {
		// The last is a meter that is out for a third of the time.
		for _, out := range [][2]int{{0, 1}, {150, 151}, {100, 200}} {
			r, err := read("time_ms,"+c.heading+"\n"+rows(300, func(i int) string {
				if i >= out[0] && i < out[1] {
					return fmt.Sprint(i, ",", c.odd)
				}
				return fmt.Sprint(i, ",", c.usual)
			}), "", Options{})
			count := out[1] - out[0]
			shown := fmt.Sprintf("left out: %d (line %d:", count, out[0]+2)
			if err != nil || math.Abs(r.MeanW-3) > 1e-9 || r.Rows != 300-count ||
				!strings.Contains(fmt.Sprint(r.Warnings), shown) {
				t.Errorf("%v in rows %v: %+v, %v", c, out, r.Summary, err)
			}
		}
	}
}

func TestSpikesAndNoiseAreKept(t *testing.T) {
	sleep := []string{"3", "-2", "8", "-1", "0", "5", "1", "7", "2", "-1", "4"}
	for spike, warns := range map[string]string{
		"12000": "", "1500000": "", "-40": "", "9999": "readings_doubtful", "65535": "readings_doubtful",
	} {
		// The device sleeps through all the rows from which the layout is learned.
		const n = headLines + 100
		r, err := read("time_ms,uA\n"+rows(n, func(i int) string {
			if i == n-50 {
				return fmt.Sprint(i, ",", spike)
			}
			return fmt.Sprint(i, ",", sleep[i%len(sleep)])
		}), "", Options{Volts: 3, Current: Column{Unit: "uA"}})
		if err != nil || r.Rows != n || r.codes() != warns ||
			math.Abs(r.Meter.Watts(r.samples[n-50])-3e-6*looseNumber(spike)) > 1e-9 {
			t.Errorf("%s: %+v, %v", spike, r.Summary, err)
		}
	}
	r, err := read("time_ms,mW\n0,2000\n1,9999\n2,10400\n3,999\n", "", Options{})
	if err != nil || r.Rows != 4 || r.codes() != "" {
		t.Errorf("nines among their like: %+v, %v", r.Summary, err)
	}
}

func TestFileOfSentinelsIsRefused(t *testing.T) {
	_, err := read("time_ms,W\n"+rows(20, func(i int) string { return fmt.Sprint(i, ",-9999") }), "", Options{})
	if err == nil || !strings.Contains(err.Error(), "no reading") {
		t.Error(err)
	}
}
