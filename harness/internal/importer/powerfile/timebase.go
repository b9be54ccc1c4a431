package powerfile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A timebase gives each row its time in nanoseconds.
type timebase struct {
	// column is nil when rows come at a stated rate.
	column *column
	// began is the first row's wall-clock time, if hasClock.
	began       stamp.Stamp
	hasClock    bool
	description string
	warnings    []recording.Warning

	// wall is set when the column holds a clock's reading and not a number.
	wall bool
	// stopwatch is set when that reading is minutes and seconds.
	stopwatch bool
	// ending completes a reading of two numbers, such as 12:30.
	ending string
	// dateAt is the place of a column that holds the date, or -1.
	dateAt int
	// calendar carries a time of day across midnight. lapsed and hours carry minutes across the hour.
	calendar      stamp.Calendar
	lapsed, hours time.Duration

	// tick is the time between rows at a stated rate; since counts them from base.
	tick  float64
	since int64
	base  int64
}

// shortestStep is the least believable time between rows, in seconds.
const shortestStep = 10e-9

func (ch *chooser) newTimebase(c *column) (tb timebase, err error) {
	tb = timebase{column: c, dateAt: -1}
	if ch.shape(c.index) == clock {
		return tb, tb.startClock(ch)
	}
	return tb, tb.startCounter(ch)
}

var twoNumbers = regexp.MustCompile(`^((?:.*\d[ T_,]+)?\d{1,2}:\d\d)( ?[A-Za-z]{1,4}| ?[-+][\d:]+)?$`)

func (tb *timebase) startClock(ch *chooser) error {
	c, row := tb.column, ch.rows[0]
	tb.wall, tb.dateAt = true, strings.IndexByte(ch.shapes, byte(date))
	if m := twoNumbers.FindStringSubmatch(row[c.index]); m != nil {
		switch isTimeOfDay := tb.dateAt >= 0 || len(m[0]) > len("12:30"); {
		case isTimeOfDay, c.certain && c.unit.symbol == "min":
			tb.ending = ":00"
		case c.certain && c.unit.symbol == "s":
			tb.ending = ".0"
		default:
			return fmt.Errorf("%q in %v may end in minutes or in seconds; pass --time-unit min or --time-unit s",
				m[0], c)
		}
	}
	what := "minutes and seconds"
	if _, tb.stopwatch = stamp.Lapse(tb.completed([]byte(row[c.index]))); !tb.stopwatch {
		what = "time of day"
		if tb.began, tb.hasClock = tb.stampOf(row); tb.began.Dated {
			what = "date and time"
		}
	}
	tb.description = fmt.Sprintf("%v, %s", c, what)
	return nil
}

func (tb *timebase) completed(cell []byte) []byte {
	if tb.ending == "" {
		return cell
	}
	return twoNumbers.ReplaceAll(cell, []byte("${1}"+tb.ending+"${2}"))
}

// clockText returns a row's date and time of day as one text.
func (tb *timebase) clockText(row []string) []byte {
	text := tb.completed([]byte(cellAt(row, tb.column.index)))
	if tb.dateAt >= 0 && !tb.stopwatch {
		return slices.Concat([]byte(cellAt(row, tb.dateAt)+" "), text)
	}
	return text
}

// stampOf returns a row's wall-clock time. Its zone may be in the heading, as in "Time (UTC)".
func (tb *timebase) stampOf(row []string) (stamp.Stamp, bool) {
	if !tb.wall {
		since, ok := tb.fromRow(row)
		return stamp.Unix(time.Duration(since), 0), ok
	}
	s, _, ok := stamp.Find(tb.clockText(row))
	return s.InZoneOf(tb.column.name), ok
}

func (tb *timebase) startCounter(ch *chooser) error {
	c := tb.column
	values := ch.values(c)
	if len(values) < 2 {
		return errTooShort
	}
	var unix unit
	if size, ok := stamp.Epoch(values[0]); ok {
		unix = units[slices.Index([]time.Duration{time.Second, time.Millisecond, time.Microsecond, 1}, size)]
	}
	if !c.certain {
		if err := tb.settleUnit(ch.table, values, unix); err != nil {
			return err
		}
	}
	c.shift = 9 + c.unit.exponent
	tb.description = fmt.Sprintf("%v, %s", c, c.unit.symbol)
	if c.unit == unix {
		tb.began, tb.hasClock = tb.stampOf(ch.rows[0])
		tb.description = fmt.Sprintf("%v, Unix time in %s", c, unix.symbol)
	}
	return nil
}

