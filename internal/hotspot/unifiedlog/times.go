package unifiedlog

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// times is what the decorations of a line say of its time.
type times struct {
	// clock is the finest of them, which may count from anything. resolution is zero if there is none.
	clock, resolution time.Duration
	// uptime and date are zero if the line lacks them.
	uptime time.Duration
	date   time.Time
}

var countPattern = regexp.MustCompile(`^(?:` + number + `s|(\d{1,13})ms|(\d{1,18})ns)$`)

// parseTimes reads decorations such as "[0.054s][info][gc]". The JVM writes them in a fixed order: time,
// utctime, uptime, timemillis, uptimemillis, timenanos and uptimenanos. So the last is the finest.
func parseTimes(decorations string) (t times) {
	// No JVM runs for so long, and every date since 2001 is later.
	const longestUptime = 1e9 * time.Second
	for field := range strings.SplitSeq(strings.Trim(decorations, "[]"), "][") {
		field = strings.TrimSpace(field)
		m := countPattern.FindStringSubmatch(field)
		if m == nil {
			if date, err := time.Parse("2006-01-02T15:04:05.000-0700", field); err == nil && date.Year() > 1970 {
				t.date, t.clock, t.resolution = date, date.Sub(time.Unix(0, 0)), time.Millisecond
			}
			continue
		}
		if m[3] != "" {
			if t.resolution == time.Nanosecond { // The first of two was timenanos.
				t.uptime = decimal(m[3], time.Nanosecond)
			}
			t.clock, t.resolution = decimal(m[3], time.Nanosecond), time.Nanosecond
			continue
		}
		t.clock, t.resolution = decimal(m[1], time.Second)+decimal(m[2], time.Millisecond), time.Millisecond
		if t.clock < longestUptime {
			t.uptime = t.clock
		} else {
			t.date = time.Unix(0, int64(t.clock))
		}
	}
	return t
}

// decimal reads a number that a pattern has matched. It is zero for an empty text.
func decimal(text string, unit time.Duration) time.Duration {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Duration(min(whole, math.MaxInt64/2/int64(unit))) * unit
	}
	x, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return time.Duration(math.Round(x * float64(unit)))
}
