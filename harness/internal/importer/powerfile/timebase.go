package powerfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
)

// A timebase gives each row its time in nanoseconds.
type timebase struct {
	// column is nil when rows come at a stated rate.
	column *column
	// wall is set when the column holds a clock's reading and not a number.
	wall bool
	// stopwatch is set when that reading is minutes and seconds.
	stopwatch bool

	// tick is the time between rows at a stated rate; since counts them from base.
	tick  float64
	since int64
	base  int64

	// days and last carry a time of day across midnight, or minutes across the hour.
	days, last time.Duration
}

// The limits of a believable step between rows, in seconds.
const (
	shortestStep = 10e-9
	longestStep  = 120
)

func (f *file) chooseTimebase(ch *chooser) error {
	tb := &f.timebase
	var err error
	if tb.column, err = ch.pickTime(); err != nil {
		return err
	}
	f.Began, f.HasClock = ch.began()
	rate := ch.opts.Rate
	if rate == 0 && tb.column == nil {
		rate = ch.rate()
	}
	switch {
	case rate > 0 && (1/rate < shortestStep || 1/rate > 3600):
		return fmt.Errorf("%g samples a second is not believable; pass the true rate with --rate", rate)
	case rate > 0:
		tb.column, tb.tick = nil, 1e9/rate
		f.Columns = append(f.Columns, fmt.Sprintf("time: none, %.6g rows a second", rate))
		return nil
	case tb.column == nil:
		return fmt.Errorf("no column is known to hold the time; "+
			"name it with --time-column, or pass --rate if rows come evenly. The columns are %s", ch.describeAll())
	case shape(ch.shapes[tb.column.index]) == clock:
		f.startClock(ch)
		return nil
	}
	return f.startCounter(ch.values(tb.column), ch.rows[0][tb.column.index])
}

func (f *file) startClock(ch *chooser) {
	c, row := f.timebase.column, ch.rows[0]
	f.timebase.wall = true
	if _, f.timebase.stopwatch = stamp.Lapse([]byte(row[c.index])); f.timebase.stopwatch {
		f.Columns = append(f.Columns, fmt.Sprintf("time: %v, minutes and seconds", c))
		return
	}
	text, what := row[c.index], "time of day"
	if at := strings.IndexByte(ch.shapes, byte(date)); at >= 0 {
		text = row[at] + " " + text
	}
	if f.Began, _, f.HasClock = stamp.Find([]byte(text)); f.Began.Dated {
		what = "date and time"
	}
	f.Columns = append(f.Columns, fmt.Sprintf("time: %v, %s", c, what))
}

func (f *file) startCounter(values []float64, firstCell string) error {
	c := f.timebase.column
	if len(values) < 2 {
		return errTooShort
	}
	var unix unit
	if size, ok := stamp.Epoch(values[0]); ok {
		unix = units[slices.Index([]time.Duration{time.Second, time.Millisecond, time.Microsecond, 1}, size)]
	}
	if !c.certain {
		if err := f.settleTimeUnit(values, firstCell, unix); err != nil {
			return err
		}
	}
	c.shift = 9 + c.unit.exponent
	what := c.unit.symbol
	if c.unit == unix && !f.HasClock {
		d, _ := c.parse(firstCell)
		since, _ := d.scaled(c.shift)
		f.Began, f.HasClock, what = stamp.Unix(time.Duration(since), 0), true, "Unix time in "+what
	}
	f.Columns = append(f.Columns, fmt.Sprintf("time: %v, %s", c, what))
	return nil
}

// settleTimeUnit holds the header's unit against the first rows' values. unix is
// the unit in which those would be a Unix time, if there is one.
func (f *file) settleTimeUnit(values []float64, firstCell string, unix unit) error {
	c := f.timebase.column
	first := values[0]
	var steps []float64
	for i, v := range values[1:] {
		if v != values[i] {
			steps = append(steps, math.Abs(v-values[i]))
		}
	}
	step := stats.Quantile(steps, 0.5)
	believable := func(u unit) bool {
		size := math.Pow10(u.exponent) * float64(u.seconds)
		return math.Abs(first)*size < 4e9 && (step == 0 || step*size >= shortestStep && step*size <= longestStep)
	}
	isUnix := unix.of != "" && believable(unix)
	whySeconds := f.table.whySeconds(values, step)
	switch {
	// A counter that has run for weeks and ticks in microseconds is a Unix time.
	case c.unit.of != "" && believable(c.unit) &&
		(!isUnix || c.unit == unix || step*math.Pow10(c.unit.exponent) > 20e-6):
	case c.unit.of != "" && isUnix:
		f.warn(warning.UnitCorrected, fmt.Sprintf("%v says %s, but %s can only be a Unix time in %s, and was read so; "+
			"--time-unit overrides that", c, c.unit.symbol, firstCell, unix.symbol))
		c.unit = unix
	case c.unit.of != "":
		return fmt.Errorf("%v says %s, but starts at %s and rises by %.3g a row, which is not believable; "+
			"pass the true unit with --time-unit", c, c.unit.symbol, firstCell, step)
	case isUnix:
		c.unit = unix
	case first > 36526 && first < 53000 && step < 0.01:
		return fmt.Errorf("%v has no unit, and %s may be seconds or a spreadsheet's date; "+
			"pass --time-unit s or --time-unit days", c, firstCell)
	case step > 0 && step < 1 && believable(units[0]):
		c.unit = units[0]
		f.warn(warning.UnitAssumed, fmt.Sprintf("%v has no unit, and was read as seconds; --time-unit overrides that",
			c))
	case whySeconds != "" && believable(units[0]):
		c.unit = units[0]
		f.warn(warning.UnitAssumed, fmt.Sprintf("%v has no unit, and was read as seconds, since %s; "+
			"--time-unit overrides that", c, whySeconds))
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
	if seconds := tb.column.unit.seconds; seconds != 1 {
		return t * seconds, ok && max(t, -t) < largest/seconds
	}
	return t, ok
}

// fromStopwatch follows minutes that gain an hour's place, or that start again
// from zero as a spreadsheet's do.
func (tb *timebase) fromStopwatch(cell []byte) (int64, bool) {
	t, ok := stamp.Lapse(cell)
	if !ok {
		s, _, found := stamp.Find(cell)
		return int64(s.Clock), found && !s.Dated
	}
	if tb.last >= 58*time.Minute && tb.last < time.Hour && t < 2*time.Minute {
		tb.days += time.Hour
	}
	tb.last = t
	return int64(t + tb.days), true
}

func (tb *timebase) fromClock(cell []byte) (int64, bool) {
	if tb.stopwatch {
		return tb.fromStopwatch(cell)
	}
	s, _, ok := stamp.Find(cell)
	if !ok {
		return 0, false
	}
	if !s.Dated {
		if s.Clock < tb.last-stamp.Day/2 {
			tb.days += stamp.Day
		}
		tb.last = s.Clock
		s.Clock += tb.days
	}
	return int64(s.Clock - s.East), s.Clock < largest
}

func (tb *timebase) fromCell(cell string) (int64, bool) {
	if tb.wall {
		return tb.fromClock([]byte(cell))
	}
	d, ok := tb.column.parse(cell)
	if !ok {
		return 0, false
	}
	return tb.fromNumber(d)
}

// headTimes returns the times of the first rows, and leaves the timebase as it is.
func (tb timebase) headTimes(rows [][]string) (times []int64) {
	for _, row := range rows {
		if tb.column == nil {
			times = append(times, tb.next())
		} else if t, ok := tb.fromCell(row[tb.column.index]); ok {
			times = append(times, t)
		}
	}
	return times
}
