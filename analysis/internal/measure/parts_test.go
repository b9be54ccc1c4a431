package measure

import (
	"testing"

	"leadfoot/analysis/internal/result"
)

func TestAGapInAFewCyclesLeavesTheEnergyDuringAll(t *testing.T) {
	r := &result.Run{Cycles: []result.Cycle{
		{DurationS: 1, EnergyJ: new(2.0)}, {DurationS: 2, EnergyJ: new(7.0)}, {DurationS: 1},
	}}
	if got := energyDuring(r, 4); got == nil || *got != 12 {
		t.Errorf("4 s at 3 W give %v", got)
	}
	r.Cycles[1].EnergyJ = nil
	if got := energyDuring(r, 4); got != nil {
		t.Errorf("a quarter of the time gives %g J", *got)
	}
}
