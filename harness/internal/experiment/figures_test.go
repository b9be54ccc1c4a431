package experiment

import (
	"strings"
	"testing"
)

// The patterns are those of the manual, and the lines are in the formats of vegeta, hey and wrk.
func TestFiguresOfLoadGenerators(t *testing.T) {
	const (
		vegeta = "Latencies     [min, mean, 50, 90, 95, 99, max]  98.3µs, 1.2ms, 410µs, 2ms, 3.5ms, 1m2s, 1m3s\n" +
			"Success       [ratio]                           99.50%\n"
		hey = "  Requests/sec:\t4,567.5\n\nLatency distribution:\n  95% in 0.0031 secs\n  99% in 0.0125 secs\n"
		wrk = "     90%    1.20ms\n     99%  635.50us\n    Req/Sec    56.20k     8.07k   62.00k    86.54%\n"
	)
	for _, c := range []struct {
		output, pattern string
		value           float64
		unit            string
	}{
		{vegeta, `^Latencies.* (\S+), \S+$`, 62, "s"}, {vegeta, `^Success.* (\S+%)`, 0.995, "fraction"},
		{hey, `99%+ in (\S+ secs)`, 0.0125, "s"}, {hey, `in ([\d.]+)`, 0.0125, "s"}, {hey, `sec:\s+(\S+)`, 4567.5, ""},
		{wrk, `^ +99% +(\S+)`, 635.5e-6, "s"}, {wrk, `Req/Sec +(\S+)`, 56200, ""},
		{strings.ReplaceAll(vegeta, "\n", " \r\n"), `^Latencies.* (\S+), \S+$`, 62, "s"},
		{"working\rp99 5ms\r", `^p99 (\S+)$`, 0.005, "s"}, {"7,120,345,9\n", `^\d+,(\d+),`, 120, ""},
		{"p99 12. 5 errors", `p99 (\d+)`, 12, ""}, {"p99 12ms", `p99( \S+)`, 0.012, "s"},
	} {
		r, err := newFigureReader([]string{"x=" + c.pattern})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := r.read([]byte(c.output)); err != nil || got[0].Value != c.value || got[0].Unit != c.unit {
			t.Errorf("%s gives %v (%v)", c.pattern, got, err)
		}
	}
}

func TestAFigureKeepsItsKindOfUnit(t *testing.T) {
	r, err := newFigureReader([]string{`x=x (\S+)|(?:none)`})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"x 0", ""}, {"x 5ms", ""}, {"x 1.5s", ""}, {"x 0", ""}, {"x 7", "is a plain number, and was a time before"},
		{"x many", "not a number"}, {"none", "nothing that was printed matches"},
	} {
		_, err := r.read([]byte(c[0]))
		if (err == nil) != (c[1] == "") || err != nil && !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q: %v", c[0], err)
		}
	}
}

func TestAPartOfANumberIsRefused(t *testing.T) {
	for _, c := range [][2]string{
		{"p99 12.5ms", `(\d+)ms`}, {"p99 12.5ms", `p99 (\d+)`}, {"p99 125ms", `p99.*(\d+)ms`}, {"1m2.5s", `([\d.]+)s`},
		{"rate 4,567.5", `rate ([\d.]+)`}, {"4,567.5 req", `([\d.]+) req`}, {"p99 1.5e-03", `p99 ([\d.]+)`},
	} {
		r, err := newFigureReader([]string{"x=" + c[1]})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := r.read([]byte(c[0])); err == nil || !strings.Contains(err.Error(), "only a part of a number") {
			t.Errorf("%s in %q gives %v (%v)", c[1], c[0], got, err)
		}
	}
}
