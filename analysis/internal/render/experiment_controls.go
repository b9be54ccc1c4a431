package render

import (
	"strings"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

// controlsTable sets each cap against its two controls. It is nil without any.
func (e *Experiment) controlsTable() *page.Table {
	t := &page.Table{Head: []string{"Energy against", "the cap throughout", "", "the cap at random", ""}}
	words := map[result.Verdict]string{result.Saves: "beats", result.Costs: "loses", result.Inconclusive: "unclear"}
	for _, a := range e.Arms {
		if controlFinding(a) == "" {
			continue
		}
		cells := []page.Cell{{Text: plaintext.Terminal(a.Name)}}
		for _, c := range []*result.Comparison{a.VersusAlways, a.VersusRandom} {
			if c.Withheld != "" {
				cells = append(cells, page.Cell{}, page.Cell{Text: result.NoVerdict})
			} else {
				cells = append(cells, changeCell(c.EnergyChange), page.Cell{Text: words[c.Verdict]})
			}
		}
		t.Rows = append(t.Rows, page.Row{Cells: cells})
	}
	if t.Rows == nil {
		return nil
	}
	return t
}

// controlsSentence gives the finding of the best arm, or else of the first that has controls.
func (e *Experiment) controlsSentence() (sentence string) {
	for _, a := range e.Arms {
		if finding := controlFinding(a); finding != "" && (sentence == "" || a.Name == e.Best) {
			sentence = plaintext.Terminal(a.Name) + ": " + finding
		}
	}
	return sentence
}

func (e *Experiment) textControls() []string {
	t := e.controlsTable()
	if t == nil {
		return nil
	}
	return append(textOfTable("lrlrl", t), wrapSafely("", e.controlsSentence())...)
}

// controlFinding says whether capping during collections beat simply running
// slower. It is empty for an arm without controls, and leaves out a comparison
// that is withheld.
func controlFinding(a result.Arm) string {
	if a.VersusAlways == nil || a.VersusRandom == nil {
		return ""
	}
	var parts []string
	if c := a.VersusAlways; c.Withheld == "" {
		parts = append(parts, c.Verdict.Outcome()+" running slower throughout")
	}
	if c := a.VersusRandom; c.Withheld == "" {
		parts = append(parts, c.Verdict.Outcome()+" capping for as long at random times")
	}
	if parts == nil {
		return ""
	}
	return "Capping during collections " + strings.Join(parts, ", and ") + "."
}
