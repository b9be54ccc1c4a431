package render

import (
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// byShape chooses between the words for Go's cycles, and those for cycles that are only pauses.
func (r *Run) byShape(phases, pauses string) string {
	if r.Origin.Runtime().OnlyPauses {
		return pauses
	}
	return phases
}

func (r *Run) heapWords() string { return r.byShape("Live heap", "Heap after the pause") }

func kindText(kind string) string {
	return figure.Shorten(plaintext.Terminal(kind), len("concurrent-cycle"))
}

func kindName(k result.Kind) string {
	return figure.Count(k.Cycles, kindText(k.Kind)+" pause")
}

// concurrentRow is a row of the totals. Its time is CPU time, and its energy is that above idle.
func (r *Run) concurrentRow() []string {
	c, energy := r.Concurrent, ""
	if r.Meter != nil {
		energy = within(c.WorkJ, nil, true)
	}
	return []string{"GC threads between pauses", figure.Seconds(c.CPUS) + " CPU", energy, "",
		shareText(r.ShareOf(c.WorkJ))}
}

// cycleNote gives a cycle's kind, and what a reader most needs to know about it.
func cycleNote(c *result.Cycle) string { return strings.TrimSpace(kindText(c.Kind) + " " + remark(c)) }

const (
	phasesNote = "Go collects while the application runs, so what was drawn during a cycle is not what the cycle " +
		"caused. The first is all that the rail drew from the start of sweep termination to the end of mark " +
		"termination. The second is the energy above idle of mark workers, assists and pauses, "
	pausesNote = "Each cycle is one pause. What the collector's threads do between pauses is in the cost, and in no " +
		"cycle. The energy during a pause is all that the rail drew. What it caused is its energy above idle, "
)
