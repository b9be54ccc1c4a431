package figure

import (
	"strings"
	"testing"
)

func TestQuantities(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{SI(0.04123, "J"), "41.2 mJ"},
		{SI(0.99996, "J"), "1.00 J"},
		{SI(0.099996, "J"), "100 mJ"},
		{SI(-2500, "J"), "-2.50 kJ"},
		{SI(0, "W"), "0 W"},
		{SI(-5.55e-17, "J"), "0 J"},
		{Seconds(3600), "3600 s"},
		{Seconds(52e-6), "52.0 µs"},
		{Within(0.0412, 0.00071, "J"), "41.2 ± 0.7 mJ"},
		{Within(8.41234, 0.0062, "J"), "8.412 ± 0.006 J"},
		{Within(8.41234, 1e-9, "J"), "8.4123 ± 0.0001 J"},
		{Within(0.0002, 0.003, "J"), "0.20 ± 3.00 mJ"},
		{Within(0, 0, "J"), "0 J"},
		{Within(0, 0.0021, "J"), "0 ± 2 mJ"},
		{Within(2816.04, 0.12, "J"), "2816.0 ± 0.1 J"},
		{Percent(0.998), "99.8%"},
		{Percent(1), "100%"},
		{Percent(0.045), "4.5%"},
		{Percent(1e-6), "<0.01%"},
		{Bytes(4 << 20), "4 MB"},
		{Bytes(3 << 19), "1.50 MB"},
		{Hertz(1267.2e6), "1267.2 MHz"},
		{Count(1, "cycle"), "1 cycle"},
		{Count(1234567, "cycle"), "1,234,567 cycles"},
		{Count(1, ""), "1"},
		{Count(2000, ""), "2,000"},
		{Shorten("abcdefghij", 5), "ab…ij"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestWrapAndWideText(t *testing.T) {
	word, long := strings.Repeat("a", 38), strings.Repeat("b", 90)
	got := Wrap("N: ", strings.Join([]string{word, word, word + "aa", word, long, "end"}, " \n "))
	want := []string{"N: " + word + " " + word, "  " + word + "aa", "  " + word, "  " + long, "  end"}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Table("ll", [][]string{{"日本", "x"}, {"abc", "y"}}); got[0] != "日本  x" || got[1] != "abc   y" {
		t.Errorf("wide letters give %q", got)
	}
}

func TestTable(t *testing.T) {
	got := Table("lri", [][]string{{"a", "", "1.5 ± 0.1 J"}, {"µµµ", "", "20 ± 3 mJ"}})
	if want := "a    1.5 ± 0.1 J\nµµµ   20 ± 3 mJ"; strings.Join(got, "\n") != want {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
	}
}
