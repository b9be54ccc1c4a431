package measure

import (
	"math"

	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
)

// playModel plays the model over a portion, to divide its energy and to show the integrator how power
// moved within samples. It adds the portion's joules to split.
func (r *measurement) playModel(p *portion, model *powerfit.Model, split *result.Split) error {
	byPhase := [...]*float64{&split.SweepTerminationJ, &split.MarkJ, &split.MarkTerminationJ}
	p.collectorByCycle = make([]float64, len(p.Cycles))
	cells := make([]rail.Cell, 0, 1024)
	refine := func() {
		if p.integrator != nil {
			p.integrator.Refine(cells)
		}
		cells = cells[:0]
	}
	start, end, around := p.listed.Start, p.listed.End, r.around()
	for d, err := range model.Draws(start.Add(-around), max(end, min(p.lastEdge(), r.window.End)).Add(around)) {
		if err != nil {
			return err
		}
		if len(cells) == cap(cells) {
			refine()
		}
		cells = append(cells, rail.Cell{Start: d.Start, End: d.End, Watts: d.Watts()})
		seconds := max(0, min(d.End, end).Sub(max(d.Start, start))).Seconds()
		split.IdleJ += d.Idle * seconds
		split.ApplicationJ += d.Application * seconds
		for _, part := range d.Cycles {
			total := byPhase[part.Phase]
			if p.Cycles[part.Cycle].Kind != "" {
				total = &split.PauseJ
			}
			*total += part.Share * d.Collector * seconds
			p.collectorByCycle[part.Cycle] += part.Share * d.Collector * seconds
		}
	}
	refine()
	return nil
}

// addSplit gives the window the collector's energy, if that is known.
func (r *measurement) addSplit() {
	in := r.readings
	// Without an event source, the collector may have run although no cycle was seen.
	if in.model == nil || in.model.Doubt != "" || r.EnergyJ == nil || !r.observedCollector() {
		return
	}
	split := in.split
	total := split.SweepTerminationJ + split.MarkJ + split.MarkTerminationJ + split.PauseJ
	split.OtherJ = *r.EnergyJ - split.IdleJ - split.ApplicationJ - total
	// The fit's error is that of the whole run. A window or a cycle has its share of it.
	if in.collectorError = in.model.CollectorError; !r.isWholeRun() {
		in.collectorError *= min(1, max(0, total)/max(in.model.CollectorJ, math.SmallestNonzeroFloat64))
	}
	r.Split, r.CollectorJ, r.CollectorCIJ = &split, &total, interval(total, in.collectorError)
}

// chargeCollector charges each of a portion's cycles for the collector's CPU use.
func (r *measurement) chargeCollector(p *portion, cycles []result.Cycle) {
	if r.CollectorJ == nil || !(*r.CollectorJ > 0) {
		return
	}
	for i := range cycles {
		if c := &cycles[i]; c.MarkCPUS != nil || c.Kind != "" {
			joules := p.collectorByCycle[p.listed.PartIndex(i)]
			c.CollectorJ = &joules
			c.CollectorCIJ = interval(joules, r.readings.collectorError*max(0, joules) / *r.CollectorJ)
		}
	}
}
