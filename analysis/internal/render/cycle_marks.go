package render

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// cycleMarks is what plots draw for each cycle. Its size is bounded, however many there are.
type cycleMarks struct {
	// shades has marking, pauses and sweeping, in that order.
	shades [3]chart.Shade
	// These are against the live heap.
	during, caused, lengths chart.Dots
	// zoomable has the cycles of a page's timeline, in order of time.
	zoomable []zoomCycle
}

// A zoomCycle is what a page's timeline holds of a cycle.
type zoomCycle struct {
	rank   result.Rank
	number int64
	pid    int
	edges  [5]recording.Time
}

// Rank is that of the cycle.
func (c zoomCycle) Rank() result.Rank { return c.rank }

// shadeOf has, for each phase, its index in [cycleMarks.shades].
var shadeOf = [4]int{1, 0, 1, 2}

// readMarks makes one pass over the cycles. The shades and dots are from start to end, and zoomable has
// at most so many cycles.
func (r *Run) readMarks(start, end recording.Time, zoomable int) (*cycleMarks, error) {
	dots := func(ink color.NRGBA, shape draw.GlyphDrawer) chart.Dots {
		return chart.Dots{Glyph: draw.GlyphStyle{Color: chart.Faint(ink, 0.65), Radius: 2.3, Shape: shape}}
	}
	m := &cycleMarks{
		shades: [3]chart.Shade{{Color: markTint}, {Color: pauseTint}, {Color: sweepTint}},
		during: dots(chart.Blue, draw.CircleGlyph{}), caused: dots(chart.Vermilion, chart.Glyph(2).Shape),
		lengths: dots(chart.Blue, draw.CircleGlyph{}),
	}
	w := r.Origin.Window
	var top result.Top[zoomCycle]
	top.Reserve(r.Listed().Count, zoomable)
	for c, err := range r.EachCycle() {
		if err != nil {
			return nil, err
		}
		for p, shade := range shadeOf {
			if from, to := c.Edges[p], c.Edges[p+1]; (p == 0 || c.Kind == "") && to != 0 && to > start && from < end {
				m.shades[shade].Add(w.Seconds(from), w.Seconds(to), w.Seconds(start), w.Seconds(end))
			}
		}
		if c.Edges[3] >= start && c.Edges[0] <= end {
			addDot(&m.during, c, c.EnergyJ)
			addDot(&m.caused, c, c.CollectorJ)
			addDot(&m.lengths, c, &c.DurationS)
		}
		if zoomable > 0 {
			top.Add(zoomCycle{c.Rank(), c.Number, c.ProcessID(), c.Edges}, zoomable)
		}
	}
	m.zoomable = top.First(zoomable)
	slices.SortFunc(m.zoomable, func(a, b zoomCycle) int { return cmp.Compare(a.edges[0], b.edges[0]) })
	return m, nil
}

func addDot(d *chart.Dots, c *result.Cycle, value *float64) {
	if bytes := c.HeapBytes(); bytes != nil && value != nil {
		d.Add(chart.Point{X: float64(*bytes) / result.Megabyte, Y: *value})
	}
}

// phaseKey names the shades that are used.
func phaseKey(used [3]bool) (key []chart.Entry) {
	for i, e := range []chart.Entry{
		{Name: "mark", Color: markTint}, {Name: "pause", Color: pauseTint}, {Name: "sweep", Color: sweepTint},
	} {
		if used[i] {
			key = append(key, e)
		}
	}
	return key
}
