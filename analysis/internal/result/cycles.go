package result

import (
	"cmp"
	"slices"
)

// CountCycles returns how many cycles of r match.
func CountCycles(r *Run, match func(*Cycle) bool) (n int64) {
	for i := range r.Cycles {
		if match(&r.Cycles[i]) {
			n++
		}
	}
	return n
}

// Costliest returns the n cycles of r that cost most, by the best figure that is known: their
// cost, the energy during them, or else their time.
func Costliest(r *Run, n int) (top []*Cycle, byEnergy bool) {
	cost := func(c *Cycle) *float64 { return &c.DurationS }
	if r.GCCost != nil {
		byEnergy, cost = true, func(c *Cycle) *float64 { return c.GCCostJ }
	} else if CountCycles(r, func(c *Cycle) bool { return c.EnergyJ != nil }) > 0 {
		byEnergy, cost = true, func(c *Cycle) *float64 { return c.EnergyJ }
	}
	type entry struct {
		cycle *Cycle
		cost  float64
	}
	all := make([]entry, len(r.Cycles))
	for i := range all {
		all[i].cycle = &r.Cycles[i]
		if x := cost(all[i].cycle); x != nil {
			all[i].cost = *x
		}
	}
	slices.SortFunc(all, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.cost, a.cost), cmp.Compare(a.cycle.StartS, b.cycle.StartS))
	})
	for _, e := range all[:min(n, len(all))] {
		top = append(top, e.cycle)
	}
	return top, byEnergy
}
