package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"leadfoot/analysis/internal/measure/mmu"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// A trialReading is what one recording gives to its experiment.
type trialReading struct {
	Trial
	note   recording.Trial
	report *Report
	// limited is the share of the run in which a policy's limit held, in the
	// domain where it held longest.
	limited  float64
	settings heldSettings
	// build is the digest of the executable that was observed.
	build string
}

// readTrial analyses a run, or a service's run from the start of its load to
// the end.
func readTrial(f *recording.File, keepThrottled bool) (*trialReading, error) {
	metrics, err := trialMetrics(f)
	if err != nil {
		return nil, err
	}
	// No verdict rests on the energy of cycles, which is most of the work.
	if f.Header.Meter != nil {
		f.Header.Meter.TotalsOnly = true
	}
	run, err := observed.Load(f)
	if err != nil {
		return nil, err
	}
	note, _, noteErr := recording.Last[recording.Trial](f)
	marks, marksErr := recording.All[recording.LoadMark](f)
	counters, _, countersErr := recording.Last[recording.Counters](f)
	limits, limitsErr := recording.All[recording.Limit](f)
	if err := cmp.Or(noteErr, marksErr, countersErr, limitsErr); err != nil {
		return nil, err
	}
	if len(marks) == 2 {
		run.Start, run.End = marks[0].At, marks[1].At
		run.Cycles = slices.DeleteFunc(run.Cycles, func(c recording.Cycle) bool { return c.SweepTermination < run.Start || c.End > run.End })
		run.SweepEnds = make([]recording.Time, len(run.Cycles))
	}
	r := outline(run)
	if err := cmp.Or(r.addRecordedWarnings(), r.addEnergy(), r.addHealth(), r.addGovernor()); err != nil {
		return nil, err
	}
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w recording.Warning) bool { return slices.Contains(unsaidInExperiments, w.Code) })
	for i, w := range r.Warnings {
		// A wrapper can die of the signal to stop sooner than its service does.
		if w.Code == "wrapper_left" && len(marks) == 2 {
			r.Warnings[i] = recording.Warning{Code: "wrapper_followed", Message: "Cycles are those of the first Go program that the command started."}
		}
	}
	if note.Warm {
		r.warn("started_warm", "the board had not cooled when the run started; cool it better, or raise --cool-wait")
	}

	t := &trialReading{note: note, report: r, build: run.Program.Digest}
	if t.settings, err = readSettings(f, run.Start, run.End); err != nil {
		return nil, err
	}
	t.Started, t.LeftOutReason = f.Header.Created, whyLeftOut(r, note, keepThrottled)
	t.Metrics, t.ProgramDigest = metrics, note.ProgramDigest
	for _, d := range f.Header.Board.Domains {
		share := 0.0
		for _, s := range r.limitsOf(d.ID, limits) {
			share += s.end.Sub(s.start).Seconds() / r.DurationS
		}
		t.limited = max(t.limited, share)
	}
	if h := r.Health; h != nil {
		t.PeakTemperatureC, t.Throttled = h.PeakTemperatureC, &h.Throttled
	}
	t.TimeS, t.EnergyJ, t.Operations = &r.DurationS, r.EnergyJ, unlessZero(note.Operations)
	if t.EnergyJ != nil {
		t.EnergyDelayJS, t.EnergyPerOperationJ = new(*t.EnergyJ*r.DurationS), quotient(t.EnergyJ, t.Operations)
	}
	if t.seesCycles() {
		t.addCollections(run)
	}
	t.addUsage(run.Exit, counters)
	return t, nil
}

// trialMetrics takes the whole analysis if there are any, since a metric can be
// in joules.
func trialMetrics(f *recording.File) (metrics []TrialMetric, err error) {
	if _, some, err := recording.Last[recording.Metric](f); err != nil || !some {
		return nil, err
	}
	r, err := Analyze(f)
	if err != nil {
		return nil, err
	}
	for _, m := range r.Metrics {
		if m.Removed {
			m.Value = nil
		}
		metrics = append(metrics, TrialMetric{m.Name, m.Focus, m.Value, m.Units})
	}
	return metrics, nil
}

// unsaidInExperiments are warnings about figures that an experiment does not
// give, or about what it says in its own way.
var unsaidInExperiments = []string{"totals_only", "cpu_use_coarse", "simulated_policy", "program_failed", "program_signalled"}

