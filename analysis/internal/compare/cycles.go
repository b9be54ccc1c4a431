package compare

import (
	"path/filepath"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// Cycles returns the cycles in the measured window of one of an experiment's trials.
func Cycles(e *result.Experiment, t *result.Trial) ([]result.Cycle, error) {
	if t.TimeS == nil { // Its recording could not be used, and the trial says why.
		return nil, nil
	}
	f, err := recording.Open(filepath.Join(e.Dir, t.File))
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	a, err := measure.Open(f)
	if err != nil {
		return nil, err
	}
	w, err := a.Work()
	if err != nil {
		return nil, err
	}
	r, err := a.Charge(w, measure.Full)
	if err != nil {
		return nil, err
	}
	return r.Cycles, nil
}
