// Package corridor maps this machine's clock to another's, with a bound on the error. Gather some [Exchange] values
// from before, during and after a run, and [Fit] a map to them.
//
// No message arrives before it was sent. So each exchange gives a ceiling and a floor for the offset between the
// clocks. While both clocks keep their rates the offset is a line that passes between all of them. The map is the
// middle of the widest straight corridor that does. Slow exchanges do not move it, however slow they are.
package corridor

import (
	"math"
	"sort"
	"time"

	"leadfoot/recording"
)

// An Exchange is a question and its answer. Sent and Received are on our clock, and Theirs is a reading of the other
// clock at some instant between them.
type Exchange struct{ Sent, Theirs, Received recording.Time }

// A Map turns our times into theirs.
type Map struct {
	// Bound is the most by which the map can be wrong between the first exchange and the last, if the clocks kept
	// their rates. It is at least half of the quickest round trip, since nothing shows how that divides between the
	// two directions.
	Bound time.Duration
	// The offset runs straight from knot to knot.
	knots []knot
}

type knot struct {
	at     recording.Time
	offset time.Duration
}

// Two crystals usually differ by under usualDrift. With the kernel's corrections to both, it can be mostDrift.
const usualDrift, mostDrift = 100e-6, 1000e-6

// Fit needs at least one exchange, and needs them in the order in which they were sent.
func Fit(exchanges []Exchange) Map {
	c := newCorridor(exchanges)
	slope, width := highest(-mostDrift, mostDrift, c.width)
	if width < 0 && len(exchanges) > 2 { // No line fits, so a rate has changed.
		middle := len(exchanges) / 2
		return join(Fit(exchanges[:middle+1]), Fit(exchanges[middle:]))
	}
	// A short run says little about the slope, and its widest corridor may then be far too steep.
	if usual := max(-usualDrift, min(slope, usualDrift)); c.width(usual) >= 0 {
		slope = usual
	}
	var m Map
	least, most := c.edge(slope, -mostDrift), c.edge(slope, mostDrift)
	// Every line that fits is furthest from the middle one at an end.
	for _, at := range []float64{0, c.floors[len(c.floors)-1].at + 1} {
		middle := (c.ceiling(slope)+c.floor(slope))/2 + slope*at
		_, above := highest(least, most, func(s float64) float64 { return c.ceiling(s) + s*at - middle })
		_, below := highest(least, most, func(s float64) float64 { return middle - c.floor(s) - s*at })
		m.Bound = max(m.Bound, time.Duration(math.Ceil(max(above, below, -width))))
		m.knots = append(m.knots, knot{c.first.at.Add(time.Duration(at)), c.first.offset + time.Duration(middle)})
	}
	return m
}

// join connects two maps that share an exchange.
func join(early, late Map) Map {
	meeting := late.knots[0]
	step := early.At(meeting.at).Sub(meeting.at) - meeting.offset
	meeting.offset += step / 2
	m := Map{Bound: max(early.Bound, late.Bound) + step.Abs()/2}
	for _, k := range early.knots {
		if k.at < meeting.at {
			m.knots = append(m.knots, k)
		}
	}
	m.knots = append(append(m.knots, meeting), late.knots[1:]...)
	return m
}

// At returns their time for one of ours.
func (m Map) At(ours recording.Time) recording.Time {
	i := sort.Search(len(m.knots)-2, func(i int) bool { return m.knots[i+1].at > ours })
	from, to := m.knots[i], m.knots[i+1]
	return ours.Add(from.offset + time.Duration(slopeOf(from, to)*float64(ours-from.at)))
}

// Clock describes our clock as a meter's, for a recording that was made by theirs.
func (m Map) Clock() recording.MeterClock {
	first, last := m.knots[0], m.knots[len(m.knots)-1]
	slope := slopeOf(first, last)
	return recording.MeterClock{
		Offset: last.offset, DriftPPM: -1e6 * slope / (1 + slope), Error: m.Bound, Bounded: true,
	}
}

func slopeOf(from, to knot) float64 { return float64(to.offset-from.offset) / float64(to.at-from.at) }

// A corridor holds the limits of the offset in nanoseconds. They count from the first, which keeps them exact.
type corridor struct {
	first            knot
	ceilings, floors []limit
}

type limit struct{ at, offset float64 }

func newCorridor(exchanges []Exchange) corridor {
	c := corridor{first: knot{exchanges[0].Sent, exchanges[0].Theirs.Sub(exchanges[0].Sent)}}
	limitAt := func(ours, theirs recording.Time) limit {
		return limit{float64(ours - c.first.at), float64(theirs.Sub(ours) - c.first.offset)}
	}
	for _, e := range exchanges {
		c.ceilings = append(c.ceilings, limitAt(e.Sent, e.Theirs))
		c.floors = append(c.floors, limitAt(e.Received, e.Theirs))
	}
	return c
}

// ceiling returns where the highest line with this slope starts that is under every ceiling.
func (c corridor) ceiling(slope float64) float64 {
	start := math.Inf(1)
	for _, l := range c.ceilings {
		start = min(start, l.offset-slope*l.at)
	}
	return start
}

// floor returns where the lowest line with this slope starts that is over every floor.
func (c corridor) floor(slope float64) float64 {
	start := math.Inf(-1)
	for _, l := range c.floors {
		start = max(start, l.offset-slope*l.at)
	}
	return start
}

func (c corridor) width(slope float64) float64 { return c.ceiling(slope) - c.floor(slope) }

// steps narrows any range of slopes to under a nanosecond in a day.
const steps = 70

// edge returns the last slope on the way from inside to outside with which a line still fits.
func (c corridor) edge(inside, outside float64) float64 {
	for range steps {
		if middle := (inside + outside) / 2; c.width(middle) >= 0 {
			inside = middle
		} else {
			outside = middle
		}
	}
	return inside
}

// highest returns the place and the value of the top of a concave function.
func highest(from, to float64, f func(float64) float64) (at, value float64) {
	for range steps {
		if left, right := from+(to-from)/3, to-(to-from)/3; f(left) < f(right) {
			from = left
		} else {
			to = right
		}
	}
	return from, f(from)
}
