package measure

import (
	"cmp"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

const benchmarkLabel = "benchmark"

// A timedWindow is a stretch of a benchmark, with the share of it in which the timer ran.
type timedWindow struct {
	result.Window
	share float64
}

// timedWindows returns none unless the marks are those of a benchmark's timer.
func timedWindows(marks []recording.LoadMark) (windows []timedWindow) {
	for i := 1; i < len(marks); i += 2 {
		if end := marks[i]; end.Timed > 0 && end.At > marks[i-1].At {
			w := result.Window{Label: benchmarkLabel, Start: marks[i-1].At, End: end.At}
			windows = append(windows, timedWindow{w, end.Timed})
		}
	}
	return windows
}

// keepTimed narrows the time, the energy and the cost of GC of a benchmark's window to when its timer ran.
func (a *Analyser) keepTimed(t *Trial) error {
	marks, err := recording.All[recording.LoadMark](a.whole.File)
	windows, all := timedWindows(marks), t.Figures
	if err != nil || len(windows) == 0 || all.EnergyJ == nil {
		return err
	}
	var seconds, joules float64
	var cost result.GCCost
	for _, w := range windows {
		r := all
		if len(windows) > 1 {
			if r, err = a.Summarize(w.Window, estimates); err != nil {
				return err
			}
		}
		// A stretch that falls between two readings has the mean power.
		energy := cmp.Or(r.EnergyJ, new(*all.EnergyJ*r.DurationS/all.DurationS))
		seconds, joules = seconds+w.share*r.DurationS, joules+w.share**energy
		if r.GCCost != nil {
			cost.Add(r.GCCost, w.share)
		}
	}
	if t.TimeS, t.EnergyJ = &seconds, &joules; all.GCCost != nil {
		cost.Method, all.GCCost = all.GCCost.Method, &cost
	}
	return nil
}

// TimedProfile is like [Analyser.Profile] for the stretches in which a benchmark's timer ran.
func (a *Analyser) TimedProfile() (*stackprof.Profile, error) {
	marks, err := recording.All[recording.LoadMark](a.whole.File)
	loader, loaderErr := stackprof.NewLoader(a.whole.File)
	if err := cmp.Or(err, loaderErr); err != nil || loader == nil {
		return nil, err
	}
	for _, w := range timedWindows(marks) {
		if err := a.addToProfile(loader, w.Window); err != nil {
			return nil, err
		}
	}
	return loader.Profile(), nil
}
