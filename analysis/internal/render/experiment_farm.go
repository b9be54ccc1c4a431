package render

import (
	"fmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

const farmNote = "The verdicts pool all rounds, and are about these boards. A board needs 3 rounds for an interval."

// farmRows has a row for each arm on each board: the board, its number of rounds, the arm and its change.
func (e *Experiment) farmRows() (rows [][]string) {
	for _, b := range e.Boards {
		for _, a := range b.Arms {
			rows = append(rows, []string{
				plaintext.Terminal(b.Host), fmt.Sprint(len(b.Rounds)), plaintext.Terminal(a.Name), farmChange(a),
			})
		}
	}
	return rows
}

func farmChange(a result.FarmArm) string {
	if a.EnergyChange != nil {
		return shortChange(a.EnergyChange)
	}
	return ifKnown(a.Estimate, func(x float64) string { return fmt.Sprintf("%+.1f%%", 100*x) })
}

func (e *Experiment) textFarm() []string {
	if len(e.Boards) == 0 {
		return nil
	}
	rows := append([][]string{{"Board", "rounds", "arm", e.Basis.Words()}}, e.farmRows()...)
	return append(figure.Table("lrlr", rows), wrapSafely("", farmNote)...)
}

func (e *Experiment) farmSection() page.Section {
	s := page.Section{ID: "boards", Title: "Each board", Notes: []string{farmNote}}
	for _, row := range e.farmRows() {
		if s.Table == nil {
			s.Table = &page.Table{Head: []string{"Board", "Rounds", "Arm", "Change of\n" + e.Basis.Words()}}
		}
		s.Table.Rows = append(s.Table.Rows,
			page.Row{Cells: []page.Cell{{Text: row[0]}, {Text: row[1]}, {Text: row[2]}, {Text: row[3]}}})
	}
	return s
}
