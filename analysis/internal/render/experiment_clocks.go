package render

import (
	"fmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

func kilohertz(kHz float64) string { return figure.Hertz(1e3 * kHz) }

func (e *Experiment) textMarkClocks() []string {
	head := []string{capitalised(e.Method.Runtime().Work), "mean clock", "lift took", "below the cap anyway"}
	return e.armTable("rrr", head, func(a *result.Arm) []string {
		return []string{ifKnown(a.MarkKHz, kilohertz), ifKnown(a.LiftS, figure.Seconds),
			ifKnown(a.BelowCapShare, figure.Percent)}
	})
}

func (e *Experiment) markClocksSection() page.Section {
	s := page.Section{ID: "marking", Title: "The clock during " + e.Method.Runtime().Work}
	t := &page.Table{Head: []string{"Arm", "Mean clock", "Lift took", "Below the cap anyway"}}
	for i, a := range e.Arms {
		path := fmt.Sprintf("arms.%d.", i)
		t.Rows = append(t.Rows, page.Row{Cells: []page.Cell{
			{Text: plaintext.Terminal(a.Name)},
			fielded(knownCell(a.MarkKHz, kilohertz), path+"mark_khz"),
			fielded(knownCell(a.LiftS, figure.Seconds), path+"lift_s"),
			fielded(knownCell(a.BelowCapShare, figure.Percent), path+"below_cap_share"),
		}})
		if a.MarkKHz != nil {
			s.Table = t
		}
	}
	t.Trim()
	return s
}
