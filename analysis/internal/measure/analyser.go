// Package measure turns windows of a recording into results.
//
// [Open] a recording, choose a window, such as [Analyser.WholeRun], and [Analyser.Charge] it.
// The analyser fits power to CPU use once for the whole recording, because a short window has
// too few samples for a fit of its own. [Analyser.Series] reads the points for plots, and
// [ReadTrial] gives the figures of one trial of an experiment.
package measure

import (
	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// An Analyser gives the figures of any window of one recording, which must stay open.
// Its memory does not grow with the number of samples. It is not safe for concurrent use.
type Analyser struct {
	whole *observed.Run
	// fit is nil until a window has needed it. It is made in that window's pass over the
	// samples, which saves reading them twice.
	fit *fit
	// use is the run's CPU use. costUse is the same, unless it has to do without the slices.
	use, costUse *cpuuse.Use
	// times is what each cycle took, and profiled says whether a profile went into that.
	times    *gccost.Times
	profiled bool
}

// Open reads the outline of a recording: its span and its cycles.
func Open(f *recording.File) (*Analyser, error) {
	whole, err := observed.Load(f)
	if err != nil {
		return nil, err
	}
	return &Analyser{whole: whole}, nil
}

// WholeRun returns the window from the start of the program to its end.
func (a *Analyser) WholeRun() result.Window {
	return result.Window{Label: "run", Start: a.whole.Start, End: a.whole.End}
}

const loadLabel = "load"

// Work returns the window of a service's load, or the whole run if the recording has no load.
func (a *Analyser) Work() (result.Window, error) {
	marks, err := recording.All[recording.LoadMark](a.whole.File)
	if len(marks) != 2 {
		return a.WholeRun(), err
	}
	return result.Window{Label: loadLabel, Start: marks[0].At, End: marks[1].At}, err
}

// Detail says how much of a window's figures a caller needs.
type Detail int

const (
	// Totals is the window's time and energy, the times of its cycles, the cost of GC, and the board's state.
	Totals Detail = iota
	// Full adds the energy of each cycle and phase. For the whole run it also adds the
	// figures of the profile and the metrics.
	Full
)

// A measurement is the result of one window while it is being filled in.
type measurement struct {
	*result.Run
	analyser *Analyser
	detail   Detail
	// run is the part of the recording's outline that lies in the window.
	run *observed.Run
	// model is nil where power was not fitted to CPU use.
	model *powerfit.Model
	// collectorByCycle has the model's joules within the window for each cycle of the whole run, and
	// fittedIdleW is its mean idle power there.
	collectorByCycle []float64
	fittedIdleW      float64
	// wholeRunW is the mean power of the whole run.
	wholeRunW float64
}

// Charge computes the figures of a window. What is not known is nil, and a warning says why.
// An error means that the file could not be read.
//
// The result lists the cycles that lie wholly in the window. A cycle that crosses an edge is
// not listed, but the part of it that is inside counts in the window's energy and its split.
func (a *Analyser) Charge(w result.Window, detail Detail) (*result.Run, error) {
	r := &measurement{analyser: a, detail: detail, run: a.whole.Within(w.Start, w.End)}
	r.outline(w)
	// Each step may use the figures of those before it.
	steps := []func() error{r.addRecordedWarnings, r.addSettings, r.addCPUUse, r.addEnergy, r.addCost, r.addKinds}
	if detail == Full && r.isWholeRun() {
		steps = append(steps, r.addProfile, r.addAllocators, r.addMetrics)
	}
	for _, step := range append(steps, r.addHealth, r.addGovernor) {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if detail == Full {
		r.addCycleWarnings()
	}
	return r.Run, nil
}

func (r *measurement) isWholeRun() bool { return r.run == r.analyser.whole }
