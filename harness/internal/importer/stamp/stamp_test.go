package stamp

import (
	"testing"
	"time"
)

func TestSub(t *testing.T) {
	berlin := time.FixedZone("", 3600)
	for _, c := range []struct {
		later, earlier string
		want           time.Duration
	}{
		{"2026-01-05 10:00:01.25", "2026/01/04 10:00:00", Day + 1250*time.Millisecond},
		{"2026-01-05T10:00:01Z", "2026-01-05T05:00:00-05:00", time.Second},
		{"2026-01-05 11:00:02", "2026-01-05 10:00:00 UTC", 2 * time.Second},
		{"Jan  5 00:00:03 pi app[1]:", "2026-01-04 23:59:59", 4 * time.Second},
		{"12:00:00,5 AM", "04/01/2026 11:59:59 pm", 1500 * time.Millisecond},
		{"09:00:00 amplifier on", "09:00:07", -7 * time.Second},
	} {
		a, _, okA := Find([]byte(c.later))
		b, _, okB := Find([]byte(c.earlier))
		if got := a.Sub(b, berlin); !okA || !okB || got != c.want {
			t.Errorf("%q - %q = %v, want %v", c.later, c.earlier, got, c.want)
		}
	}
	for _, text := range []string{"", "12:30", "25:00:00", "a:b:c", "2026-01-05"} {
		if s, _, ok := Find([]byte(text)); ok {
			t.Errorf("Find(%q) = %+v", text, s)
		}
	}
}
