package measure

import (
	"cmp"
	"fmt"
	"slices"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A Trial is what one recording gives to its experiment.
type Trial struct {
	result.Trial
	// Note is what the harness recorded about the trial.
	Note recording.Trial
	// Figures are the [Totals] of the trial's window.
	Figures *result.Run
	// Limited is the share of the window in which a policy's limit held, in the
	// domain where it held longest.
	Limited float64

	whole *observed.Outline
	curve []result.Utilisation
}

// ReadTrial gives the figures of a recording's [Analyser.Work], and decides whether they count.
func ReadTrial(f *recording.File, keepThrottled bool) (*Trial, error) {
	a, err := Open(f)
	if err != nil {
		return nil, err
	}
	w, windowErr := a.Work()
	// No verdict rests on the energy of each cycle, which would be most of the work.
	r, chargeErr := a.Summarize(w, Totals)
	metrics, metricsErr := a.trialMetrics()
	note, _, noteErr := recording.Last[recording.Trial](f)
	counters, _, countersErr := recording.Last[recording.Counters](f)
	if err := cmp.Or(windowErr, chargeErr, metricsErr, noteErr, countersErr); err != nil {
		return nil, err
	}

	t := &Trial{Note: note, Figures: r, whole: a.whole}
	t.adaptWarnings()
	t.Started, t.LeftOutReason = f.Header.Created, t.whyLeftOut(keepThrottled)
	t.Metrics, t.ProgramDigest = metrics, note.ProgramDigest
	if g := r.Governor; g != nil {
		if t.MarkKHz, t.BelowCapShare = g.MarkKHz, g.BelowCapShare; g.LiftDelay != nil {
			t.LiftS = &g.LiftDelay.MedianS
		}
	}
	if h := r.Health; h != nil {
		t.PeakTemperatureC, t.Throttled = h.PeakTemperatureC, &h.Throttled
	}
	// The copy lets the experiment keep the time without keeping all the figures in memory.
	t.TimeS, t.EnergyJ, t.Operations = new(r.DurationS), r.EnergyJ, unlessZero(note.Operations)
	if err := a.keepTimed(t); err != nil {
		return nil, err
	}
	if t.EnergyJ != nil {
		t.EnergyDelayJS, t.EnergyPerOperationJ = new(*t.EnergyJ**t.TimeS), result.Quotient(t.EnergyJ, t.Operations)
	}
	t.addUsage(a.whole.Exit, counters)
	err = t.readCycles()
	// An experiment keeps many trials, which must not keep their analysers.
	t.whole, r.Origin.Replay, r.Origin.Listed = nil, nil, nil
	return t, err
}

// trialMetrics charges the whole run in full if it has metrics, since one can be in joules.
func (a *Analyser) trialMetrics() (metrics []result.TrialMetric, err error) {
	if _, some, err := recording.Last[recording.Metric](a.whole.File); err != nil || !some {
		return nil, err
	}
	r, err := a.Summarize(a.WholeRun(), Full)
	if err != nil {
		return nil, err
	}
	for _, m := range r.Metrics {
		if m.Removed {
			m.Value = nil
		}
		metrics = append(metrics, result.TrialMetric{Name: m.Name, Focus: m.Focus, Value: m.Value, Units: m.Units})
	}
	return metrics, nil
}

// unsaidInExperiments are warnings about figures that an experiment does not
// give, or about what it says in its own way.
var unsaidInExperiments = []warning.Code{
	warning.TotalsOnly, warning.CPUUseCoarse, warning.SimulatedPolicy,
	warning.ProgramFailed, warning.ProgramSignalled, warning.SettingIgnored,
}

// adaptWarnings turns the warnings of a run into those of a trial.
func (t *Trial) adaptWarnings() {
	r := t.Figures
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w recording.Warning) bool {
		// The signal to stop can end a wrapper sooner than it ends the wrapper's service.
		stoppedFirst := warning.WrapperLeft.Is(w) && r.Origin.Window.Label == loadLabel
		return stoppedFirst || slices.Contains(unsaidInExperiments, warning.Code(w.Code))
	})
	if t.Note.Warm {
		r.Warnings = append(r.Warnings, warning.StartedWarm.With(
			"the board had not cooled when the run started; cool it better, or raise --cool-wait"))
	}
}

// whyLeftOut is the rule for which runs count. It never looks at how much
// energy a run took, and at its time only through the plan's timeout.
func (t *Trial) whyLeftOut(keepThrottled bool) string {
	r, note := t.Figures, t.Note
	switch h := r.Health; {
	case note.Failure != "":
		return note.Failure
	case len(t.whole.File.Damage) > 0 || t.whole.Exit == nil || r.DurationS <= 0:
		return "the recording is damaged; " + RunAgain
	case h != nil && h.UnderVoltage:
		return "the supply's voltage fell too low"
	case h != nil && h.Throttled && !keepThrottled:
		return "the board was throttled"
	case r.Meter == nil || r.EnergyJ != nil:
		return ""
	case r.GapS != nil && r.ClippedS != nil && *r.GapS+*r.ClippedS > 0:
		return fmt.Sprintf("readings were missing or clipped for %s of the time",
			figure.Percent((*r.GapS+*r.ClippedS)/r.DurationS))
	}
	return "the meter gave no energy"
}

// RunAgain is the way out for a trial whose recording cannot be used.
const RunAgain = `repeat the "leadfoot ab" command to make the run again`

func (t *Trial) addUsage(exit *recording.Exit, c recording.Counters) {
	number := func(n *int64) *float64 {
		if n == nil {
			return nil
		}
		return new(float64(*n))
	}
	if exit != nil && exit.Usage != nil {
		t.PeakMemoryBytes = number(unlessZero(exit.Usage.PeakMemoryBytes))
		t.ContextSwitches = number(&exit.Usage.ContextSwitches)
	}
	t.Migrations = number(c.Migrations)
	t.CollectorCPI = result.Quotient(number(c.MarkCycles), number(c.MarkInstructions))
}
