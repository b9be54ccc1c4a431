package measure

import (
	"fmt"
	"slices"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// warn adds a warning of the analysis, unless the recording has already given
// one with that code.
func (r *measurement) warn(code warning.Code, message string) {
	if !r.warned(code) {
		r.Warnings = append(r.Warnings, code.With(message))
	}
}

func (r *measurement) warned(codes ...warning.Code) bool { return warning.Has(r.Warnings, codes...) }

// recordedWarnings returns each warning of a recording once.
func recordedWarnings(f *recording.File) (all []recording.Warning, err error) {
	seen := map[recording.Warning]bool{}
	for w, err := range recording.Events[recording.Warning](f) {
		if err != nil {
			return nil, err
		}
		if !seen[w] {
			all, seen[w] = append(all, w), true
		}
	}
	return all, nil
}

// firstWarnings returns the warnings that every window has.
func (a *Analyser) firstWarnings() []recording.Warning {
	all := append([]recording.Warning{}, a.whole.File.Damage...)
	if a.whole.Exit == nil {
		all = append(all, warning.CutShort.With(fmt.Sprintf("the recording stops after %s of the run, "+
			"and the figures cover only that much: Leadfoot was killed, the disk filled or the file is incomplete",
			figure.Seconds(a.whole.Duration().Seconds()))))
	}
	return append(all, a.recorded...)
}

func (r *measurement) addCycleWarnings(cutShort bool) {
	listed := r.Listed()
	// A cycle that crosses an edge of the window has a cost, although it is not listed.
	crossed := r.GCCost != nil && r.GCCost.EnergyJ > 0
	if listed.Count == 0 && r.MissedCycles == 0 && !crossed && !r.warned(warning.NotGo, warning.GoCommand) {
		message := "no garbage collection was seen; to see some, give the program more work or watch it longer"
		switch {
		case r.Events == "none":
			message = "the recording has no source of GC events, so it lists no cycles; " +
				"an import takes them from --gctrace"
		case r.Stretch != nil || r.window.Label == stretchLabel: // It may lie inside a cycle, or between two.
			message = "no whole collection lies within this stretch; choose a longer one, or watch the program longer"
		case cutShort:
			message = "no garbage collection was seen before the recording stopped"
		}
		r.warn(warning.NoCycles, message)
	}
	if r.MissedCycles > 0 {
		r.warn(warning.MissedCycles,
			figure.Count(r.MissedCycles, "more cycle")+" ran without being seen; "+
				"the cost of GC allows for that, and the other figures for GC are too low")
	}
	if late := listed.Late; late > 0 {
		r.warn(warning.LateCycles,
			fmt.Sprintf("the edges of %s were read late and are less exact; "+
				"a less busy machine or --events ebpf avoids that",
				figure.Count(late, "cycle")))
	}
}

// addMeterWarnings says what gaps and clipping did to the figures, which a
// driver's own warning cannot know.
func (r *measurement) addMeterWarnings(in *readings) {
	listed := r.Listed()
	effect := func(lost int64, otherwise string) string {
		switch {
		case r.EnergyJ == nil && lost > 0:
			return "the energy of the run and of " + figure.Count(lost, "cycle") + " is not known"
		case r.EnergyJ == nil:
			return "the run's energy is not known"
		case lost > 0:
			return otherwise + ", and the energy of " + figure.Count(lost, "cycle") + " is not known"
		}
		return otherwise
	}
	part := func(seconds float64) string {
		return fmt.Sprintf("%s (%s of the run)", figure.Seconds(seconds),
			figure.Percent(seconds/max(seconds, r.DurationS)))
	}
	reason := ""
	for _, g := range in.trace.Gaps {
		if reason == "" && g.End > r.window.Start && g.Start < r.window.End && g.Reason != "" {
			reason = ": " + g.Reason
		}
	}
	// A meter that starts and stops with the run lacks a little time at its ends.
	atEnds := in.trace.Step.Seconds() + r.Meter.LagS
	matters := *r.GapS > atEnds || reason != "" || r.EnergyJ == nil || listed.Gapped > 0
	if *r.GapS > 0 && matters {
		r.Warnings = slices.DeleteFunc(r.Warnings, warning.PowerGaps.Is)
		r.warn(warning.PowerGaps, fmt.Sprintf("no readings for %s%s; %s", part(*r.GapS), reason,
			effect(listed.LostToGaps, "that time is filled in from the rest")))
	}
	if *r.ClippedS > 0 {
		r.warn(warning.PowerClipped,
			fmt.Sprintf("readings were at the meter's limit for %s; %s; use a wider range", part(*r.ClippedS),
				effect(listed.LostToClipping, "the run's energy reads low")))
	}
	if r.DuringGC.EnergyJ != nil && !r.DuringGC.Resolved {
		r.warn(warning.Unresolved, fmt.Sprintf("most cycles are shorter than the %s that the meter and the event "+
			"source resolve, so the sum of their energy is more exact than the figure for each cycle",
			figure.Seconds(*r.Meter.ResolvesS)))
	}
}
