package measure

import (
	"testing"
	"time"
)

func TestSpellingsOfAStretch(t *testing.T) {
	zone := time.FixedZone("", 3600)
	e := epoch{zero: 1e9, at: 1e9, wall: time.Date(2026, 3, 14, 20, 0, 0, 0, zone)}
	// want has the times since the recording's start. It is empty for a refusal.
	for _, c := range []struct{ from, to, want string }{
		{"1.5", "90", "1.5s 1m30s"},
		{"2026-03-14 20:05", "2026-03-14 19:06:30 UTC", "5m0s 6m30s"},
		{"2026-03-14 21:05:00 +0200", "2026-03-14T21:06+02", "5m0s 6m0s"},
		{"20260314T190500Z", "2026-03-14 19:06:00+00:00", "5m0s 6m0s"},
		{"19:30", "20:30", "-30m0s 30m0s"},
		{"23:00", "01:00", "3h0m0s 5h0m0s"},
		{"07:00", "09:00", "11h0m0s 13h0m0s"},
		{"14:00", "14:30", "18h0m0s 18h30m0s"},
		{"2026-03-16T14:00", "14:30", "42h0m0s 42h30m0s"},
		{"21:30", "21:00", ""},
		{"2026-03-14 20:05 CST", "1h", ""},
		{"", "1h", ""},
		{"1.2.3", "1h", ""},
	} {
		got := ""
		from, fromErr := ParseBound(c.from, zone)
		to, toErr := ParseBound(c.to, zone)
		if s, err := (Stretch{from, to}).dated(e); fromErr == nil && toErr == nil && err == nil {
			got = s.From.instant(e).Sub(e.zero).String() + " " + s.To.instant(e).Sub(e.zero).String()
		}
		if got != c.want {
			t.Errorf("from %q to %q is %q, want %q", c.from, c.to, got, c.want)
		}
	}
}
