package powerfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
)

// A file may have several columns of times, and a rate in its header. The steadiest of them spaces the rows, a wall
// clock places them, and the user is asked if they disagree.

// A timeSeries is a timebase with the times of the first rows.
type timeSeries struct {
	timebase
	times []int64
	// step is the usual time between rows that differ. steadiness is the share of rows that come about that far apart.
	step       int64
	steadiness float64
}

func (tb timebase) series(rows [][]string) timeSeries {
	s := timeSeries{timebase: tb}
	var steps []int64
	for _, row := range rows {
		t, ok := tb.fromRow(row)
		if n := len(s.times); n > 0 && ok && t > s.times[n-1] {
			steps = append(steps, t-s.times[n-1])
		}
		if ok {
			s.times = append(s.times, t)
		}
	}
	if len(steps) > 0 {
		s.step = stats.Quantile(steps, 0.5)
		steady := slices.DeleteFunc(steps, func(step int64) bool { return isUneven(step, s.step) })
		s.steadiness = float64(len(steady)) / float64(len(rows)-1)
	}
	return s
}

func isUneven(step, usual int64) bool { return step < usual/2 || step-usual > usual/2 }

// agreesWith reports whether two series keep the same pace, apart from a few jumps of a clock that was set.
func (s timeSeries) agreesWith(other timeSeries) bool {
	if len(s.times) != len(other.times) {
		return false
	}
	coarser, jumps, apart := max(s.step, other.step), 0, int64(0)
	for i := 1; i < len(s.times); i++ {
		d := (s.times[i] - s.times[i-1]) - (other.times[i] - other.times[i-1])
		if isJump := max(d, -d) > 2*coarser+int64(100*time.Millisecond); isJump && jumps < 3 && s.hasClock {
			jumps++
		} else {
			apart += d
		}
	}
	return max(apart, -apart) <= (other.times[len(other.times)-1]-other.times[0])/100+coarser
}

// rises tells a time from an interval, such as dt, which has a unit of time too.
func (ch *chooser) rises(i int) bool {
	if ch.shape(i) == clock {
		return true
	}
	values := make([]float64, len(ch.rows))
	for r, row := range ch.rows {
		values[r] = looseNumber(row[i])
	}
	rises, falls := risesAndFalls(values)
	return rises > 2*falls || falls > 0 && rises == 0
}

// timeSeries reads each column that may hold the time, the steadiest first. Of two as steady, a wall clock comes
// second, since it may be set. err explains the first column that cannot be read.
func (ch *chooser) timeSeries() (all []timeSeries, err error) {
	for _, i := range ch.holding(timing) {
		var tb timebase
		c, problem := ch.column(i, timing, Column{Unit: ch.opts.Time.Unit})
		if problem == nil {
			tb, problem = ch.newTimebase(c)
		}
		if rises := ch.rises(i); problem == nil && (rises || ch.labels[i].unit.of == "") {
			all = append(all, tb.series(ch.rows))
		} else if rises {
			err = cmp.Or(err, problem)
		}
	}
	// Beside a wall clock, a time that keeps starting again is a part of it, such as the fraction of a second.
	if slices.ContainsFunc(all, func(s timeSeries) bool { return s.hasClock }) {
		all = slices.DeleteFunc(all, func(s timeSeries) bool {
			_, falls := risesAndFalls(s.times)
			return !s.hasClock && falls > 2
		})
	}
	rank := func(s timeSeries) float64 {
		if s.hasClock {
			return s.steadiness - 1e-9
		}
		return s.steadiness
	}
	slices.SortStableFunc(all, func(a, b timeSeries) int { return cmp.Compare(rank(b), rank(a)) })
	return all, err
}

