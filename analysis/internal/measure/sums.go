package measure

import "leadfoot/recording"

// Sums are the energy and the cost of GC of a piece, over the time in which the meter was there.
type Sums struct{ EnergyJ, GCCostJ float64 }

// ReadSums gives the figures that a report on the piece would give, with less work.
func ReadSums(f *recording.File) (sums Sums, err error) {
	a, err := Open(f)
	if err != nil {
		return sums, err
	}
	r, err := a.Charge(a.WholeRun(), Totals)
	if err == nil && r.EnergyJ != nil {
		if sums.EnergyJ = *r.EnergyJ; r.GCCost != nil {
			sums.GCCostJ = r.GCCost.EnergyJ
		}
	}
	return sums, err
}
