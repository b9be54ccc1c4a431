package measure

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// A Stretch is the time that a user asks about. Where a bound is nil, it reaches to that end of the recording.
type Stretch struct{ From, To *Bound }

// A Bound is one end of a [Stretch].
type Bound struct {
	// Offset counts from the start of the program. It is used if Wall is zero.
	Offset time.Duration
	Wall   time.Time
	// TimeOfDay says that Wall has no date. The start of a stretch then gets its day from the
	// recording, and the end from the start of the stretch.
	TimeOfDay bool
}

// ParseBound reads an offset such as "90s" or "90", or a time on the wall clock. One without a zone is in the
// given one.
func ParseBound(text string, zone *time.Location) (*Bound, error) {
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	if offset, err := time.ParseDuration(text); err == nil && offset >= 0 {
		return &Bound{Offset: offset}, nil
	}
	// Other names of zones are refused, because several zones share one.
	if rest, ok := strings.CutSuffix(text, " UTC"); ok {
		text = rest + "Z"
	}
	for _, date := range []string{"2006-01-02T", "2006-01-02 ", "20060102T", ""} {
		clocks := []string{"15:04:05", "15:04"}
		if date == "20060102T" { // This is how the name of a piece has it.
			clocks = []string{"150405"}
		}
		for _, clock := range clocks {
			for _, offset := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07"} {
				if wall, err := time.ParseInLocation(date+clock+offset, text, zone); err == nil {
					return &Bound{Wall: wall, TimeOfDay: date == ""}, nil
				}
			}
		}
	}
	if wall, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return &Bound{Wall: wall}, nil
	}
	return nil, errors.New("give the time since the start, such as 90s or 1h30m, " +
		"or a time on the clock, such as 14:05, 2026-03-14T14:05:30 or 2026-03-14T13:05:30Z")
}

// An epoch ties a recording's clock to the wall clock, and to the instant from which offsets count.
type epoch struct {
	zero recording.Time
	// wall is the time on the wall clock at the instant at. It is zero if that is not known.
	wall time.Time
	at   recording.Time
}

func (e epoch) wallAt(t recording.Time) time.Time {
	if e.wall.IsZero() {
		return time.Time{}
	}
	return e.wall.Add(t.Sub(e.at))
}

// dated returns the stretch with a date for each time of day. It fails for a stretch that cannot be placed,
// or that is empty.
func (s Stretch) dated(e epoch) (Stretch, error) {
	if (s.From.onClock() || s.To.onClock()) && e.wall.IsZero() {
		return s, errors.New("the recording does not say at what time of day it was made; " +
			"give the time since its start, such as 90s")
	}
	start := e.wallAt(e.zero)
	undated := s.From != nil && s.From.TimeOfDay && s.To != nil && s.To.TimeOfDay
	if s.From = s.From.datedBy(start); s.From.onClock() {
		s.To = s.To.datedBy(s.From.Wall)
	} else {
		s.To = s.To.datedBy(start)
	}
	if undated && !s.To.Wall.After(start) {
		s.From, s.To = &Bound{Wall: s.From.Wall.AddDate(0, 0, 1)}, &Bound{Wall: s.To.Wall.AddDate(0, 0, 1)}
	}
	// An offset of zero is the start.
	atStart := s.To != nil && *s.To == Bound{}
	if atStart || s.From != nil && s.To != nil && s.From.instant(e) >= s.To.instant(e) {
		return s, errors.New("the stretch does not end after it starts; give --to a later time than --from")
	}
	return s, nil
}

func (b *Bound) onClock() bool { return b != nil && !b.Wall.IsZero() }

// datedBy puts a time of day on the day of start, or on the next if it would be more than 12 hours before start.
func (b *Bound) datedBy(start time.Time) *Bound {
	if b == nil || !b.TimeOfDay {
		return b
	}
	start = start.In(b.Wall.Location())
	wall := time.Date(start.Year(), start.Month(), start.Day(),
		b.Wall.Hour(), b.Wall.Minute(), b.Wall.Second(), b.Wall.Nanosecond(), b.Wall.Location())
	if start.Sub(wall) > 12*time.Hour {
		wall = wall.AddDate(0, 0, 1)
	}
	return &Bound{Wall: wall}
}

func (b *Bound) instant(e epoch) recording.Time {
	const farthest = time.Duration(recording.Latest)
	if b.Wall.IsZero() {
		return e.zero.Add(min(b.Offset, farthest))
	}
	return e.at.Add(max(-farthest, min(farthest, b.Wall.Sub(e.wall))))
}

const stretchLabel = "stretch"

// window returns what a dated stretch has of the time from start to end, and whether that is anything.
func (s Stretch) window(e epoch, start, end recording.Time) (w result.Window, some bool) {
	w = result.Window{Label: stretchLabel, Start: start, End: end, Zero: e.zero}
	if s.From != nil {
		w.Start = max(start, s.From.instant(e))
	}
	if s.To != nil {
		w.End = min(end, s.To.instant(e))
	}
	return w, w.Start < w.End
}

// errOutside is for a stretch that misses a recording of the given length.
func errOutside(length time.Duration, start time.Time) error {
	when := ""
	if !start.IsZero() {
		const layout = "2006-01-02T15:04:05Z07:00"
		when = ", from " + start.Local().Format(layout) + " to " + start.Add(length).Local().Format(layout)
	}
	return fmt.Errorf("no part of the run lies between those times; it lasted %s%s",
		figure.Seconds(length.Seconds()), when)
}

// ReadStretch gives the figures of a stretch of the recording, as [Analyser.Summarize] does.
func (a *Analyser) ReadStretch(s Stretch) (*result.Run, error) {
	if s == (Stretch{}) {
		return a.Summarize(a.WholeRun(), Full)
	}
	whole := a.whole
	e := epoch{a.WholeRun().Origin(), whole.File.Header.Created, whole.File.Header.CreatedAt}
	s, err := s.dated(e)
	if err != nil {
		return nil, err
	}
	w, some := s.window(e, whole.Start, whole.End)
	if !some {
		return nil, errOutside(whole.Duration(), e.wallAt(e.zero))
	}
	r, err := a.Summarize(w, Full)
	if err != nil {
		return nil, err
	}
	r.Stretch = &result.Stretch{FromS: w.Seconds(w.Start), ToS: w.Seconds(w.End), Started: e.wallAt(w.Start)}
	return r, nil
}