func (f *file) chooseTimebase(ch *chooser) (chosen timeSeries, err error) {
	all, unreadable := ch.timeSeries()
	rate, stated := cmp.Or(ch.opts.Rate, ch.rate()), ch.opts.Time.Name != "" || ch.opts.Rate != 0
	switch {
	case ch.opts.Time.Name != "":
		chosen, err = ch.namedTime()
	case rate > 0 && (ch.opts.Rate > 0 || len(all) == 0 || all[0].step == 0):
		if 1/rate < shortestStep || 1/rate > stamp.Day.Seconds() {
			return chosen, fmt.Errorf("%g samples a second is not believable; pass the true rate with --rate", rate)
		}
		chosen = timebase{tick: 1e9 / rate, description: fmt.Sprintf("none, %.6g rows a second", rate)}.series(ch.rows)
	case len(all) > 0:
		chosen, err = all[0], ch.checkTimesAgree(all, rate)
	default:
		err = cmp.Or(unreadable, fmt.Errorf("no column is known to hold the time; "+
			"name it with --time-column, or pass --rate if rows come evenly. The columns are %s", ch.describeAll()))
	}
	if err != nil {
		return chosen, err
	}
	f.timebase, f.Began, f.HasClock = chosen.timebase, chosen.began, chosen.hasClock
	f.Columns = append(f.Columns, "time: "+chosen.description)
	f.Warnings = append(f.Warnings, chosen.warnings...)
	if chosen.column != nil {
		ch.taken = append(ch.taken, chosen.column.index)
	}
	if began, ok := ch.began(); ok {
		f.Began, f.HasClock = began, true
	} else if i := slices.IndexFunc(all, func(s timeSeries) bool { return s.hasClock }); i >= 0 && !f.HasClock &&
		(!stated || ch.opts.Rate > 0 || all[i].agreesWith(chosen)) {
		f.placeByClock(all[i], chosen)
	}
	return chosen, nil
}

func (ch *chooser) namedTime() (timeSeries, error) {
	c, err := ch.pick(timing, ch.opts.Time, nil)
	if err != nil {
		return timeSeries{}, err
	}
	tb, err := ch.newTimebase(c)
	if err != nil {
		return timeSeries{}, err
	}
	return tb.series(ch.rows), nil
}

// checkTimesAgree holds the first of the series against the others, and against the rate in the header.
func (ch *chooser) checkTimesAgree(all []timeSeries, rate float64) error {
	best := all[0]
	for _, other := range all[1:] {
		// A meter's own timer may stop while the load is low.
		isTimer := best.hasClock && !other.hasClock && other.steadiness < best.steadiness
		if !isTimer && other.step > 0 && !other.agreesWith(best) {
			return fmt.Errorf("several columns could be the time, and they disagree: %s; choose one with --time-column",
				ch.describe([]int{best.column.index, other.column.index}))
		}
	}
	// Times that were measured may well differ from the rate that was asked for. Those that were computed may not.
	n := len(best.times) - 1
	isComputed := !best.hasClock && n > 0 && math.Abs(float64(best.times[n]-best.times[0])/float64(n)-
		float64(best.step)) < float64(best.step)/1e4
	if own := 1e9 / float64(best.step); rate > 0 && isComputed && math.Abs(own/rate-1) > 0.005 {
		return fmt.Errorf("the header says %.6g samples a second, but %v rises at %.6g; "+
			"pass --rate %.6g to believe the header, or --time-column %d to believe the column",
			rate, best.column, own, rate, best.column.index+1)
	}
	return nil
}

// placeByClock gives the rows the wall-clock time of another column than the one that spaces them.
func (f *file) placeByClock(wall, chosen timeSeries) {
	f.wallClock, f.Began, f.HasClock = &wall, wall.began, true
	f.Columns = append(f.Columns, "wall clock: "+wall.description)
	// A clock with too few digits is exact at the row where it ticks.
	i := slices.IndexFunc(wall.times, func(t int64) bool { return t != wall.times[0] })
	if i > 0 && i < len(chosen.times) && wall.step > 2*chosen.step {
		f.Began.Clock += time.Duration((wall.times[i] - wall.times[0]) - (chosen.times[i] - chosen.times[0]))
	}
}

// checkWallClock holds the wall clock of the last row against the time since the first. If the clock was set in
// between, its later reading is the one to believe.
func (f *file) checkWallClock(lastRow []string, elapsed time.Duration, stalled bool) error {
	last, ok := f.wallClock.stampOf(lastRow)
	expected := f.Began
	expected.Clock += elapsed
	step := last.Sub(expected, time.UTC)
	if !ok || step.Abs() <= 2*time.Duration(f.wallClock.step)+250*time.Millisecond+elapsed/2000 {
		return nil
	}
	if stalled {
		return fmt.Errorf("%v stands still for %v while %v goes on; choose one with --time-column",
			f.timebase.column, step.Round(time.Millisecond), f.wallClock.column)
	}
	f.Began.Clock += step
	f.warn(warning.ClockStepped, fmt.Sprintf("the wall clock in %v moves by %v more than the rows' own time, "+
		"as when a clock is set; the file was placed by its last row",
		f.wallClock.column, step.Round(time.Millisecond)))
	return nil
}
