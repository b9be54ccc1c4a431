package cpuuse

import (
	"sort"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// sliced is what slices show of one process in one of its cycles, in seconds.
type sliced struct {
	// used is its CPU time while it marked, and paused that in its pauses.
	used, paused float64
	// awake is the part of marking in which any of its threads ran, counted up to awakeUntil.
	awake      float64
	awakeUntil recording.Time
	// absent sums the times for which a thread left its core and came back within the mark phase.
	absent float64
	// coresAround is the mean number of cores that the command used before and after the cycle.
	coresAround float64
}

func overlap(s recording.Slice, start, end recording.Time) float64 {
	return max(0, min(s.End, end).Sub(max(s.Start, start))).Seconds()
}

// Seen is what the slices show of one part of a run.
type Seen struct {
	// cycles is parallel to the part's, and during and between are as in [Use].
	cycles          []sliced
	during, between []Stretch
	// last is the end of the last slice that was read, and cores is the part's share of [Survey.Cores].
	last  recording.Time
	cores float64
}

// Read reads the slices of a part.
func Read(run *observed.Run) (*Seen, error) {
	start := max(run.Start, run.HeldFrom)
	edges := []recording.Time{start}
	for g := range run.Groups() {
		edges = append(edges, max(g.Start, start), max(g.End, start))
	}
	edges = append(edges, max(min(run.End, run.HeldTo), edges[len(edges)-1]))
	u := &Seen{
		cycles:  make([]sliced, len(run.Cycles)),
		between: make([]Stretch, len(edges)/2), during: make([]Stretch, len(edges)/2-1),
	}
	stretch := func(i int) *Stretch {
		if i%2 == 0 {
			return &u.between[i/2]
		}
		return &u.during[i/2]
	}

	seen, clocks := u.cycles, newClocks(run)
	left := map[int32]recording.Time{} // when each thread last left a core in a cycle
	firstEdge, firstCycle := 0, 0
	for batch, err := range recording.Events[recording.Slices](run.File) {
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			for firstEdge+1 < len(edges) && edges[firstEdge+1] <= s.Start {
				firstEdge++
			}
			for i := firstEdge; i+1 < len(edges) && edges[i] < s.End; i++ {
				in, cpu := stretch(i), overlap(s, edges[i], edges[i+1])
				middle := (max(s.Start, edges[i]) + min(s.End, edges[i+1])) / 2
				in.CPU, in.AtTop = in.CPU+cpu, in.AtTop+cpu*clocks.speed(int(s.CPU), middle)
				in.Awake += overlap(s, max(u.last, edges[i]), edges[i+1])
			}
			u.last = max(u.last, s.End)

			for firstCycle < len(seen) && run.Cycles[firstCycle].End <= s.Start {
				firstCycle++
			}
			for i := firstCycle; i < len(seen) && run.Cycles[i].Start() < s.End; i++ {
				if c := &run.Cycles[i]; c.End > s.Start && observed.SameProcess(c.PID, run.Owner(s.Thread)) {
					seen[i].add(c, s, left[s.Thread])
					left[s.Thread] = s.End
				}
			}
		}
		if len(batch) > 0 && batch[0].Start > run.HeldTo {
			break
		}
	}

	for i := range len(edges) - 1 {
		stretch(i).Seconds = edges[i+1].Sub(edges[i]).Seconds()
		if own := min(edges[i+1], run.To) - max(edges[i], run.From); own > 0 {
			share := float64(own) / float64(edges[i+1]-edges[i])
			u.cores += share * stretch(i).CPU / max(run.Duration().Seconds(), tiny)
		}
	}
	u.findPace(run)
	return u, nil
}

func (u *Seen) findPace(run *observed.Run) {
	group := 0
	for g := range run.Groups() {
		around := u.between[group].Plus(u.between[group+1])
		for i := g.From; i < g.To; i++ {
			u.cycles[i].coresAround = around.CPU / max(around.Seconds, tiny)
		}
		group++
	}
}

// add counts a slice whose thread last ran until left.
func (s *sliced) add(c *recording.Cycle, slice recording.Slice, left recording.Time) {
	mark := observed.Marking(*c)
	used := overlap(slice, mark.Start, mark.End)
	s.used, s.paused = s.used+used, s.paused+overlap(slice, c.Start(), c.End)-used
	s.awake += overlap(slice, max(mark.Start, s.awakeUntil), mark.End)
	s.awakeUntil = max(s.awakeUntil, slice.End)
	if left >= c.Start() {
		s.absent += overlap(recording.Slice{Start: left, End: slice.Start}, mark.Start, mark.End)
	}
}

// Around sums the n stretches between cycles that come before a group, and the n that come after it.
func (u *Use) Around(group, n int) (sum Stretch) {
	for _, s := range u.Between[max(0, group+1-n):min(len(u.Between), group+1+n)] {
		sum = sum.Plus(s)
	}
	return sum
}

// clocks holds, by CPU, the frequencies of its domain.
type clocks map[int]*clock

type clock struct {
	changes []recording.Frequency
	topKHz  int
}

// newClocks leaves out the domains whose frequency never changed.
func newClocks(run *observed.Run) clocks {
	all := clocks{}
	for _, d := range run.File.Header.Board.Domains {
		c := &clock{topKHz: 1}
		for _, f := range run.Frequencies {
			if f.Domain == d.ID {
				c.changes = append(c.changes, f)
			}
		}
		steps := 0
		for _, f := range run.Clocks {
			if f.Domain == d.ID {
				steps, c.topKHz = steps+1, max(c.topKHz, f.KHz)
			}
		}
		for _, cpu := range d.CPUs {
			if steps > 1 && len(c.changes) > 0 {
				all[cpu] = c
			}
		}
	}
	return all
}

// speed returns a CPU's frequency as a part of its highest in the run.
func (all clocks) speed(cpu int, at recording.Time) float64 {
	c := all[cpu]
	if c == nil {
		return 1
	}
	next := sort.Search(len(c.changes), func(i int) bool { return c.changes[i].At > at })
	return float64(c.changes[max(0, next-1)].KHz) / float64(c.topKHz)
}
