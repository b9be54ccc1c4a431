package rail

import (
	"slices"
	"sort"
	"time"

	"leadfoot/recording"
)

// A knot holds running totals at the border between two cells.
type knot struct {
	at               recording.Time
	joules           float64
	missing, clipped time.Duration
}

// A curve is the latest part of the running total of a stream of cells.
type curve []knot

func (c curve) extended(cells []Cell) curve {
	if len(c) == 0 {
		c = append(c, knot{at: cells[0].Start})
	}
	n := len(c)
	k := c[n-1]
	c = slices.Grow(c, len(cells))[:n+len(cells)]
	for i := range cells {
		cell := &cells[i]
		length := cell.End.Sub(k.at)
		if length <= 0 {
			continue
		}
		k.at = cell.End
		k.joules += cell.Watts * float64(length) * 1e-9
		switch cell.State {
		case Missing:
			k.missing += length
		case Clipped:
			k.clipped += length
		}
		c[n] = k
		n++
	}
	return c[:n]
}

// since drops what is not needed for instants from t on.
func (c curve) since(t recording.Time) curve {
	if i := c.cell(t); i > 0 {
		return c[:copy(c, c[i:])]
	}
	return c
}

func (c curve) end() recording.Time { return c[len(c)-1].at }

// cell returns the index of the knot that starts the cell that holds t, or the
// nearest cell.
func (c curve) cell(t recording.Time) int {
	return max(0, sort.Search(len(c)-1, func(i int) bool { return c[i].at > t })-1)
}

// joules is the running total at t. Past the ends, the outer cells go on.
func (c curve) joules(t recording.Time) float64 {
	i := c.cell(t)
	a, b := c[i], c[i+1]
	return a.joules + (b.joules-a.joules)*float64(t-a.at)/float64(b.at-a.at)
}

// An occupancy is the running total of the time spent in a list of spans.
type occupancy struct {
	starts, ends []recording.Time
	before       []time.Duration
}

// add takes spans in the order of their starts. Time that is in several of them counts once.
func (o *occupancy) add(start, end recording.Time) {
	var before time.Duration
	if n := len(o.starts); n > 0 {
		before = o.before[n-1] + o.ends[n-1].Sub(o.starts[n-1])
		start = max(start, o.ends[n-1])
	}
	o.starts, o.ends, o.before = append(o.starts, start), append(o.ends, max(start, end)), append(o.before, before)
}

func (o *occupancy) seconds(t recording.Time) float64 {
	i := sort.Search(len(o.starts), func(i int) bool { return o.starts[i] > t }) - 1
	if i < 0 {
		return 0
	}
	return (o.before[i] + min(t, o.ends[i]).Sub(o.starts[i])).Seconds()
}
