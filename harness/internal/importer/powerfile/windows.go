package powerfile

import (
	"fmt"
	"math"
	"time"

	"leadfoot/recording"
)

const (
	batchSize = 4096
	// maxGroup bounds the rows that may share one stamp.
	maxGroup = 1 << 20
)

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
	// perWindow, unless zero, says that rows hold energy. A sample is then that, times perWindow, over its window.
	perWindow float64
	// afterLoss is set once a row was left out, until the next sample is placed.
	afterLoss bool
	// before is the latest sample's value.
	before int64
	totals
}

// totals sums a file's samples in their raw units.
type totals struct {
	rows, gaps, disordered int
	// lost is the time in gaps, and covered that from the first sample on outside them.
	lost, covered time.Duration
	// These are integrals over the covered time, in nanoseconds.
	raw, aux, product float64
	// held is the integral of raw over all the time, had each value held until the next row.
	held float64
	// uneven counts the rows that came well before or after the usual time, and repeated those with the value of the
	// row before. shared counts those that have no time of their own.
	uneven, repeated, shared int
	longestGap               time.Duration
}

// timeGoesBack is the error of a row that lies so many nanoseconds before the one above it.
type timeGoesBack int64

func (e timeGoesBack) Error() string { return fmt.Sprint("time goes back by ", time.Duration(e)) }

func (w *windower) add(t, raw, aux int64) error {
	if w.open > 0 || w.started {
		switch step := t - w.stamp; {
		case step > w.close:
			w.closeGroup(false)
		case step < -w.disorder:
			return timeGoesBack(-step)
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
	if w.started && !w.afterLoss && w.open > 0 && isUneven(to-from, w.step) {
		w.uneven++
	}
	switch w.afterLoss = false; {
	case w.open == 1 && w.started && !w.truncated && to > from && to-from <= w.gap:
		w.place(&w.batch[len(w.batch)-1], to)
	case w.open > 0:
		w.shared += w.open - 1
		w.spread(final)
	}
	w.rows += w.open
	w.open = 0
	if len(w.batch) >= batchSize || final && len(w.batch) > 0 {
		if w.perWindow != 0 && w.rows == len(w.batch) && w.rows > 1 {
			w.batch[0].Raw = w.batch[1].Raw // The energy before the first row is not known.
		}
		w.sink.Write(w.batch)
		w.batch = w.batch[:0]
	}
}

// closeBefore notes that a row at t was left out.
func (w *windower) closeBefore(t int64) {
	if t-w.stamp > w.close {
		w.closeGroup(false)
	}
	w.afterLoss = true
}

// skipTo makes a gap from the latest row to t.
func (w *windower) skipTo(t int64, reason string) {
	if w.closeGroup(false); w.started && t > w.closed {
		w.leaveGap(t, reason)
		w.stamp = t
	}
}

func (w *windower) leaveGap(end int64, reason string) {
	length := time.Duration(end - w.closed)
	w.sink.Write(recording.Gap{
		Start: recording.Time(w.closed + w.shift), End: recording.Time(end + w.shift), Reason: reason,
	})
	w.gaps++
	w.lost, w.longestGap = w.lost+length, max(w.longestGap, length)
	w.held += float64(w.before) * float64(length)
	w.closed = end
}

// place gives s the window from the last sample's end to the given one.
func (w *windower) place(s *recording.Sample, end int64) {
	s.End, s.Window = recording.Time(end+w.shift), time.Duration(end-w.closed)
	w.closed = end
	w.covered += s.Window
	if w.perWindow != 0 {
		s.Raw = int64(min(max(math.Round(float64(s.Raw)*w.perWindow/float64(s.Window)), -largest/2), largest/2))
	}
	if s.Raw == w.before {
		w.repeated++
	}
	w.held += float64(w.before) * float64(s.Window)
	w.before = s.Raw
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
		w.leaveGap(to-natural, "no rows in the power file")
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
			w.covered, w.raw, w.aux, w.product, w.held = 0, 0, 0, 0, 0 // This window lies before the file begins.
		}
	}
}