// whyLeftOut is the rule for which runs count. It never looks at how much
// energy a run took, and at its time only through the plan's timeout.
func whyLeftOut(r *Report, note recording.Trial, keepThrottled bool) string {
	switch h := r.Health; {
	case note.Failure != "":
		return note.Failure
	case len(r.run.File.Damage) > 0 || r.run.Exit == nil || r.DurationS <= 0:
		return "the recording is damaged; " + runAgain
	case h != nil && h.UnderVoltage:
		return "the supply's voltage fell too low"
	case h != nil && h.Throttled && !keepThrottled:
		return "the board was throttled"
	case r.Meter == nil || r.EnergyJ != nil:
		return ""
	case r.GapS != nil && r.ClippedS != nil && *r.GapS+*r.ClippedS > 0:
		return fmt.Sprintf("readings were missing or clipped for %s of the time", figure.Percent((*r.GapS+*r.ClippedS)/r.DurationS))
	}
	return "the meter gave no energy"
}

const runAgain = `repeat the "leadfoot ab" command to make the run again`

func (t *trialReading) seesCycles() bool { return t.report.Events != "none" }

func (t *trialReading) addCollections(run *observed.Run) {
	const mib = 1 << 20
	var paused, longest, volume, live float64
	heapKnown := len(run.Cycles) > 0 && run.Missed == 0
	for i, c := range run.Cycles {
		first, second := c.Mark.Sub(c.SweepTermination).Seconds(), c.End.Sub(c.MarkTermination).Seconds()
		paused, longest = paused+first+second, max(longest, first, second)
		if heapKnown = heapKnown && c.Heap != nil && c.Heap.GoalBytes > 0; !heapKnown {
			continue
		}
		// What was live before a service's first cycle under load is not known.
		if i > 0 || c.Number == 1 {
			volume += float64(c.Heap.GoalBytes) / mib * max(float64(c.Heap.EndBytes)/mib-live, 0)
		}
		live = float64(c.Heap.LiveBytes) / mib
	}
	t.CycleCount, t.PausedS, t.LongestPauseS = new(float64(int64(len(run.Cycles))+run.Missed)), &paused, &longest
	if heapKnown && (len(run.Cycles) > 1 || run.Cycles[0].Number == 1) {
		t.HeapVolumeMiB2 = &volume
	}
}

func (t *trialReading) addUsage(exit *recording.Exit, c recording.Counters) {
	number := func(n *int64) *float64 {
		if n == nil {
			return nil
		}
		return new(float64(*n))
	}
	if exit != nil && exit.Usage != nil {
		t.PeakMemoryBytes, t.ContextSwitches = number(unlessZero(exit.Usage.PeakMemoryBytes)), number(&exit.Usage.ContextSwitches)
	}
	t.Migrations, t.CollectorCPI = number(c.Migrations), quotient(number(c.MarkCycles), number(c.MarkInstructions))
}

var utilisationWindowsS = []float64{1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10}

// utilisation returns the run's curve, as far as its windows fit in the run.
func (t *trialReading) utilisation() (curve []Utilisation) {
	if !t.seesCycles() {
		return nil
	}
	run := t.report.run
	var pauses, marking mmu.Timeline
	workKnown := true
	for _, c := range run.Cycles {
		start, mark, termination, end := run.Seconds(c.SweepTermination), run.Seconds(c.Mark), run.Seconds(c.MarkTermination), run.Seconds(c.End)
		pauses.Take(start, mark, 1)
		pauses.Take(termination, end, 1)
		if workKnown = workKnown && c.Work != nil && c.Procs > 0; workKnown {
			marking.Take(start, mark, 1)
			// Idle workers take only what the program did not want.
			marking.Take(mark, termination, (c.Work.Assist+c.Work.Background).Seconds()/float64(c.Procs)/(termination-mark))
			marking.Take(termination, end, 1)
		}
	}
	for _, window := range utilisationWindowsS {
		if window > *t.TimeS {
			break
		}
		u := Utilisation{WindowS: window, Pauses: pauses.Minimum(window, *t.TimeS)}
		if workKnown {
			u.Marking = new(marking.Minimum(window, *t.TimeS))
		}
		curve = append(curve, u)
	}
	return curve
}
