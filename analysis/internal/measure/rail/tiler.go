package rail

import (
	"math"
	"slices"

	"leadfoot/recording"
)

// A tiler holds back the latest sample's cell, whose end depends on the next.
type tiler struct {
	*Trace
	gaps   []recording.Gap
	pad    recording.Time
	open   Cell
	begun  bool
	broken bool // something was lost since open
}

func (t *tiler) add(cells []Cell, samples recording.Samples) []Cell {
	for len(samples) > 0 {
		cells = slices.Grow(cells, len(samples))
		n := t.addSteady(cells[len(cells):cap(cells)], samples)
		if cells, samples = cells[:len(cells)+n], samples[n:]; len(samples) > 0 {
			cells, samples = t.addOne(cells, samples[0]), samples[1:]
		}
	}
	return cells
}

// addSteady does what addOne would, at twice the speed, for as long as samples
// are usable and clear of gaps. It returns how many it took, each for one cell.
func (t *tiler) addSteady(cells []Cell, samples recording.Samples) int {
	if !t.begun || t.broken || t.open.State != Good {
		return 0
	}
	clearUntil := recording.Time(math.MaxInt64)
	if len(t.gaps) > 0 {
		clearUntil = min(t.gaps[0].Start, t.gaps[0].End) - 1
	}
	meter, lag, silent := t.Meter, t.lag(), recording.Time(silentSteps*t.Step)
	start, end, watts := t.open.Start, t.open.End, t.open.Watts
	cells = cells[:len(samples)]
	n := 0
	for ; n < len(samples); n++ {
		s := &samples[n]
		nextEnd, nextWatts := s.End-lag, meter.Watts(*s)
		dead := nextEnd.Add(-s.Window) - end
		unusable := s.Clipped || s.Window < 0 || nextWatts-nextWatts != 0 // NaN or infinite
		if unusable || s.End > clearUntil || nextEnd <= end || dead > silent {
			break
		}
		border := max(start, end+dead/2)
		cells[n] = Cell{start, border, watts, Good}
		start, end, watts = border, nextEnd, nextWatts
	}
	t.open = Cell{start, end, watts, Good}
	return n
}

func (t *tiler) addOne(cells []Cell, s recording.Sample) []Cell {
	lag := t.lag()
	open, next := t.open, Cell{Start: s.End.Add(-max(0, s.Window)) - lag, End: s.End - lag, Watts: t.Meter.Watts(s)}
	if s.Clipped {
		next.State = Clipped
	}
	switch dead := next.Start - open.End; {
	case next.Watts-next.Watts != 0 || t.inGap(s.End.Add(-s.Window/2)):
		t.broken = true // Not finite, or not to be trusted.
		return cells
	case !t.begun:
		next.Start -= t.pad
	case next.End <= open.End:
		return cells
	case dead > recording.Time(silentSteps*t.Step) || t.broken && dead > 2*t.pad:
		open.End += t.pad
		next.Start -= t.pad
		cells = append(cells, open, Cell{open.End, next.Start, (open.Watts + next.Watts) / 2, Missing})
	default:
		open.End = max(open.Start, open.End+dead/2)
		next.Start = open.End
		cells = append(cells, open)
	}
	t.open, t.begun, t.broken = next, true, false
	return cells
}

// inGap reports whether a marked gap holds at, and notes those before it.
func (t *tiler) inGap(at recording.Time) bool {
	for len(t.gaps) > 0 && t.gaps[0].End <= at {
		t.gaps, t.broken = t.gaps[1:], true
	}
	return len(t.gaps) > 0 && t.gaps[0].Start < at
}
