package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result/figure"
)

// judgePolicy makes sure that a policy never does nothing in silence.
func (r *Report) judgePolicy(name string, held, bit bool) {
	g := r.Governor
	const code, same = "policy_idle", ", so this run is like one without it"
	switch wholeCycles := name == "cap" || name == "midpoint" || name == "boost"; {
	case r.warned("already_limited", "limit_ignored", "limit_taken"): // The governor has said why.
	case g.Requests == 0 && len(r.Cycles) == 0:
		r.warn(code, "the policy had no cycle to act on"+same)
	case g.Requests == 0:
		r.warn(code, "the policy never set a limit"+same+"; the cycles may be too short for it")
	case !held:
		r.warn(code, "the clock never followed the policy's limits"+same+"; the cycles may be too short, or the kernel ignores requests (see \"leadfoot doctor\")")
	case !bit:
		r.warn(code, "the clock was within the policy's limits anyway"+same+"; choose another frequency, or another kernel governor")
	case wholeCycles && g.MarkCappedShare != nil && *g.MarkCappedShare < 0.5:
		r.warn("policy_late", fmt.Sprintf("the limit held for only %s of marking; these cycles are short beside the time that a change of frequency takes",
			figure.Percent(*g.MarkCappedShare)))
	}
}

// policySentence says what the policy did. It is empty for none.
func (g *Governor) policySentence() string {
	if g == nil || g.Policy == "stock" {
		return ""
	}
	var snapped []string
	for _, d := range g.Domains {
		if d.PolicyKHz != nil && !slices.Contains(snapped, figure.Hertz(1e3*float64(*d.PolicyKHz))) {
			snapped = append(snapped, figure.Hertz(1e3*float64(*d.PolicyKHz)))
		}
	}
	s := g.Policy
	if len(snapped) > 0 {
		s += " (" + strings.Join(snapped, ", ") + ")"
	}
	s += " set " + figure.Count(int64(g.Requests), "limit")
	if delay, verb := g.ApplyDelay, "applied"; delay != nil || g.WriteDelay != nil {
		if delay == nil {
			delay, verb = g.WriteDelay, "written"
		}
		s += fmt.Sprintf(", %s after %s (p99 %s)", verb, figure.Seconds(delay.MedianS), figure.Seconds(delay.P99S))
	}
	if g.MarkCappedShare != nil {
		s += ", and held for " + figure.Percent(*g.MarkCappedShare) + " of marking"
	}
	if g.SlowedApplication {
		return s + ". It slowed the application's cores too."
	}
	return s + "."
}

// clockSentence gives the frequencies at which a domain spent most time.
func (d Domain) clockSentence() string {
	if d.Transitions == nil {
		return "not recorded"
	}
	var total float64
	for _, f := range d.Frequencies {
		total += f.DurationS
	}
	most := slices.SortedStableFunc(slices.Values(d.Frequencies), func(a, b Residency) int { return cmp.Compare(b.DurationS, a.DurationS) })
	var parts []string
	for _, f := range most[:min(3, len(most))] {
		parts = append(parts, figure.Percent(f.DurationS/total)+" at "+figure.Hertz(1e3*float64(f.KHz)))
	}
	count := figure.Count(int64(*d.Transitions), "transition")
	if d.Polled {
		count = "at least " + count
	}
	return strings.Join(parts, ", ") + "; " + count
}
