package render

import (
	"fmt"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result/figure"
)

// bounded writes an energy with its bounds, as in "412 mJ (380 to 450)".
func bounded(joules, low, high float64) string {
	unit, size := figure.Unit(max(joules, -joules), "J")
	return fmt.Sprintf("%s %s (%s)", figure.Number(joules/size), unit, figure.Between(low/size, high/size, joules/size))
}

// partsSentence gives the two parts of a cost.
func partsSentence(workJ, delayS, delayJ float64) string {
	return fmt.Sprintf("Work: %s. Delay: %s, which the idle board drew in an extra %s.",
		figure.SI(workJ, "J"), figure.SI(delayJ, "J"), figure.Seconds(delayS))
}

// costTile shows the cost that the JSON has at the given path.
func costTile(name, path string, joules, low, high float64) page.Tile {
	return page.Tile{Name: name, Cell: fielded(knownCell(&joules, inUnit("J")), path+".energy_j"),
		Detail: figure.SI(low, "J") + " to " + figure.SI(high, "J")}
}
