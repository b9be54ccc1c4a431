package render

import (
	"fmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
)

// costSentences say what collection cost the baseline, as the arms show it.
func (e *Experiment) costSentences() []string {
	c := e.GCCost
	if c == nil {
		return nil
	}
	line := "This comes from the line of energy against cycles through " + figure.Count(int64(len(c.Arms)), "arm")
	if c.LowJ <= 0 {
		return []string{fmt.Sprintf("These rounds cannot tell the cost of garbage collection from zero: "+
			"it is %s in a run of the baseline.", bounded(c.EnergyJ, c.LowJ, c.HighJ)), line + "."}
	}
	sentences := []string{fmt.Sprintf("Garbage collection cost the baseline %s a run, %s of its energy.",
		bounded(c.EnergyJ, c.LowJ, c.HighJ), figure.Percent(c.Share))}
	if c.WorkJ != nil && e.Basis != result.OverEqualWindow {
		sentences = append(sentences, partsSentence(*c.WorkJ, c.DelayS, *c.DelayJ))
	}
	return append(sentences, fmt.Sprintf("%s: %s for each of %s cycles.", line, figure.SI(c.PerCycleJ, "J"),
		figure.Number(c.Cycles)))
}

func (e *Experiment) tiles() (tiles []page.Tile) {
	if c := e.GCCost; c != nil {
		tiles = append(tiles, costTile("Cost of GC, from the arms", "gc_cost", c.EnergyJ, c.LowJ, c.HighJ))
	}
	return tiles
}
