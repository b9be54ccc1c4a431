package compare

import (
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/quantity"
	"leadfoot/recording"
)

// loadFigures returns the figures in a trial's note by name, and keeps their units.
func (e *builder) loadFigures(note recording.Trial) (values map[string]float64) {
	for _, f := range note.Figures {
		if values == nil {
			values = map[string]float64{}
		}
		if e.FigureUnits == nil {
			e.FigureUnits = map[string]quantity.Unit{}
		}
		if values[f.Name] = f.Value; e.FigureUnits[f.Name] == quantity.None {
			e.FigureUnits[f.Name] = quantity.Unit(f.Unit)
		}
	}
	return values
}

// figureNames has the names of the plan's figures.
func (e *builder) figureNames() (names []string) {
	for _, f := range e.plan.Figures {
		names = append(names, f.Name)
	}
	return names
}

// meanLoadFigures gives an arm the means of the load's figures. Those of a suite are geometric means of its
// programs', which must have theirs by then.
func (e *builder) meanLoadFigures(arm int) (means map[string]float64) {
	for _, name := range e.figureNames() {
		var values []*float64
		for _, run := range e.grid[arm] {
			if run != nil {
				values = append(values, run.LoadFigure(name))
			}
		}
		mean := meanOfKnown(values)
		if len(e.programs) > 0 {
			mean = e.geometricMean(func(p *builder) *float64 { return p.Arms[arm].LoadFigure(name) })
		}
		if mean != nil && means == nil {
			means = map[string]float64{}
		}
		if mean != nil {
			means[name] = *mean
		}
	}
	return means
}

// figureChanges leaves out a figure that was not above zero in every run, since it has no ratio in those rounds.
func (e *builder) figureChanges(base, arm, family int) (changes map[string]*result.Change) {
	for _, name := range e.figureNames() {
		ratios, both := e.pairs(asRun, base, arm, func(_ *builder, run, _ *result.TrialFigures) *float64 {
			return run.LoadFigure(name)
		})
		if c := e.changeOf(ratios, family); c != nil && len(ratios) == both {
			if changes == nil {
				changes = map[string]*result.Change{}
			}
			changes[name] = c
		}
	}
	return changes
}
