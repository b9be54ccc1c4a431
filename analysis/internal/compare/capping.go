package compare

import (
	"cmp"
	"fmt"
	"slices"

	"leadfoot/analysis/internal/result"
)

// A controlledCap is a cap with its comparisons against no cap, a permanent cap and a random one.
type controlledCap struct {
	name    string
	against [3]result.Comparison
}

func (c controlledCap) count(v result.Verdict) (n int) {
	for _, comparison := range c.against {
		if comparison.Verdict == v {
			n++
		}
	}
	return n
}

func (e *builder) controlledCaps() (caps []controlledCap) {
	for i, a := range e.Arms {
		if a.VersusAlways == nil || a.VersusRandom == nil {
			continue
		}
		noCap := result.Comparison{Withheld: "no arm has its settings without a cap"}
		// An arm that names no policy still has one if all arms share it.
		if base := slices.IndexFunc(e.arms, e.arms[i].IsUncappedIn); base >= 0 && e.Arms[base].PolicyName == "" {
			noCap = e.compare(asRun, base, i, len(e.Arms)-1)
		}
		caps = append(caps, controlledCap{a.Name, [3]result.Comparison{noCap, *a.VersusAlways, *a.VersusRandom}})
	}
	return caps
}

// cappingAnswer says whether capping during GC beat no cap and both controls. It is empty without controls.
func (e *builder) cappingAnswer() string {
	caps := e.controlledCaps()
	if len(caps) == 0 || !e.Complete {
		return ""
	}
	var won, lost int
	for _, c := range caps {
		if c.count(result.Saves) == len(c.against) {
			won++
		} else if c.count(result.Costs) > 0 {
			lost++
		}
	}
	const rivals = "no cap, a permanent cap and a random one"
	answer := "Capping during GC is not shown to beat all three of " + rivals
	switch {
	case won > 0 && len(caps) > 1:
		answer = fmt.Sprintf("Capping during GC beat %s in %d of %d capped arms", rivals, won, len(caps))
	case won > 0:
		answer = "Capping during GC beat " + rivals
	case lost == len(caps):
		answer = "Capping during GC lost to at least one of " + rivals
	}
	answer = result.OnBoard(e.Source) + answer
	best := slices.MinFunc(caps, func(a, b controlledCap) int {
		return cmp.Or(b.count(result.Saves)-a.count(result.Saves), cmp.Compare(a.change(), b.change()))
	})
	lead := "In " + e.Basis.Words()
	if len(e.programs) > 0 {
		lead += ", over all programs"
	}
	if len(caps) > 1 {
		best.name = "the best cap, " + best.name + ","
	}
	return fmt.Sprintf("%s. %s, %s %s; %s; and %s.", answer, lead, best.name, outcome(best.against[0], "no cap"),
		outcome(best.against[1], "a permanent cap"), outcome(best.against[2], "a random one"))
}

// change is the estimate against no cap, or zero without a verdict.
func (c controlledCap) change() float64 {
	if c.against[0].Withheld != "" {
		return 0
	}
	return c.against[0].EnergyChange.Estimate
}

func outcome(c result.Comparison, rival string) string {
	if c.Withheld != "" {
		return "has no verdict against " + rival
	}
	return fmt.Sprintf("%s %s, at %s", c.Verdict.Outcome(), rival, c.EnergyChange)
}
