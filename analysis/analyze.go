package analysis

import (
	"cmp"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// Analyze computes the figures of a recording. Its memory does not grow with
// the number of samples. What cannot be told is nil, and a warning says why; an
// error means that the file could not be read.
//
// The writers that draw a timeline read f again, so keep it open for those.
func Analyze(f *recording.File) (*Report, error) {
	run, err := observed.Load(f)
	if err != nil {
		return nil, err
	}
	r := outline(run)
	// Each step may use the figures of those before it.
	for _, step := range []func() error{
		r.addRecordedWarnings,
		r.addSettings,
		r.addEnergy,
		r.addProfile,
		r.addMetrics,
		r.addHealth,
		r.addGovernor,
		r.addCycleWarnings,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// outline fills in all that needs no meter.
func outline(run *observed.Run) *Report {
	h := run.File.Header
	r := &Report{
		Format: reportFormat, Source: cmp.Or(h.Source, recording.NoSource),
		Events: cmp.Or(run.Program.Events, "none"), EventsNote: run.Program.EventsNote,
		Board: unlessZero(cmp.Or(h.Board.Name, h.Board.Model)), Command: append([]string{}, h.Command...),
		GoVersion: unlessZero(run.Program.GoVersion), GCSettings: h.GCSettings,
		DurationS: run.Duration().Seconds(), MissedCycles: run.Missed,
		Metrics: []Metric{}, Warnings: []recording.Warning{}, Cycles: make([]Cycle, len(run.Cycles)),
		run: run,
	}
	if m := h.Meter; m != nil {
		r.Rail = unlessZero(m.Rail)
		r.Meter = &Meter{
			Name: m.Name, Spec: m.Spec, LagS: m.Lag.Seconds(), Calibrated: m.Calibrated,
			GainError: unlessZero(m.GainError), OffsetErrorW: unlessZero(m.OffsetErrorW),
		}
	}
	if run.Exit != nil {
		r.ExitStatus, r.OwnCPUS = run.Exit.Status, unlessZero(run.Exit.OwnCPU.Seconds())
	}

	var totals [4]recording.Time
	swept := false
	for i, c := range run.Cycles {
		out := &r.Cycles[i]
		*out = Cycle{
			Number: c.Number, StartS: run.Seconds(c.SweepTermination), DurationS: c.End.Sub(c.SweepTermination).Seconds(),
			Forced: c.Forced, Late: c.Late, Heap: heapOf(c.Heap),
		}
		if w := c.Work; w != nil {
			out.MarkCPUS = new((w.Assist + w.Background + w.Idle).Seconds())
		}
		edges := edgesOf(run, i)
		for p, span := range out.Phases.all() {
			if p < 3 || edges[4] != 0 {
				span.DurationS = new(edges[p+1].Sub(edges[p]).Seconds())
				totals[p] += edges[p+1] - edges[p]
			}
		}
		swept = swept || edges[4] != 0
	}
	if r.Events == "none" && len(r.Cycles) == 0 {
		return r
	}
	r.DuringGC.DurationS = new((totals[0] + totals[1] + totals[2]).Sub(0).Seconds())
	for p, span := range r.Phases.all() {
		if p < 3 || swept {
			span.DurationS = new(totals[p].Sub(0).Seconds())
		}
	}
	return r
}

// edgesOf returns the start of each phase of a cycle and the end of its sweep,
// which is zero when not known.
func edgesOf(run *observed.Run, cycle int) [5]recording.Time {
	c := &run.Cycles[cycle]
	return [5]recording.Time{c.SweepTermination, c.Mark, c.MarkTermination, c.End, run.SweepEnds[cycle]}
}

func unlessZero[T comparable](x T) *T {
	var zero T
	if x == zero {
		return nil
	}
	return &x
}