// settleUnit holds the heading's unit against the first rows' values, or finds the unit if there is none. unix is
// the unit in which those would be a Unix time, if there is one.
func (tb *timebase) settleUnit(t *table, values []float64, unix unit) error {
	c, first, firstCell := tb.column, values[0], t.rows[0][tb.column.index]
	var steps []float64
	for i, v := range values[1:] {
		if v != values[i] {
			steps = append(steps, math.Abs(v-values[i]))
		}
	}
	step := stats.Quantile(steps, 0.5)
	believable := func(u unit) bool {
		return math.Abs(first)*u.size() < 4e9 && (step == 0 || step*u.size() >= shortestStep && step*u.size() <= 86400)
	}
	isUnix := unix.of != "" && believable(unix)
	assumeSeconds := func(why string) {
		c.unit = units[0]
		tb.warnings = append(tb.warnings, warning.UnitAssumed.With(
			fmt.Sprintf("%v has no unit, and was read as seconds%s; --time-unit overrides that", c, why)))
	}
	switch whySeconds := t.whySeconds(values, step); {
	// A counter that has run for weeks and ticks in microseconds is more likely a Unix time.
	case c.unit.of != "" && believable(c.unit) && (!isUnix || c.unit == unix || step*c.unit.size() > 20e-6):
	case c.unit.of != "" && isUnix:
		return fmt.Errorf("%v says %s, but %s looks like a Unix time in %s; if it is, pass --time-unit %s",
			c, c.unit.symbol, firstCell, unix.symbol, unix.flag())
	case c.unit.of != "":
		return fmt.Errorf("%v says %s, but starts at %s and rises by %.3g a row, which is not believable; "+
			"pass the true unit with --time-unit", c, c.unit.symbol, firstCell, step)
	case isUnix:
		c.unit = unix
	case first > 36526 && first < 53000 && step < 0.05:
		return fmt.Errorf("%v has no unit, and %s may be seconds or a spreadsheet's date; "+
			"pass --time-unit s or --time-unit days", c, firstCell)
	case step > 0 && step < 1 && believable(units[0]):
		assumeSeconds("")
	case whySeconds != "" && believable(units[0]):
		assumeSeconds(", since " + whySeconds)
	default:
		return fmt.Errorf("%v has no unit, and a step of %.3g could be in seconds or a fraction of one; "+
			"pass --time-unit s, ms, us or ns", c, step)
	}
	return nil
}

// next returns the time of a row at the stated rate.
func (tb *timebase) next() int64 {
	tb.since++
	return tb.base + int64(float64(tb.since-1)*tb.tick+0.5)
}

// resume moves on to the time at which LabVIEW says that a batch began, if the
// rows so far have not reached it.
func (tb *timebase) resume(at int64) {
	if at > tb.base+int64(float64(tb.since+2)*tb.tick) {
		tb.base, tb.since = at, 0
	}
}

func (tb *timebase) fromNumber(d decimal) (int64, bool) {
	t, ok := d.scaled(tb.column.shift)
	if seconds := tb.column.unit.factor; seconds != 1 {
		return t * seconds, ok && max(t, -t) < largest/seconds
	}
	return t, ok
}

// fromStopwatch follows minutes that gain an hour's place, or that start again
// from zero as a spreadsheet's do.
func (tb *timebase) fromStopwatch(cell []byte) (int64, bool) {
	t, ok := stamp.Lapse(cell)
	if !ok {
		t, ok = stamp.Hours(cell)
		return int64(t), ok
	}
	if tb.lapsed >= 58*time.Minute && tb.lapsed < time.Hour && t < 2*time.Minute {
		tb.hours += time.Hour
	}
	tb.lapsed = t
	return int64(t + tb.hours), true
}

func (tb *timebase) fromClock(text []byte) (int64, bool) {
	if tb.stopwatch {
		return tb.fromStopwatch(text)
	}
	t, ok := tb.calendar.Read(text)
	return int64(t), ok && t < largest
}

func (tb *timebase) fromRow(row []string) (int64, bool) {
	switch {
	case tb.column == nil:
		return tb.next(), true
	case tb.wall:
		return tb.fromClock(tb.clockText(row))
	}
	d, ok := tb.column.read(row)
	if !ok {
		return 0, false
	}
	return tb.fromNumber(d)
}
