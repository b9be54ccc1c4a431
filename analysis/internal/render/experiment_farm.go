package render

import (
	"fmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

const farmNote = "The verdicts pool all rounds, and are about these boards. A board needs 3 rounds for an interval."

// farmTable has a row for each arm on each board. It is nil unless several jobs shared the rounds.
func (e *Experiment) farmTable() *page.Table {
	var rows [][]string
	for _, b := range e.Boards {
		for _, a := range b.Arms {
			rows = append(rows, []string{
				plaintext.Terminal(b.Host), fmt.Sprint(len(b.Rounds)), plaintext.Terminal(a.Name), farmChange(a),
			})
		}
	}
	if rows == nil {
		return nil
	}
	return tableOfTexts([]string{"Board", "rounds", "arm", e.Basis.Words()}, rows)
}

func farmChange(a result.FarmArm) string {
	if a.EnergyChange != nil {
		return a.EnergyChange.Short()
	}
	return ifKnown(a.Estimate, func(x float64) string { return fmt.Sprintf("%+.1f%%", 100*x) })
}

func (e *Experiment) textFarm() []string {
	if len(e.Boards) == 0 {
		return nil
	}
	return append(textOfTable("lrlr", e.farmTable()), wrapSafely("", farmNote)...)
}

func (e *Experiment) farmSection() page.Section {
	return page.Section{ID: "boards", Title: "Each board", Table: e.farmTable(), Notes: []string{farmNote}}
}
