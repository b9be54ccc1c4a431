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

// outline fills in all that needs no meter and no cycle.
func (r *measurement) outline() {
	run, h, w := r.analyser.whole, r.analyser.whole.File.Header, r.window
	r.Run = &result.Run{
		Format: result.Format, Source: cmp.Or(h.Source, recording.NoSource),
		Events: cmp.Or(run.Program.Events, "none"), EventsNote: run.Program.EventsNote,
		Board: unlessZero(cmp.Or(h.Board.Name, h.Board.Model)), Command: append([]string{}, h.Command...),
		GoVersion: unlessZero(run.Program.GoVersion), RuntimeVersion: run.Program.RuntimeVersion,
		GCSettings: h.GCSettings,
		DurationS:  w.End.Sub(w.Start).Seconds(), Processes: make([]result.Process, len(run.Processes)),
		Metrics: []result.Metric{}, Warnings: r.analyser.firstWarnings(), Cycles: []result.Cycle{},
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
	for i, p := range run.Processes {
		r.Processes[i] = result.Process{PID: unlessZero(p.PID), Program: p.Path}
		r.GoVersion = cmp.Or(r.GoVersion, unlessZero(p.GoVersion)) // The first process may have another runtime.
		if cycles := p.Seen + p.Missed; cycles >= most {
			most, r.Origin.RuntimeName = cycles, p.Runtime
			r.Runtime = new(r.Origin.Runtime().Name)
		}
	}
}

func (r *measurement) observedCollector() bool {
	return r.Events != "none" || r.analyser.whole.CycleCount > 0
}

// timeCycles returns the cycles that a portion lists, with all that needs no meter.
func (r *measurement) timeCycles(p *portion, sums *cycleSums) []result.Cycle {
	run := p.listed
	cycles := make([]result.Cycle, len(run.Cycles))
	for i, c := range run.Cycles {
		out := &cycles[i]
		*out = result.Cycle{
			Number: c.Number, StartS: r.window.Seconds(c.Start()), DurationS: c.End.Sub(c.Start()).Seconds(),
			PID: r.Processes[run.ProcessOf[i]].PID, Forced: c.Forced, Late: c.Late, Heap: heapOf(c.Heap),
			CPUS: new(p.costUse.Cycles[run.PartIndex(i)].Collector.Estimate),
		}
		edges := run.Edges(i)
		for e, at := range edges {
			if at != 0 {
				out.Edges[e] = at + r.shift
			}
		}
		sums.counts.Add(run.ProcessOf[i], c.Number)
		if sums.latestEnd != 0 && c.Number > sums.latestNumber+1 {
			sums.unlogged += max(0, c.Start().Sub(sums.latestEnd))
		}
		sums.latestNumber, sums.latestEnd = c.Number, c.End
		if out.Kind = c.Kind; c.Kind != "" {
			if c.After != nil {
				out.HeapAfter = new(result.HeapAfter(*c.After))
			}
			continue
		}
		if w := c.Work; w != nil {
			out.MarkCPUS = new((w.Assist + w.Background + w.Idle).Seconds())
		}
		for phase, span := range out.Phases.All() {
			if phase < 3 || edges[4] != 0 {
				length := edges[phase+1].Sub(edges[phase])
				span.DurationS, sums.phaseTimes[phase] = new(length.Seconds()), sums.phaseTimes[phase]+length
			}
		}
		sums.swept, sums.phased = sums.swept || edges[4] != 0, true
	}
	for g := range run.Groups() {
		sums.duringTime += g.End.Sub(g.Start)
	}
	return cycles
}

// addCycleTimes gives the window the number and the time of its cycles.
func (r *measurement) addCycleTimes(sums *cycleSums) {
	for p := range r.Processes {
		r.Processes[p].Cycles = r.missedBy(p, sums)
		if r.MissedCycles += r.Processes[p].Cycles; p < len(sums.counts) {
			r.Processes[p].Cycles += sums.counts[p].Seen
		}
	}
	if !r.observedCollector() {
		return
	}
	r.DuringGC.DurationS = new(sums.duringTime.Seconds())
	if r.Events == "gctrace" && len(r.Processes) == 1 {
		r.Origin.UnloggedS = sums.unlogged.Seconds()
	}
	for p, span := range r.Phases.All() {
		if p < 3 && (sums.phased || !r.Origin.Runtime().OnlyPauses) || sums.swept {
			span.DurationS = new(sums.phaseTimes[p].Seconds())
		}
	}
}

// missedBy counts the missed cycles of a process. A missed cycle has no time, so only the cycles around it
// can place it in a window.
func (r *measurement) missedBy(process int, sums *cycleSums) int64 {
	switch {
	case r.isWholeRun():
		return r.analyser.whole.Processes[process].Missed
	case process < len(sums.counts):
		return sums.counts[process].Skipped
	}
	return 0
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
	events, err := recording.All[recording.Settings](r.analyser.whole.File)
	pid := r.analyser.whole.MainPID()
	events = slices.DeleteFunc(events, func(s recording.Settings) bool { return !observed.SameProcess(s.PID, pid) })
	r.GCSettingsInForce = runtimes.SettingsInForce(events, r.window.Start, r.window.End)
	if overridden := runtimes.OverriddenSettings(r.GCSettings, r.GCSettingsInForce); overridden != nil {
		r.warn(warning.SettingIgnored, strings.Join(overridden, ". "))
	}
	return err
}
