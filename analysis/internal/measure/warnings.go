package measure

import (
	"fmt"
	"slices"

	"leadfoot/analysis/internal/result"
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

func (r *measurement) addRecordedWarnings() error {
	r.Warnings = append(r.Warnings, r.run.File.Damage...)
	if r.run.Exit == nil {
		r.warn(warning.CutShort, fmt.Sprintf("the recording stops after %s of the run, "+
			"and the figures cover only that much: Leadfoot was killed, the disk filled or the file is incomplete",
			figure.Seconds(r.analyser.whole.Duration().Seconds())))
	}
	seen := map[recording.Warning]bool{}
	for w, err := range recording.Events[recording.Warning](r.run.File) {
		if err != nil {
			return err
		}
		if !seen[w] {
			r.Warnings, seen[w] = append(r.Warnings, w), true
		}
	}
	return nil
}

func (r *measurement) addCycleWarnings() {
	if len(r.Cycles) == 0 && r.MissedCycles == 0 && !r.warned(warning.NotGo, warning.GoCommand) {
		message := "no garbage collection was seen; to see some, give the program more work or watch it longer"
		if r.run.Exit == nil {
			message = "no garbage collection was seen before the recording stopped"
		} else if r.Events == "none" {
			message = "the recording has no source of GC events, so it lists no cycles; " +
				"an import takes them from --gctrace"
		}
		r.warn(warning.NoCycles, message)
	}
	if r.MissedCycles > 0 {
		r.warn(warning.MissedCycles,
			figure.Count(r.MissedCycles, "more cycle")+" ran without being seen; "+
				"the cost of GC allows for that, and the other figures for GC are too low")
	}
	if late := result.CountCycles(r.Run, func(c *result.Cycle) bool { return c.Late }); late > 0 {
		r.warn(warning.LateCycles,
			fmt.Sprintf("the edges of %s were read late and are less exact; "+
				"a less busy machine or --events ebpf avoids that",
				figure.Count(late, "cycle")))
	}
}

// addMeterWarnings says what gaps and clipping did to the figures, which a
// driver's own warning cannot know.
func (r *measurement) addMeterWarnings(in *readings) {
	effect := func(touched func(*result.Cycle) bool, otherwise string) string {
		lost := result.CountCycles(r.Run, func(c *result.Cycle) bool { return touched(c) && c.EnergyJ == nil })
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
	gapped := func(c *result.Cycle) bool { return c.GapS > 0 }
	reason := ""
	for _, g := range in.trace.Gaps {
		if reason == "" && g.End > r.run.Start && g.Start < r.run.End && g.Reason != "" {
			reason = ": " + g.Reason
		}
	}
	// A meter that starts and stops with the run lacks a little time at its ends.
	atEnds := in.trace.Step.Seconds() + r.Meter.LagS
	matters := *r.GapS > atEnds || reason != "" || r.EnergyJ == nil || result.CountCycles(r.Run, gapped) > 0
	if *r.GapS > 0 && matters {
		r.Warnings = slices.DeleteFunc(r.Warnings, warning.PowerGaps.Is)
		r.warn(warning.PowerGaps, fmt.Sprintf("no readings for %s%s; %s", part(*r.GapS), reason,
			effect(gapped, "that time is filled in from the rest")))
	}
	if *r.ClippedS > 0 {
		r.warn(warning.PowerClipped,
			fmt.Sprintf("readings were at the meter's limit for %s; %s; use a wider range", part(*r.ClippedS),
				effect(func(c *result.Cycle) bool { return c.ClippedS > 0 }, "the run's energy reads low")))
	}
	if r.DuringGC.EnergyJ != nil && !r.DuringGC.Resolved {
		r.warn(warning.Unresolved, fmt.Sprintf("most cycles are shorter than the %s that the meter and the event "+
			"source resolve, so the sum of their energy is more exact than the figure for each cycle",
			figure.Seconds(*r.Meter.ResolvesS)))
	}
}
