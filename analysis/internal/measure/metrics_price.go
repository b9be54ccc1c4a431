package measure

import (
	"sort"

	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/recording"
)

// cpuPrices returns, for each of a metric's stretches, the watts above idle of
// one of the program's running threads: the energy that the fit charges to the
// program, over its CPU time. It returns nil without a fit.
func (r *measurement) cpuPrices(stretches []recording.MetricValue) ([]float64, error) {
	if r.readings == nil || r.readings.model == nil || len(stretches) == 0 {
		return nil, nil
	}
	// spread adds a rate over a span to the stretches that it overlaps.
	spread := func(sums []float64, start, end recording.Time, rate float64) {
		i := sort.Search(len(stretches), func(i int) bool { return stretches[i].End > start })
		for ; i < len(stretches) && stretches[i].Start < end; i++ {
			sums[i] += rate * min(end, stretches[i].End).Sub(max(start, stretches[i].Start)).Seconds()
		}
	}
	joules, seconds := make([]float64, len(stretches)), make([]float64, len(stretches))
	start, end := stretches[0].Start, stretches[len(stretches)-1].End
	for p, err := range r.analyser.parts(start, end) {
		if err != nil {
			return nil, err
		}
		for d, err := range r.analyser.modelIn(p).Draws(max(start, p.From), min(end, p.To)) {
			if err != nil {
				return nil, err
			}
			spread(joules, d.Start, d.End, d.Application+d.Collector)
		}
	}
	for batch, err := range recording.Events[recording.Slices](r.analyser.whole.File.Between(start, end)) {
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			spread(seconds, s.Start, s.End, 1)
		}
	}
	for i := range joules {
		if seconds[i] > 0 {
			joules[i] /= seconds[i]
		} else {
			joules[i] = r.readings.model.MeanWatts(powerfit.Application)
		}
	}
	return joules, nil
}
