package quantity

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Quantity{
		"12": {12, None}, "1,234,567.5": {1234567.5, None}, "-.5": {-0.5, None}, "1e3": {1000, None},
		"56.20k": {56200, None}, "200ms": {0.2, Seconds}, "812.5µs,": {812.5e-6, Seconds}, "635us": {635e-6, Seconds},
		"1m2.5s": {62.5, Seconds}, "1.50m": {90, Seconds}, " 0.0123 secs\r": {0.0123, Seconds}, "0s": {0, Seconds},
		"120MiB": {120 << 20, Bytes}, "1.5 MB/s": {1.5 * (1 << 20), Bytes}, "99.5%": {0.995, Fraction},
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q is %v (%v), not %v", text, got, err, want)
		}
	}
	for text := range strings.SplitSeq("|ms|1,5|0,123|1.234,5|NaN|Inf|1e999|1e308GB|3 cats|1 2", "|") {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func TestAUnitThatFollowsIsRead(t *testing.T) {
	for texts, want := range map[[2]string]Quantity{
		{"12", "ms, 40ms"}: {0.012, Seconds}, {"1", "m2s\n"}: {62, Seconds}, {"0.5", " secs"}: {0.5, Seconds},
		{"7", " µs"}: {7e-6, Seconds}, {"99", "%"}: {0.99, Fraction}, {"5m", "s"}: {300, Seconds},
		{"12", " requests"}: {12, None}, {"12", " m"}: {12, None}, {"123", ",456"}: {123, None},
	} {
		if got, err := ParseBefore(texts[0], texts[1]); got != want || err != nil {
			t.Errorf("%q is %v (%v), not %v", texts, got, err, want)
		}
	}
}
