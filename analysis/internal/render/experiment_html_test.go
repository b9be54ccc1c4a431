package render

import (
	"testing"

	"leadfoot/analysis/internal/result"
)

func TestTheVerdictComesFirstInTheTableOfArms(t *testing.T) {
	halved := result.Comparison{Verdict: result.Saves, EnergyChange: &result.Change{Estimate: -0.5}}
	e := Experiment{&result.Experiment{Arms: []result.Arm{{Name: "baseline"}, {Name: "arm", Comparison: halved}}}}
	table := e.armsSection().Table
	if cells := table.Rows[1].Cells; table.Head[1] != "Verdict" || cells[1].Text != "saves" || *cells[2].Value != -0.5 {
		t.Errorf("%+v", table)
	}
}
