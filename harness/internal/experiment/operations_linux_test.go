package experiment

import (
	"fmt"
	"strings"
	"testing"
)

func TestCount(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"", "goos: linux\nBenchmarkA-4 \t 100\t 5 ns/op\nBenchmarkB 20 7 ns/op\nPASS\n", "120"},
		{"", "BenchmarkA-4 \t2026/01/02 10:00:00 opened 3 files\nagain\n     200\t   5.5 ns/op\t 1 B/op\n", "200"},
		{"", "BenchmarkA\t...     200\t 5 ns/op\nBenchmarkB\t--- FAIL\nBenchmarkC\t30\t 1 ns/op\n", "230"},
		{"", "Benchmarking 12 things\n", "0"},
		{`(\d+) requests in`, "5 requests in 1s\r\n912 requests in 10s\r\n", "912"},
		{`^done: (\S+)$`, "done: 1,234,567\n", "1.234567e+06"},
		{`^done: (\S+)$`, "done: 12,5\n", "not a count"},
		{`(\d+) ok`, "0 ok", "not a count"},
		{`(\d+) ok`, "refused", "nothing that was printed matches"},
		{`\d+`, "", "needs one group"},
	} {
		counter, err := newCounter(c.pattern)
		count := 0.0
		if err == nil {
			count, _, err = counter.Count([]byte(c.text))
		}
		if err == nil && fmt.Sprint(count) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, %v; want %s", c.pattern, c.text, count, err, c.want)
		}
	}
}

func TestCountKeepsBenchmarksApart(t *testing.T) {
	const same = "BenchmarkA-4 100 5 ns/op\nBenchmarkA-4 50 5 ns/op\n"
	for text, want := range map[string]string{same: "[]", same + "BenchmarkB-4 20 7 ns/op\n": "[150 20]"} {
		if _, parts, err := (counter{}).Count([]byte(text)); err != nil || fmt.Sprint(parts) != want {
			t.Errorf("%q: got %v, %v", text, parts, err)
		}
	}
}
