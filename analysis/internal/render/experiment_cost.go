package render

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
)

// costSentences say what collection cost the baseline: as the arms show it if they can, and as
// its own runs estimate it.
func (e *Experiment) costSentences() (sentences []string) {
	if len(e.Programs) > 0 {
		return e.suiteCostSentences()
	}
	base, swept := &e.Arms[0], e.GCCost
	estimate := base.GCCost
	if neverCollected(base) {
		return []string{"No garbage collection was seen in the baseline, so GC cost it nothing."}
	}
	if swept != nil && swept.LowJ > 0 {
		sentences = append(e.savingSentences(swept.Cost()),
			fmt.Sprintf("This comes from a line through %s: %s for each of %s cycles.",
				figure.Count(int64(len(swept.Arms)), "arm"), figure.SI(swept.PerCycleJ, "J"),
				figure.Number(swept.Cycles)))
		if estimate != nil {
			sentences = append(sentences, fmt.Sprintf("The estimate from the baseline's runs alone is %s.",
				bounded(estimate.EnergyJ, estimate.LowJ, estimate.HighJ)))
		}
		return sentences
	}
	if estimate != nil {
		sentences = append(e.savingSentences(*estimate, true), "This is an estimate.")
	}
	sweep := e.Method.Runtime().Sweep
	variable, _, _ := strings.Cut(sweep, "=")
	sweeps := func(a result.Arm) bool { return a.Env[variable] != "" }
	switch {
	case swept != nil:
		sentences = append(sentences, fmt.Sprintf("The line through %s cannot tell the cost from zero: %s.",
			figure.Count(int64(len(swept.Arms)), "arm"), bounded(swept.EnergyJ, swept.LowJ, swept.HighJ)))
	case estimate != nil && !slices.ContainsFunc(e.Arms, sweeps):
		sentences = append(sentences, "To measure it, add --sweep "+sweep+".")
	}
	return sentences
}

// savingSentences give a cost of the baseline, and its two parts if they are known.
func (e *Experiment) savingSentences(c result.GCCost, hasParts bool) []string {
	base := &e.Arms[0]
	sentences := []string{fmt.Sprintf("Free GC would have saved %s, %s of a run of the baseline.",
		bounded(c.EnergyJ, c.LowJ, c.HighJ), shareText(result.Quotient(&c.EnergyJ, base.EnergyJ)))}
	if hasParts {
		sentences = append(sentences, partsSentence(c.WorkJ, c.DelayS, c.DelayJ))
	}
	if e.Load != "" || e.OwnTraffic() {
		return append(sentences, dailySentence(c.EnergyJ, *base.TimeS, base.Operations))
	}
	if each := result.Quotient(&c.EnergyJ, base.Operations); each != nil {
		sentences = append(sentences, "GC costs "+figure.SI(*each, "J")+" an operation.")
	}
	return sentences
}

// estimatesTable has the cost of GC that each arm's own runs give.
func (e *Experiment) estimatesTable() *page.Table {
	part := func(head, field string, cell func(*result.GCCost) page.Cell) column {
		return column{head, "gc_cost." + field, func(a *result.Arm) page.Cell {
			switch {
			case neverCollected(a) && field == "energy_j":
				return page.Cell{Text: noCollection}
			case neverCollected(a):
				return page.Cell{}
			case a.GCCost == nil:
				return page.Cell{Text: figure.Unknown}
			}
			return cell(a.GCCost)
		}}
	}
	return e.armTable("Estimated",
		part("cost of GC", "energy_j", func(c *result.GCCost) page.Cell {
			return page.Cell{Text: bounded(c.EnergyJ, c.LowJ, c.HighJ), Value: &c.EnergyJ}
		}),
		part("work", "work_j", func(c *result.GCCost) page.Cell { return joulesCell(&c.WorkJ) }),
		part("delay", "delay_j", func(c *result.GCCost) page.Cell { return joulesCell(&c.DelayJ) }))
}

func (e *Experiment) costSection() page.Section {
	s, sentences := page.Section{ID: "cost", Title: "What GC costs", Table: e.estimatesTable()}, e.costSentences()
	if text := strings.Join(sentences, " "); s.Table != nil {
		s.Notes = []string{text}
	} else if text != "" {
		s.Facts = []page.Fact{{Name: "Baseline", Value: text}}
	}
	return s
}

func neverCollected(a *result.Arm) bool { return a.CycleCount != nil && *a.CycleCount == 0 }

func (e *Experiment) costTiles() (tiles []page.Tile) {
	if neverCollected(&e.Arms[0]) {
		return []page.Tile{{Name: "Baseline's cost of GC", Cell: page.Cell{Text: noCollection}}}
	}
	if c := e.GCCost; c != nil && c.LowJ > 0 {
		tiles = append(tiles, costTile("Baseline's cost of GC, from the arms", "gc_cost", c.EnergyJ, c.LowJ, c.HighJ))
	}
	if c := e.Arms[0].GCCost; c != nil {
		tiles = append(tiles,
			costTile("Baseline's cost of GC, estimated", "arms.0.gc_cost", c.EnergyJ, c.LowJ, c.HighJ))
	}
	return tiles
}
