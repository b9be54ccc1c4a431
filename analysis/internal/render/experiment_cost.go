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
	if base.CycleCount != nil && *base.CycleCount == 0 {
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

func (e *Experiment) textEstimates() []string {
	return e.armTable("rrr", []string{"Estimated", "cost of GC", "work", "delay"}, func(a *result.Arm) []string {
		c := a.GCCost
		if c == nil {
			return []string{figure.Unknown, figure.Unknown, figure.Unknown}
		}
		return []string{bounded(c.EnergyJ, c.LowJ, c.HighJ), figure.SI(c.WorkJ, "J"), figure.SI(c.DelayJ, "J")}
	})
}

func (e *Experiment) tiles() (tiles []page.Tile) {
	if c := e.GCCost; c != nil {
		tiles = append(tiles, costTile("Baseline's cost of GC, from the arms", "gc_cost", c.EnergyJ, c.LowJ, c.HighJ))
	}
	if c := e.Arms[0].GCCost; c != nil {
		tiles = append(tiles,
			costTile("Baseline's cost of GC, estimated", "arms.0.gc_cost", c.EnergyJ, c.LowJ, c.HighJ))
	}
	return tiles
}

// costCell shows the cost that the JSON has at the given path.
func costCell(c *result.GCCost, path string) page.Cell {
	if c == nil {
		return page.Cell{Text: figure.Unknown}
	}
	return fielded(knownCell(&c.EnergyJ, inUnit("J")), path+".energy_j")
}
