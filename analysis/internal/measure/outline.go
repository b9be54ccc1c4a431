package measure

import (
	"cmp"
	"slices"
	"strings"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/runtimes"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// outline fills in all that needs no meter.
func (r *measurement) outline(w result.Window) {
	run, h := r.run, r.run.File.Header
	r.Run = &result.Run{
		Format: result.Format, Source: cmp.Or(h.Source, recording.NoSource),
		Events: cmp.Or(run.Program.Events, "none"), EventsNote: run.Program.EventsNote,
		Board: unlessZero(cmp.Or(h.Board.Name, h.Board.Model)), Command: append([]string{}, h.Command...),
		GoVersion: unlessZero(run.Program.GoVersion), RuntimeVersion: run.Program.RuntimeVersion,
		GCSettings: h.GCSettings,
		DurationS:  run.Duration().Seconds(), MissedCycles: run.Missed(),
		Processes: make([]result.Process, len(run.Processes)),
		Metrics:   []result.Metric{}, Warnings: []recording.Warning{}, Cycles: make([]result.Cycle, len(run.Cycles)),
		Origin: result.Origin{Window: w, Header: h, Program: run.Program},
	}
	if m := h.Meter; m != nil {
		r.Rail = unlessZero(m.Rail)
		r.Meter = &result.Meter{
			Name: m.Name, Spec: m.Spec, LagS: m.Lag.Seconds(), Calibrated: m.Calibrated,
			GainError: unlessZero(m.GainError), OffsetErrorW: unlessZero(m.OffsetErrorW),
		}
	}
	if run.Exit != nil && r.isWholeRun() {
		r.ExitStatus, r.OwnCPUS = run.Exit.Status, unlessZero(run.Exit.OwnCPU.Seconds())
	}

	var most int64
	for i, cycles := range run.CycleCounts() {
		p := run.Processes[i]
		r.Processes[i] = result.Process{PID: unlessZero(p.PID), Program: p.Path, Cycles: cycles}
		if cycles >= most {
			most, r.Origin.RuntimeName = cycles, p.Runtime
			r.Runtime = new(r.Origin.Runtime().Name)
		}
	}
	r.outlineConcurrent()
	r.outlineCycles()
}

func (r *measurement) outlineCycles() {
	run := r.run
	var totals [4]recording.Time
	swept, phased := false, !r.Origin.Runtime().OnlyPauses
	for i, c := range run.Cycles {
		out := &r.Cycles[i]
		*out = result.Cycle{
			Number: c.Number, StartS: run.Seconds(c.Start()), DurationS: c.End.Sub(c.Start()).Seconds(),
			PID: r.Processes[run.ProcessOf[i]].PID, Forced: c.Forced, Late: c.Late, Heap: heapOf(c.Heap),
		}
		if c.Kind != "" {
			r.outlinePause(out, c)
			continue
		}
		if w := c.Work; w != nil {
			out.MarkCPUS = new((w.Assist + w.Background + w.Idle).Seconds())
		}
		edges := run.Edges(i)
		for p, span := range out.Phases.All() {
			if p < 3 || edges[4] != 0 {
				span.DurationS = new(edges[p+1].Sub(edges[p]).Seconds())
				totals[p] += edges[p+1] - edges[p]
			}
		}
		swept, phased = swept || edges[4] != 0, true
	}
	if r.Events == "none" && len(r.Cycles) == 0 {
		return
	}
	var during recording.Time
	for g := range run.Groups() {
		during += g.End - g.Start
	}
	r.DuringGC.DurationS = new(during.Sub(0).Seconds())
	for p, span := range r.Phases.All() {
		if p < 3 && phased || swept {
			span.DurationS = new(totals[p].Sub(0).Seconds())
		}
	}
}

func unlessZero[T comparable](x T) *T {
	var zero T
	if x == zero {
		return nil
	}
	return &x
}

func heapOf(h *recording.Heap) *result.Heap {
	if h == nil {
		return nil
	}
	return &result.Heap{
		StartBytes: h.StartBytes, EndBytes: h.EndBytes, LiveBytes: h.LiveBytes, GoalBytes: unlessZero(h.GoalBytes),
	}
}

// addSettings finds the collector's settings in force in the main process, and warns of each
// that is not what the environment asked for.
func (r *measurement) addSettings() error {
	events, err := recording.All[recording.Settings](r.run.File)
	pid := r.analyser.whole.MainPID()
	events = slices.DeleteFunc(events, func(s recording.Settings) bool { return !observed.SameProcess(s.PID, pid) })
	r.GCSettingsInForce = runtimes.SettingsInForce(events, r.run.Start, r.run.End)
	if overridden := runtimes.OverriddenSettings(r.GCSettings, r.GCSettingsInForce); overridden != nil {
		r.warn(warning.SettingIgnored, strings.Join(overridden, ". "))
	}
	return err
}
