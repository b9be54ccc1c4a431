// Package fold lays a run's cycles on top of one another, to show the power of
// the average one.
package fold

import (
	"math"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// The bins on either side of a cycle, and within it.
const (
	outer = 16
	inner = 48
	bins  = 2*outer + inner
)

// A Folder averages power over cycles, each stretched to their mean length.
// The margins before and after are not stretched.
type Folder struct {
	Mean, Margin time.Duration

	waiting []recording.Cycle
	active  []cursor
	sums    [bins]struct{ n, watts, squares float64 }
}

// A cursor is one cycle's progress through the bins.
type cursor struct {
	start, end recording.Time
	bin        int
	until      recording.Time
	energy     float64
	covered    recording.Time
}

// New prepares to fold cycles of the given mean length. The margins are wide enough to show a meter
// that blurs by the given time.
func New(mean, blur time.Duration) *Folder {
	return &Folder{Mean: mean, Margin: max(mean/3, 2*blur, outer)}
}

// Add takes the next cycles, before the cells around them are fed.
func (f *Folder) Add(cycles []recording.Cycle) { f.waiting = append(f.waiting, cycles...) }

// Restart drops the cycles that are not finished, so that those of another recording can follow.
func (f *Folder) Restart() { f.waiting, f.active = nil, nil }

// edge returns the start of a bin, counted from the start of a cycle.
func (f *Folder) edge(bin int, length time.Duration) time.Duration {
	switch i := time.Duration(bin); {
	case bin < outer:
		return f.Margin*i/outer - f.Margin
	case bin < outer+inner:
		return length * (i - outer) / inner
	default:
		return length + f.Margin*(i-outer-inner)/outer
	}
}

// Feed takes the next cells of the trace.
func (f *Folder) Feed(cells []rail.Cell) {
	last := cells[len(cells)-1].End
	for len(f.waiting) > 0 && f.waiting[0].Start().Add(-f.Margin) < last {
		c := f.waiting[0]
		f.waiting = f.waiting[1:]
		f.active = append(f.active, cursor{start: c.Start(), end: c.End, bin: -1, until: c.Start().Add(-f.Margin)})
	}
	kept := f.active[:0]
	for _, c := range f.active {
		if f.advance(&c, cells); c.bin < bins {
			kept = append(kept, c)
		}
	}
	f.active = kept
}

func (f *Folder) advance(c *cursor, cells []rail.Cell) {
	for i := 0; i < len(cells) && c.bin < bins; i++ {
		cell := &cells[i]
		for from := cell.Start; c.bin < bins; {
			if to := min(cell.End, c.until); to > from {
				if cell.State == rail.Good {
					c.energy += cell.Watts * float64(to-from)
					c.covered += to - from
				}
				from = to
			}
			if cell.End < c.until {
				break
			}
			if c.bin >= 0 && c.covered > 0 {
				s, watts := &f.sums[c.bin], c.energy/float64(c.covered)
				s.n, s.watts, s.squares = s.n+1, s.watts+watts, s.squares+watts*watts
			}
			c.bin, c.energy, c.covered = c.bin+1, 0, 0
			c.until = c.start.Add(f.edge(c.bin+1, c.end.Sub(c.start)))
		}
	}
}

// Bins returns those that have readings.
func (f *Folder) Bins() (all []result.CycleBin) {
	for i, s := range f.sums {
		if s.n > 0 {
			mean := s.watts / s.n
			deviation := math.Sqrt(max(0, s.squares-s.n*mean*mean) / max(1, s.n-1))
			b := result.CycleBin{At: (f.edge(i, f.Mean) + f.edge(i+1, f.Mean)) / 2, Watts: mean, Deviation: deviation}
			if s.n > 1 {
				b.Margin = distuv.StudentsT{Sigma: deviation / math.Sqrt(s.n), Nu: s.n - 1}.Quantile(0.975)
			}
			all = append(all, b)
		}
	}
	return all
}
