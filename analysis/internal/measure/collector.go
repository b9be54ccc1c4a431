package measure

import (
	"cmp"
	"math"
	"time"

	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/warning"
)

// A fit is a recording's model of power.
type fit struct {
	// model is nil if there is none.
	model *powerfit.Model
	// doubt says why the collector's energy is not known. It is empty if it is known.
	doubt string
}

// solve fits power to CPU use over the whole run, whichever window is being charged.
func (r *measurement) solve(in *readings, noise rail.Noise) (*fit, error) {
	switch {
	case in.fitter == nil:
		return &fit{doubt: "the recording does not say when the program's threads ran; " +
			`to record that, use "leadfoot run" with perf events allowed (see "leadfoot doctor")`}, nil
	case !in.wholeRun.Estimate(noise).Known:
		return &fit{doubt: "too much of the run has no usable readings"}, nil
	}
	model, err := in.fitter.Solve(in.wholeRun.Watts(), *cmp.Or(r.IdlePowerW, new(0.0)))
	if model == nil || err != nil {
		return &fit{doubt: "the run has too few usable readings for a fit; measure for longer"}, err
	}
	if r.warned(warning.CPUUseLost) {
		model.Doubt = "part of the record of CPU use was lost"
	}
	return &fit{model, model.Doubt}, nil
}

// addCollector charges the window and each of its cycles for the collector's CPU use.
func (r *measurement) addCollector(in *readings, noise rail.Noise) error {
	a := r.analyser
	if a.fit == nil {
		solved, err := r.solve(in, noise)
		if err != nil {
			return err
		}
		a.fit = solved
	}
	// The warning about coarse CPU use says the same.
	if r.detail == Full && a.fit.doubt != "" && len(r.Cycles) > 0 && !r.warned(warning.CPUUseCoarse) {
		r.warn(warning.CollectorUnknown,
			"the energy of "+r.Origin.Runtime().Work+" by itself is not known, and the cost of GC has wider bounds: "+
				a.fit.doubt)
	}
	if r.model = a.fit.model; r.model == nil {
		return nil
	}
	return r.applyModel(in)
}

// applyModel plays the model over the run, to divide its energy and to show the
// integrator how power moved within samples.
func (r *measurement) applyModel(in *readings) error {
	var split result.Split
	byPhase := [...]*float64{&split.SweepTerminationJ, &split.MarkJ, &split.MarkTerminationJ}
	r.collectorByCycle = make([]float64, len(r.analyser.whole.Cycles))
	cells := make([]rail.Cell, 0, 1024)
	refine := func() {
		if in.integrator != nil {
			in.integrator.Refine(cells)
		}
		cells = cells[:0]
	}
	around := time.Second + 16*in.trace.Shortest(0)
	for d, err := range r.model.Draws(r.run.Start.Add(-around), r.run.End.Add(around)) {
		if err != nil {
			return err
		}
		if len(cells) == cap(cells) {
			refine()
		}
		cells = append(cells, rail.Cell{Start: d.Start, End: d.End, Watts: d.Watts()})
		seconds := max(0, min(d.End, r.run.End).Sub(max(d.Start, r.run.Start))).Seconds()
		split.IdleJ += d.Idle * seconds
		split.ApplicationJ += d.Application * seconds
		for _, part := range d.Cycles {
			total := byPhase[part.Phase]
			if r.analyser.whole.Cycles[part.Cycle].Kind != "" {
				total = &split.PauseJ
			}
			*total += part.Share * d.Collector * seconds
			r.collectorByCycle[part.Cycle] += part.Share * d.Collector * seconds
		}
	}
	refine()
	r.fittedIdleW = split.IdleJ / r.DurationS

	// Without an event source, the collector may have run although no cycle was seen.
	if r.model.Doubt != "" || r.EnergyJ == nil || r.DuringGC.DurationS == nil {
		return nil
	}
	total := split.SweepTerminationJ + split.MarkJ + split.MarkTerminationJ + split.PauseJ
	split.OtherJ = *r.EnergyJ - split.IdleJ - split.ApplicationJ - total
	// The fit's error is that of the whole run. A window or a cycle has its share of it.
	standardError := r.model.CollectorError
	if !r.isWholeRun() {
		standardError *= min(1, max(0, total)/max(r.model.CollectorJ, math.SmallestNonzeroFloat64))
	}
	r.Split, r.CollectorJ, r.CollectorCIJ = &split, &total, interval(total, standardError)
	for i := range r.Cycles {
		joules := &r.collectorByCycle[r.run.WholeIndex(i)]
		if c := &r.Cycles[i]; (c.MarkCPUS != nil || c.Kind != "") && total > 0 {
			c.CollectorJ, c.CollectorCIJ = joules, interval(*joules, standardError*max(0, *joules)/total)
		}
	}
	return nil
}
