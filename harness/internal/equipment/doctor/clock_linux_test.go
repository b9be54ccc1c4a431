package doctor

import (
	"strings"
	"testing"
	"time"

	"leadfoot/governor"
)

func TestJudgeClock(t *testing.T) {
	change := func(down, up time.Duration) Finding {
		return judgeChange(governor.Response{LowKHz: 600000, HighKHz: 1500000, Measured: true,
			Down: []time.Duration{down, time.Second, down}, Up: []time.Duration{up, up, up}})
	}
	volts := func(low, middle, high float64) Finding {
		return judgeVolts(map[int]float64{600000: low, 900000: middle, 1200000: high}, true)
	}
	for _, c := range []struct {
		got   Finding
		level Level
		want  string
	}{
		{change(time.Millisecond, 2*time.Millisecond), OK, "1.00 ms from 1500 MHz down to 600 MHz, and 2.00 ms back"},
		{change(time.Millisecond, 9*time.Millisecond), Warn, "shorter than 20.00 ms"},
		{judgeChange(governor.Response{AskedKHz: 600000, StayedKHz: 1500345}), Warn, "600 MHz and stayed at 1500 MHz"},
		{volts(0.8, 0.85, 0.9), OK, "A cap of 900 MHz or less lowers it"},
		{volts(1.2, 1.35, 1.35), Warn, "use cap:600MHz"},
		{volts(0.849, 0.85, 0.85), Warn, "dvfs=1"},
	} {
		if c.got.Level != c.level || !strings.Contains(c.got.Text+c.got.Fix, c.want) {
			t.Errorf("got %+v, want %s and %q", c.got, c.level, c.want)
		}
	}
}
