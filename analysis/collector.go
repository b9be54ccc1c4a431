package analysis

import (
	"time"

	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/measure/rail"
)

// addCollector fits power to CPU use and charges each cycle for the collector's.
func (r *Report) addCollector(in *readings) (err error) {
	doubt := "the recording does not say when the program's threads ran; that takes \"leadfoot run\" with perf events allowed (see \"leadfoot doctor\")"
	if in.fitter != nil {
		var idle float64
		if r.IdlePowerW != nil {
			idle = *r.IdlePowerW
		}
		if doubt = "the run has too few sound readings for a fit; make it longer"; r.EnergyJ != nil {
			if r.model, err = in.fitter.Solve(in.whole.Watts(), idle); err != nil {
				return err
			}
		} else {
			doubt = "too much of the run has no sound readings"
		}
	}
	if r.model != nil {
		if r.warned("cpu_use_lost") {
			r.model.Doubt = "part of the record of CPU use was lost"
		}
		doubt = r.model.Doubt
		if err := r.charge(in); err != nil {
			return err
		}
	}
	if doubt != "" && len(r.Cycles) > 0 && !r.warned("cpu_use_coarse") { // That one says the same.
		r.warn("collector_unknown", "the energy caused by GC is not known: "+doubt)
	}
	return nil
}

// charge plays the model over the run, to divide its energy and to show the
// survey how power moved within samples.
func (r *Report) charge(in *readings) error {
	var split Split
	byPhase := [...]*float64{&split.SweepTerminationJ, &split.MarkJ, &split.MarkTerminationJ}
	byCycle := make([]float64, len(r.Cycles))
	cells := make([]rail.Cell, 0, 1024)
	around := time.Second + 16*in.trace.Shortest(0)
	for d, err := range r.model.Draws(r.run.Start.Add(-around), r.run.End.Add(around)) {
		if err != nil {
			return err
		}
		if len(cells) == cap(cells) {
			in.survey.Refine(cells)
			cells = cells[:0]
		}
		cells = append(cells, rail.Cell{Start: d.Start, End: d.End, Watts: d.Watts()})
		seconds := max(0, min(d.End, r.run.End).Sub(max(d.Start, r.run.Start))).Seconds()
		split.IdleJ += d.Idle * seconds
		split.ApplicationJ += d.Application * seconds
		if d.Phase != powerfit.Between {
			*byPhase[d.Phase] += d.Collector * seconds
			byCycle[d.Cycle] += d.Collector * seconds
		}
	}
	in.survey.Refine(cells)

	// Without a source of cycles, no cycle seen is not no collection.
	if r.model.Doubt != "" || r.DuringGC.DurationS == nil {
		return nil
	}
	total := split.SweepTerminationJ + split.MarkJ + split.MarkTerminationJ
	split.OtherJ = *r.EnergyJ - split.IdleJ - split.ApplicationJ - total
	r.Split, r.CollectorJ, r.CollectorCIJ = &split, &total, interval(total, r.model.CollectorError)
	for i, joules := range byCycle {
		if c := &r.Cycles[i]; c.MarkCPUS != nil && total > 0 {
			c.CollectorJ, c.CollectorCIJ = &byCycle[i], interval(joules, r.model.CollectorError*max(0, joules)/total)
		}
	}
	return nil
}
