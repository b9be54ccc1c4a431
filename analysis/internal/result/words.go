package result

import (
	"fmt"
	"math"
	"strings"

	"leadfoot/recording"
)

// String gives the change as in "-3.1% (-4.0% to -2.2%)", or "-" for nil.
func (c *Change) String() string {
	if c == nil {
		return "-"
	}
	return c.format("%+.*f%% (%s)", "%+.*f%% to %+.*f%%")
}

// Short gives the change for a table, as in "-3.1% [-4.0, -2.2]". It is empty for nil.
func (c *Change) Short() string {
	if c == nil {
		return ""
	}
	return c.format("%+.*f%% [%s]", "%+.*f, %+.*f")
}

// format leaves out a top that says nothing: one that is past a doubling, and over ten times the bottom.
func (c *Change) format(whole, bounds string) string {
	n := c.Digits()
	interval := fmt.Sprintf(bounds, n, 100*c.Low, n, 100*c.High)
	if c.High > 1 && 1+c.High > 10*(1+c.Low) {
		if interval = "too few rounds"; c.Low > 0 {
			interval = fmt.Sprintf("at least %+.*f%%", n, 100*c.Low)
		}
	}
	return fmt.Sprintf(whole, n, 100*c.Estimate, interval)
}

// OnBoard starts a verdict that is a prediction. It is empty for one that was measured.
func OnBoard(source recording.Source) string {
	if source == recording.Simulated {
		return "On the simulated board: "
	}
	return ""
}

// Digits is the number of decimals that show an interval's width, and which
// side of zero it is on.
func (c *Change) Digits() int {
	if min(math.Abs(c.Low), math.Abs(c.High), c.High-c.Low) < 0.001 {
		return 2
	}
	return 1
}

// Words names the energy that is compared, as in "energy to finish".
func (b Basis) Words() string {
	switch b {
	case PerOperation:
		return "energy per operation"
	case OverEqualWindow:
		return "energy over the same time"
	}
	return "energy to finish"
}

// Sentence says whether the verdict holds at both ends.
func (p *Prediction) Sentence() string {
	if p.Holds {
		return "The verdict is a prediction, and is " + p.SameWhether()
	}
	var verdicts []string
	for _, end := range p.Ends {
		verdicts = append(verdicts, fmt.Sprintf("%s at %.0f%%", end.VerdictWord(), 100*end.CollectorWait))
	}
	return fmt.Sprintf("The verdict is a prediction, and depends on how much the collector waits on memory: %s.",
		strings.Join(verdicts, ", "))
}

// SameWhether ends a sentence which says that a verdict holds at both ends.
func (p *Prediction) SameWhether() string {
	var shares []string
	for _, end := range p.Ends {
		shares = append(shares, fmt.Sprintf("%.0f%%", 100*end.CollectorWait))
	}
	return fmt.Sprintf("the same whether the collector waits on memory for %s of its time.",
		strings.Join(shares, " or "))
}

// Outcome says how an arm did against a rival, whose name follows.
func (v Verdict) Outcome() string {
	return map[Verdict]string{Saves: "beat", Costs: "lost to", Inconclusive: "could not be told from"}[v]
}

// NoVerdict is the word for a verdict that is withheld.
const NoVerdict = "no verdict"

// VerdictWord tells a verdict that is withheld from one that is inconclusive.
func (c *Comparison) VerdictWord() string {
	if c.Withheld != "" {
		return NoVerdict
	}
	return string(c.Verdict)
}
