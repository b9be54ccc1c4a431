package stamp

import (
	"bytes"
	"regexp"
	"time"
)

// A Calendar puts the successive stamps of one file on one scale, although they may lack a date, or have one whose
// order of day and month is not known. The zero Calendar is ready to use.
type Calendar struct {
	// date is the text before the latest time of day, and last is that time.
	date       string
	last, days time.Duration
}

// Read returns the time of the next stamp. It allocates only when the date changes.
func (c *Calendar) Read(text []byte) (time.Duration, bool) {
	s, start, _, ok := find(text)
	if !ok {
		return Hours(text)
	}
	if date := text[:start]; string(date) != c.date || s.Clock < c.last-Day/2 {
		if midnight, dated := Date(date); dated {
			c.date, c.days, c.last = string(date), midnight, s.Clock
			return s.Clock + midnight - s.East, true
		}
		days, known := daysBetween(c.date, string(date))
		if !known && s.Clock < c.last-Day/2 {
			days = Day
		}
		c.date, c.days = string(date), c.days+days
	}
	c.last = s.Clock
	return s.Clock + c.days - s.East, true
}

var (
	dateWords   = regexp.MustCompile(`\d+|[A-Za-z]{3,}`)
	weekday     = regexp.MustCompile(`(?i)^\W*(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*`)
	dateLayouts = []string{
		"2 1 2006", "1 2 2006", "2 1 06", "1 2 06", "06 1 2", "2 Jan 2006", "2 Jan 06", "Jan 2 2006",
		"2 January 2006", "January 2 2006",
	}
)

// daysBetween reads two dates in each order of day and month, and takes the one that puts them closest.
func daysBetween(from, to string) (days time.Duration, known bool) {
	plain := func(date string) string {
		return string(bytes.Join(dateWords.FindAll([]byte(weekday.ReplaceAllString(date, "")), -1), []byte(" ")))
	}
	for _, layout := range dateLayouts {
		a, errA := time.Parse(layout, plain(from))
		b, errB := time.Parse(layout, plain(to))
		if errA != nil || errB != nil {
			continue
		}
		if d := b.Sub(a); !known || d.Abs() < days.Abs() {
			days, known = d, true
		}
	}
	return days, known
}

// Hours reads a time since the start that may go beyond a day, such as 25:00:01.5.
func Hours(text []byte) (time.Duration, bool) {
	c := cursor{text: bytes.TrimSpace(text)}
	hours, digits := c.number(4)
	if digits == 0 || !c.skip(":") {
		return 0, false
	}
	rest := c.text[c.at:]
	if !bytes.ContainsAny(rest, ".,") {
		rest = append(rest[:len(rest):len(rest)], ".0"...)
	}
	minutes, ok := Lapse(rest)
	return hours*time.Hour + minutes, ok
}
