package render

import (
	"fmt"
	"math"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
)

// noCollection stands for the figures of GC where there was none.
const noCollection = "no collection"

// bounded writes an energy with its bounds, as in "412 mJ (380 to 450)".
func bounded(joules, low, high float64) string {
	if high-low <= 1e-9*math.Abs(joules) {
		return figure.SI(joules, "J")
	}
	unit, size := figure.Unit(math.Abs(joules), "J")
	return fmt.Sprintf("%s %s (%s)", figure.Number(joules/size), unit, figure.Between(low/size, high/size, joules/size))
}

// partsSentence gives the two parts of a cost.
func partsSentence(workJ, delayS, delayJ float64) string {
	if delayS == 0 {
		return "All of that is its work, and none is delay."
	}
	return fmt.Sprintf("Its work drew %s, and its delay of %s drew %s of idle power.",
		figure.SI(workJ, "J"), figure.Seconds(delayS), figure.SI(delayJ, "J"))
}

// dailySentence gives a service's cost, of so many joules in so many seconds, for a day and for
// each operation. The number of operations is nil if they were not counted.
func dailySentence(joules, seconds float64, operations *float64) string {
	const secondsPerHour = 3600
	daily := result.PerDay(joules, seconds)
	return fmt.Sprintf("At this load GC costs %s (%s) a day%s.", figure.SI(daily, "J"),
		figure.SI(daily/secondsPerHour, "Wh"),
		phrase(", or %s an operation", result.Quotient(&joules, operations), inUnit("J")))
}

// costTile shows the cost that the JSON has at the given path.
func costTile(name, path string, joules, low, high float64) page.Tile {
	return page.Tile{Name: name, Cell: fielded(knownCell(&joules, inUnit("J")), path+".energy_j"),
		Detail: figure.SI(low, "J") + " to " + figure.SI(high, "J")}
}
