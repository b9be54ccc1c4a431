package powerfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"leadfoot/internal/stats"
	"leadfoot/recording"
)

const (
	batchSize = 4096
	// maxGroup bounds the rows that may share one stamp.
	maxGroup = 1 << 20
	// gapSteps is how many of the file's longer steps make a gap.
	gapSteps = 5
)

// A spacing says how far apart a file's times are, in nanoseconds.
type spacing struct {
	// period is the mean time between rows.
	period float64
	// Rows at most close apart form a group, whose stamps are not their own.
	close int64
	// step is the usual time between groups, and gap the longest without a hole.
	step, gap int64
	// grouped is set when many rows share their stamp or nearly so.
	grouped bool
	// truncated is set when that comes from a clock with too few digits, so that
	// rows come after their stamp. In a burst from a USB link they come before.
	truncated bool
}

func measureSpacing(times []int64) (spacing, error) {
	var steps []int64
	for i := 1; i < len(times); i++ {
		steps = append(steps, times[i]-times[i-1])
	}
	if len(steps) == 0 {
		return spacing{}, errTooShort
	}
	if stats.Quantile(steps, 0.5) < 0 {
		return spacing{}, errors.New("time falls from row to row: sort the rows oldest first, " +
			"or name another column with --time-column")
	}
	steps = slices.DeleteFunc(steps, func(s int64) bool { return s < 0 })
	var p spacing
	// Bursts have many long steps. A few are holes in a file without bursts.
	if long := steps[max(0, len(steps)-8)]; len(steps) > 64 && long > 20*stats.Quantile(steps, 0.75) {
		short := steps[:len(steps)-7]
		if mean := sum(short) / int64(len(short)); mean > 4*stats.Quantile(steps, 0.5) {
			p.close = mean / 4
		}
	}
	within, _ := slices.BinarySearch(steps, p.close+1)
	between := steps[within:]
	if len(between) == 0 {
		return spacing{}, fmt.Errorf("the first %d rows all have one time; "+
			"name another column with --time-column, or pass --rate", len(times))
	}
	p.step = stats.Quantile(between, 0.5)
	// The longest step is left out, since in a short file it may itself be the gap.
	longStep := stats.Quantile(between[:max(1, len(between)-1)], 0.9)
	p.gap = gapSteps * min(longStep, largest/gapSteps)
	p.grouped = within > len(steps)/4
	p.truncated = p.grouped && steps[within-1] == 0 && between[0] == p.step && slices.Contains(powersOfTen[:], p.step)
	unbroken, _ := slices.BinarySearch(steps, p.gap+1)
	p.period = float64(sum(steps[:unbroken])) / float64(unbroken)
	if p.truncated {
		p.period = truncatedPeriod(times, p)
	}
	return p, nil
}

func sum(xs []int64) (total int64) {
	for _, x := range xs {
		total += x
	}
	return total
}

// truncatedPeriod leaves out the first group and the last, which are partial.
func truncatedPeriod(times []int64, p spacing) float64 {
	first := slices.IndexFunc(times, func(t int64) bool { return t != times[0] })
	last := slices.Index(times, times[len(times)-1])
	if last <= first {
		return float64(p.step) / float64(max(first, len(times)-first))
	}
	var span int64
	for i := first; i < last; i++ {
		span += max(0, min(p.step, times[i+1]-times[i]))
	}
	return float64(max(span, p.step)) / float64(last-first)
}

// A windower turns rows into samples. Each is the mean since the row before,
// and rows of one group share the group's time evenly.
type windower struct {
	spacing
	sink  recording.Sink
	batch recording.Samples
	// open counts the samples at the batch's end that still wait for their times.
	open int
	// stamp is the latest one in the open group, and closed where the last ended.
	stamp, closed int64
	// shift turns the file's time into the recording's, once started.
	shift   int64
	started bool
	totals
}

// totals sums a file's samples in their raw units.
type totals struct {
	rows, gaps, disordered int
	// lost is the time in gaps, and covered that from the first sample on outside them.
	lost, covered time.Duration
	// These are integrals over the covered time, in nanoseconds.
	raw, aux, product float64
}

func (w *windower) add(t, raw, aux int64) error {
	if w.open > 0 {
		switch step := t - w.stamp; {
		case step > w.close:
			w.closeGroup(false)
		case step < -w.gap:
			return fmt.Errorf("time goes back by %v: the meter's clock was set or wrapped round, "+
				"or the file holds two captures; "+
				"cut the file there, or pass --rate if rows come evenly", time.Duration(-step))
		case w.open == maxGroup:
			return fmt.Errorf("more than the limit of %d rows have one time; "+
				"name another column with --time-column, or pass --rate", maxGroup)
		case step < 0:
			w.disordered++
			t = w.stamp
		}
	}
	w.stamp = t
	w.open++
	// Filling the sample in place saves a copy that stalls the processor.
	w.batch = append(w.batch, recording.Sample{})
	s := &w.batch[len(w.batch)-1]
	s.Raw, s.Aux = raw, aux
	return nil
}

func (w *windower) closeGroup(final bool) {
	from, to := w.closed, w.stamp
	if w.open == 1 && w.started && !w.truncated && to-from <= w.gap {
		w.place(&w.batch[len(w.batch)-1], to)
	} else {
		w.spread(final)
	}
	w.rows += w.open
	w.open = 0
	if len(w.batch) >= batchSize || final {
		w.sink.Write(w.batch)
		w.batch = w.batch[:0]
	}
}

// place gives s the window from the last sample's end to the given one.
func (w *windower) place(s *recording.Sample, end int64) {
	s.End, s.Window = recording.Time(end+w.shift), time.Duration(end-w.closed)
	w.closed = end
	w.covered += s.Window
	charge := float64(s.Raw) * float64(s.Window)
	w.raw += charge
	w.aux += float64(s.Aux) * float64(s.Window)
	w.product += charge * float64(s.Aux)
}

func (w *windower) spread(final bool) {
	group := w.batch[len(w.batch)-w.open:]
	to, natural := w.stamp, max(int64(math.Round(w.period*float64(w.open))), int64(w.open))
	if w.truncated {
		to, natural = to+w.step, min(natural, w.step)
	}
	first := !w.started
	switch {
	case first:
		w.closed = to - natural
		w.started, w.shift = true, int64(Origin)-(w.closed+natural/int64(w.open))
	case to-w.closed > w.gap && to-natural > w.closed:
		w.sink.Write(recording.Gap{Start: recording.Time(w.closed + w.shift), End: recording.Time(to - natural +
			w.shift), Reason: "no rows in the power file"})
		w.gaps++
		w.lost += time.Duration(to - natural - w.closed)
		w.closed = to - natural
	case final && w.truncated:
		to = min(to, w.closed+natural)
	}
	from := w.closed
	for i := range group {
		share := (to - from) / int64(len(group)) * int64(i+1)
		if i == len(group)-1 {
			share = to - from
		}
		w.place(&group[i], max(from+share, w.closed+1))
		if first && i == 0 {
			w.covered, w.raw, w.aux, w.product = 0, 0, 0, 0 // This window lies before the file begins.
		}
	}
}
