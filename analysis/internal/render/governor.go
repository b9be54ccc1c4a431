package render

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
)

// policySentence says what the policy did. It is empty for none.
func (r *Run) policySentence() string {
	g := r.Governor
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
	if warning.Has(r.Warnings, warning.LimitIgnored) {
		return s + ", but the clock did not obey."
	}
	if delay, verb := g.ApplyDelay, "applied"; delay != nil || g.WriteDelay != nil {
		if delay == nil {
			delay, verb = g.WriteDelay, "written"
		}
		s += fmt.Sprintf(", %s after %s (p99 %s)", verb, figure.Seconds(delay.MedianS), figure.Seconds(delay.P99S))
	}
	if g.MarkCappedShare != nil {
		s += ", and held for " + figure.Percent(*g.MarkCappedShare) + " of " + r.Origin.Runtime().Work
		if warning.Has(r.Warnings, warning.ClockDiffers) {
			return s + " by the kernel's account, but the firmware measured another clock."
		}
	}
	if g.SlowedApplication {
		return s + ". It slowed the application's cores too."
	}
	return s + "."
}

// markingSentence gives the clock that marking had. It is empty if that is not known, or
// if there is no policy and the clock never moved.
func markingSentence(g *result.Governor) string {
	moved := func(d result.Domain) bool { return len(d.Frequencies) > 1 }
	if g == nil || g.MarkKHz == nil || g.Policy == "stock" && !slices.ContainsFunc(g.Domains, moved) {
		return ""
	}
	s := "ran at " + kilohertz(*g.MarkKHz) + " on average."
	if d := g.LiftDelay; d != nil {
		s += fmt.Sprintf(" Lifting a cap took %s (p99 %s).", figure.Seconds(d.MedianS), figure.Seconds(d.P99S))
	}
	return s
}

// clockSentence gives the frequencies at which a domain spent most time.
func clockSentence(d result.Domain) string {
	if d.Transitions == nil {
		return "not recorded"
	}
	var times []result.FrequencyShare
	for _, f := range d.Frequencies {
		times = append(times, result.FrequencyShare{KHz: f.KHz, Share: f.DurationS})
	}
	count := figure.Count(int64(*d.Transitions), "transition")
	if d.Polled {
		count = "at least " + count
	}
	return commonestFrequencies(times) + "; " + count
}
