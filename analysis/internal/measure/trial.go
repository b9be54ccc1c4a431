package measure

import (
	"cmp"
	"fmt"
	"slices"

	"leadfoot/analysis/internal/measure/mmu"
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

	run *observed.Run
}

// ReadTrial gives the figures of a recording's [Analyser.Work], and decides whether they count.
func ReadTrial(f *recording.File, keepThrottled bool) (*Trial, error) {
	a, err := Open(f)
	if err != nil {
		return nil, err
	}
	w, windowErr := a.Work()
	// No verdict rests on the energy of each cycle, which would be most of the work.
	r, chargeErr := a.Charge(w, Totals)
	metrics, metricsErr := a.trialMetrics()
	note, _, noteErr := recording.Last[recording.Trial](f)
	counters, _, countersErr := recording.Last[recording.Counters](f)
	limits, limitsErr := recording.All[recording.Limit](f)
	if err := cmp.Or(windowErr, chargeErr, metricsErr, noteErr, countersErr, limitsErr); err != nil {
		return nil, err
	}

	t := &Trial{Note: note, Figures: r, run: a.whole.Within(w.Start, w.End)}
	t.adaptWarnings()
	t.Started, t.LeftOutReason = f.Header.Created, t.whyLeftOut(keepThrottled)
	t.Metrics, t.ProgramDigest = metrics, note.ProgramDigest
	for _, d := range f.Header.Board.Domains {
		share := 0.0
		for _, s := range limitsOf(t.run, d.ID, limits) {
			share += s.end.Sub(s.start).Seconds() / r.DurationS
		}
		t.Limited = max(t.Limited, share)
	}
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
	if t.EnergyJ != nil {
		t.EnergyDelayJS, t.EnergyPerOperationJ = new(*t.EnergyJ*r.DurationS), result.Quotient(t.EnergyJ, t.Operations)
	}
	if r.Events != "none" {
		t.addCollections(t.run)
	}
	t.addUsage(t.run.Exit, counters)
	return t, nil
}

// trialMetrics charges the whole run in full if it has metrics, since one can be in joules.
func (a *Analyser) trialMetrics() (metrics []result.TrialMetric, err error) {
	if _, some, err := recording.Last[recording.Metric](a.whole.File); err != nil || !some {
		return nil, err
	}
	r, err := a.Charge(a.WholeRun(), Full)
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
	case len(t.run.File.Damage) > 0 || t.run.Exit == nil || r.DurationS <= 0:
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

func (t *Trial) addCollections(run *observed.Run) {
	const mib = 1 << 20
	var paused, longest, volume float64
	live := map[int]float64{} // by process
	heapKnown := len(run.Cycles) > 0 && run.Missed() == 0
	for i, c := range run.Cycles {
		for _, phase := range c.Phases() {
			if length := phase.End.Sub(phase.Start).Seconds(); phase.Stopped {
				paused, longest = paused+length, max(longest, length)
			}
		}
		if heapKnown = heapKnown && c.Heap != nil && c.Heap.GoalBytes > 0; !heapKnown {
			continue
		}
		// What was live before a service's first cycle under load is not known.
		if before, known := live[run.ProcessOf[i]]; known || c.Number == 1 {
			volume += float64(c.Heap.GoalBytes) / mib * max(float64(c.Heap.EndBytes)/mib-before, 0)
		}
		live[run.ProcessOf[i]] = float64(c.Heap.LiveBytes) / mib
	}
	t.CycleCount, t.PausedS, t.LongestPauseS = new(float64(int64(len(run.Cycles))+run.Missed())), &paused, &longest
	if heapKnown && (len(run.Cycles) > 1 || run.Cycles[0].Number == 1) {
		t.HeapVolumeMiB2 = &volume
	}
}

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

// UtilisationWindowsS lists the lengths of time for which utilisation is given.
var UtilisationWindowsS = []float64{1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10}

// Utilisation returns the curve of the run's main process, as far as its windows fit in the run.
func (t *Trial) Utilisation() (curve []result.Utilisation) {
	if t.Figures.Events == "none" {
		return nil
	}
	run := t.run
	var pauses, marking mmu.Timeline
	workKnown := true
	for _, c := range run.CyclesOf(run.MainPID()) {
		workKnown = workKnown && c.Work != nil && c.Procs > 0
		for _, phase := range c.Phases() {
			start, end := run.Seconds(phase.Start), run.Seconds(phase.End)
			if phase.Stopped {
				pauses.Take(start, end, 1)
				marking.Take(start, end, 1)
			} else if workKnown {
				// Idle workers take only what the program did not want.
				marking.Take(start, end, (c.Work.Assist+c.Work.Background).Seconds()/float64(c.Procs)/(end-start))
			}
		}
	}
	for _, window := range UtilisationWindowsS {
		if window > *t.TimeS {
			break
		}
		u := result.Utilisation{WindowS: window, Pauses: pauses.Minimum(window, *t.TimeS)}
		if workKnown {
			u.Marking = new(marking.Minimum(window, *t.TimeS))
		}
		curve = append(curve, u)
	}
	return curve
}
