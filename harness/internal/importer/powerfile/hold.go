package powerfile

import (
	"fmt"
	"math"
	"time"
)

// The ways in which a row's value may hold.
const (
	// HoldBefore has it be the mean since the row before, as a meter's is.
	HoldBefore = "before"
	// HoldAfter has it last until the next row, as in a log of changes.
	HoldAfter = "after"
)

// A holder passes on each row's value when the next row ends it.
type holder struct {
	// at is the latest row's time. known is set if that row had a reading.
	at, raw, aux   int64
	started, known bool
}

// add takes a row. One without a reading, such as "unavailable", starts a gap.
func (h *holder) add(w *windower, t, raw, aux int64, hasReading bool) (err error) {
	switch {
	case !h.started && hasReading:
		h.started, err = true, w.add(t, raw, aux)
	case t == h.at:
	case h.known:
		err = w.add(t, h.raw, h.aux)
	default:
		w.skipTo(t, "no reading in the power file")
	}
	h.at, h.raw, h.aux, h.known = t, raw, aux, hasReading
	return err
}

// checkHold asks which way values hold, if the rows are uneven and the answer moves the energy by more than 1%.
func (f *file) checkHold(w *windower) error {
	if f.opts.Hold != "" || f.reading.of == energy || w.grouped {
		return nil
	}
	// A log of changes never repeats a value, and may be even but for a few long waits.
	span := w.covered + w.lost
	isLogOfChanges := 20*w.repeated < w.rows && (w.uneven >= 3 || w.step >= int64(time.Second) && w.lost > span/5)
	ratio := f.Meter.Scale.At(w.held/float64(span)) / f.Meter.Scale.At(w.raw/float64(w.covered))
	if (isLogOfChanges || 10*w.uneven > w.rows) && math.Abs(ratio-1) > 0.01 {
		joules := f.MeanW * span.Seconds()
		return fmt.Errorf("the rows come unevenly, so it matters whether a value holds before or after its time. "+
			"Pass --hold after (%.4g J) if a row is written when the value changes, "+
			"or --hold before (%.4g J) if each is the mean since the row before. "+
			"If rows were written evenly, and the clock was set, pass --rate %.4g",
			ratio*joules, joules, 1e9/float64(w.step))
	}
	return nil
}

// checkJump refuses a wall clock that leaps further than the rest of the file lasts.
func (f *file) checkJump(w *windower) error {
	if f.opts.Hold != "" || !f.timebase.hasClock || w.longestGap <= w.covered {
		return nil
	}
	return fmt.Errorf("time jumps by %v between two rows, which is longer than all the rest. If the clock was set, "+
		"as a Pi's is after boot, pass --rate %.4g or take a part with --lines. Pass --hold before if no reading was "+
		"taken meanwhile, or --hold after if the value held", w.longestGap.Round(time.Millisecond), 1e9/w.period)
}
