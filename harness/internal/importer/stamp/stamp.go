// Package stamp reads wall-clock times as logs and meter files spell them.
package stamp

import (
	"bytes"
	"time"
)

// Day is the period after which a time of day repeats.
const Day = 24 * time.Hour

// A Stamp is a reading of a wall clock, with as much as its text tells.
type Stamp struct {
	// Clock is what the clock showed: the time since 1970 began on that clock
	// if Dated, and otherwise since midnight.
	Clock time.Duration
	// Dated is set for a date that starts with its year. No other order can be
	// read safely, and the time of day suffices to order rows and match files.
	Dated bool
	// East is the clock's lead over UTC, if Zoned.
	East  time.Duration
	Zoned bool
	// Zone is a name that does not say by itself what that lead is. See [Stamp.Settled].
	Zone string
	// Resolution is the value of the last digit.
	Resolution time.Duration
}

// Unix returns the stamp of a time since the Unix epoch.
func Unix(since, resolution time.Duration) Stamp {
	return Stamp{Clock: since, Dated: true, Zoned: true, Resolution: resolution}
}

// Epoch returns the unit in which count is a Unix time from 2001 to 2049.
func Epoch(count float64) (unit time.Duration, ok bool) {
	for unit = time.Second; unit > 0; unit /= 1000 {
		if seconds := count * unit.Seconds(); seconds >= 1e9 && seconds < 2.5e9 {
			return unit, true
		}
	}
	return 0, false
}

// Sub returns the time from u to s. Two stamps without zones are taken to be in
// the same one, and a single one to be in local. Where a date is missing, the
// answer is the one within half a day.
func (s Stamp) Sub(u Stamp, local *time.Location) time.Duration {
	switch {
	case s.Zoned && !u.Zoned:
		u.East = s.eastIn(local)
	case u.Zoned && !s.Zoned:
		s.East = u.eastIn(local)
	}
	d := (s.Clock - s.East) - (u.Clock - u.East)
	if !s.Dated || !u.Dated {
		d -= d.Round(Day)
	}
	return d
}

func (s Stamp) eastIn(zone *time.Location) time.Duration {
	at := time.Now()
	if s.Dated {
		at = time.Unix(0, int64(s.Clock-s.East))
	}
	_, seconds := at.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// Time returns the instant, or the zero time for a stamp without a date.
func (s Stamp) Time(local *time.Location) time.Time {
	if !s.Dated {
		return time.Time{}
	}
	if !s.Zoned {
		s.East = s.eastIn(local)
	}
	return time.Unix(0, int64(s.Clock-s.East)).UTC()
}

// Find reads the first time of day in text, with the date before it and the
// zone after it. end is the index of the first byte after them. It does not
// allocate, since a power file has a stamp in each of its millions of rows.
func Find(text []byte) (s Stamp, end int, ok bool) {
	s, start, end, ok := find(text)
	if midnight, dated := Date(text[:start]); dated {
		s.Clock, s.Dated = s.Clock+midnight, true
	}
	return s, end, ok
}

// find leaves out the date, and also returns where the time of day starts.
func find(text []byte) (s Stamp, start, end int, ok bool) {
	for from := 0; ; {
		colon := bytes.IndexByte(text[from:], ':')
		if colon < 0 {
			return Stamp{}, 0, 0, false
		}
		colon += from
		start = colon
		for start > 0 && colon-start < 2 && isDigit(text[start-1]) {
			start--
		}
		c := cursor{text, start}
		// The hours of 100:05:09 are no hour of the day.
		isLapse := start == 1 && isDigit(text[0])
		if s, ok = c.timeOfDay(); ok && !isLapse {
			c.zone(&s)
			return s, start, c.at, true
		}
		from = colon + 1
	}
}

// Date reads a date such as 2025-03-28 at the end of text, and returns the time
// from 1970 to that day's start.
func Date(text []byte) (time.Duration, bool) {
	text = bytes.TrimRight(text, "Tt _,")
	start := len(text)
	inDate := func(c byte) bool { return isDigit(c) || c == '-' || c == '.' || c == '/' }
	for start > 0 && len(text)-start < len("2006-01-02") && inDate(text[start-1]) {
		start--
	}
	c := cursor{text, start}
	year, digits := c.number(4)
	if digits != 4 || year < 1970 || year > 2200 || !c.skip("-/.") {
		return 0, false
	}
	month, _ := c.number(2)
	c.skip("-/.")
	day, _ := c.number(2)
	if month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	return time.Duration(time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC).UnixNano()), true
}

// Lapse reads text that is minutes and seconds, such as 05:09.250. Without the
// fraction it could as well be hours and minutes, and is declined.
func Lapse(text []byte) (time.Duration, bool) {
	c := cursor{text: bytes.TrimSpace(text)}
	minutes, digits := c.number(5)
	if digits == 0 || !c.skip(":") {
		return 0, false
	}
	seconds, digits := c.number(2)
	if digits != 2 || seconds > 60 || !c.skip(".,") {
		return 0, false
	}
	fraction, digits := c.number(9)
	for range 9 - digits {
		fraction *= 10
	}
	return minutes*time.Minute + seconds*time.Second + fraction, digits > 0 && c.at == len(c.text)
}

func isDigit(b byte) bool { return b-'0' <= 9 }

type cursor struct {
	text []byte
	at   int
}

// skip passes over one byte if it is among the given ones.
func (c *cursor) skip(among string) bool {
	for i := 0; i < len(among) && c.at < len(c.text); i++ {
		if c.text[c.at] == among[i] {
			c.at++
			return true
		}
	}
	return false
}

// word passes over w, and a space before it, unless a letter follows.
func (c *cursor) word(w string) bool {
	next := *c
	next.skip(" ")
	rest := next.text[next.at:]
	letterFollows := len(rest) > len(w) && (rest[len(w)]|0x20)-'a' < 26
	if len(rest) < len(w) || letterFollows || !bytes.EqualFold(rest[:len(w)], []byte(w)) {
		return false
	}
	c.at = next.at + len(w)
	return true
}

func (c *cursor) number(most int) (n time.Duration, digits int) {
	for ; digits < most && c.at < len(c.text) && isDigit(c.text[c.at]); digits++ {
		n = 10*n + time.Duration(c.text[c.at]-'0')
		c.at++
	}
	return n, digits
}

func (c *cursor) timeOfDay() (Stamp, bool) {
	hour, hourDigits := c.number(2)
	c.skip(":")
	minute, minuteDigits := c.number(2)
	if hourDigits == 0 || minuteDigits == 0 || !c.skip(":") {
		return Stamp{}, false
	}
	second, digits := c.number(2)
	if digits == 0 || hour > 23 || minute > 59 || second > 60 {
		return Stamp{}, false
	}
	s := Stamp{Clock: minute*time.Minute + second*time.Second, Resolution: time.Second}
	if c.at+1 < len(c.text) && isDigit(c.text[c.at+1]) && c.skip(".,:") {
		fraction, digits := c.number(9)
		for range digits {
			s.Resolution /= 10
		}
		s.Clock += fraction * s.Resolution
		for c.at < len(c.text) && isDigit(c.text[c.at]) {
			c.at++
		}
	}
	switch {
	case c.word("am"):
		hour %= 12
	case c.word("pm"):
		hour = hour%12 + 12
	}
	s.Clock += hour * time.Hour
	return s, true
}
