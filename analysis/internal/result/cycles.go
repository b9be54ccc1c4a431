package result

import (
	"cmp"
	"iter"
)

// EachCycle yields the run's cycles in order, also if it does not hold them. It stops after an error.
// A cycle is valid only until the next one.
func (r *Run) EachCycle() iter.Seq2[*Cycle, error] {
	if r.Origin.Replay != nil {
		return r.Origin.Replay
	}
	return func(yield func(*Cycle, error) bool) {
		for i := range r.Cycles {
			if !yield(&r.Cycles[i], nil) {
				return
			}
		}
	}
}

// MostCostliest is the largest number of cycles that [Costliest] can return.
const MostCostliest = 2000

// A CycleSummary is all that a report needs of a run's cycles, apart from listing and drawing them.
type CycleSummary struct {
	Count int64
	// Seconds sums their lengths, and ForcedSeconds those of the forced ones.
	Seconds, ForcedSeconds float64
	// Forced counts those that the program forced, and Limited those that the memory limit started.
	Forced, Limited int64
	// Late and Gapped count those with a late edge or with a gap, and Pooled those whose energy is not resolved.
	Late, Gapped, Pooled int64
	// These count the cycles whose energy is not known for either reason.
	LostToGaps, LostToClipping int64
	// WithEnergy and WithHeap count those whose energy or heap is known.
	WithEnergy, WithHeap                   int64
	LargestLiveBytes, LargestCapacityBytes int64

	costliest Top[Cycle]
	limit     *limitTest
}

// Listed returns the summary of the cycles that [Run.EachCycle] yields.
func (r *Run) Listed() *CycleSummary {
	if r.Origin.Listed != nil {
		return r.Origin.Listed
	}
	s := &CycleSummary{}
	for i := range r.Cycles {
		s.Add(r, &r.Cycles[i])
	}
	return s
}

// Add takes the next cycle of a run whose settings are known.
func (s *CycleSummary) Add(r *Run, c *Cycle) {
	count := func(n *int64, matches bool) {
		if matches {
			*n++
		}
	}
	if s.limit == nil {
		s.limit = r.newLimitTest()
	}
	s.Count, s.Seconds = s.Count+1, s.Seconds+c.DurationS
	if c.Forced != nil && *c.Forced {
		s.Forced, s.ForcedSeconds = s.Forced+1, s.ForcedSeconds+c.DurationS
	}
	if c.HeapAfter != nil {
		s.LargestCapacityBytes = max(s.LargestCapacityBytes, c.HeapAfter.CapacityBytes)
	}
	count(&s.Limited, s.limit.started(c))
	count(&s.Late, c.Late)
	count(&s.Gapped, c.GapS > 0)
	count(&s.Pooled, c.EnergyJ != nil && !c.Resolved)
	count(&s.LostToGaps, c.EnergyJ == nil && c.GapS > 0)
	count(&s.LostToClipping, c.EnergyJ == nil && c.ClippedS > 0)
	count(&s.WithEnergy, c.EnergyJ != nil)
	if count(&s.WithHeap, c.Heap != nil); c.Heap != nil {
		s.LargestLiveBytes = max(s.LargestLiveBytes, c.Heap.LiveBytes)
	}
	s.costliest.Add(*c, MostCostliest)
}

// Merge adds the cycles of another summary.
func (s *CycleSummary) Merge(o *CycleSummary) {
	s.Count, s.Forced, s.Limited = s.Count+o.Count, s.Forced+o.Forced, s.Limited+o.Limited
	s.Seconds, s.ForcedSeconds = s.Seconds+o.Seconds, s.ForcedSeconds+o.ForcedSeconds
	s.LargestCapacityBytes = max(s.LargestCapacityBytes, o.LargestCapacityBytes)
	s.Late, s.Gapped, s.Pooled = s.Late+o.Late, s.Gapped+o.Gapped, s.Pooled+o.Pooled
	s.LostToGaps, s.LostToClipping = s.LostToGaps+o.LostToGaps, s.LostToClipping+o.LostToClipping
	s.WithEnergy, s.WithHeap = s.WithEnergy+o.WithEnergy, s.WithHeap+o.WithHeap
	s.LargestLiveBytes = max(s.LargestLiveBytes, o.LargestLiveBytes)
	for _, c := range o.costliest.First(MostCostliest) {
		s.costliest.Add(c, MostCostliest)
	}
}

// Rank orders cycles by the best figure that is known: their cost, the energy during them, or else their time.
func (c Cycle) Rank() Rank {
	if joules := cmp.Or(c.GCCostJ, c.EnergyJ); joules != nil {
		return Rank{Joules: *joules, StartS: c.StartS}
	}
	return Rank{Seconds: c.DurationS, StartS: c.StartS}
}

// Costliest returns the n cycles of r that rank first, and whether that is by energy.
func Costliest(r *Run, n int) (top []*Cycle, byEnergy bool) {
	s := r.Listed()
	for _, c := range s.costliest.First(n) {
		top = append(top, &c)
	}
	return top, r.GCCost != nil || s.WithEnergy > 0
}
