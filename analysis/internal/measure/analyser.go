// Package measure turns windows of a recording into results.
//
// [Open] a recording, choose a window, such as [Analyser.WholeRun], and [Analyser.Charge] it.
// The analyser fits power to CPU use once for the whole recording, because a short window has
// too few samples for a fit of its own. After that, a window needs only the blocks near it.
// [Analyser.Series] reads the points for plots, [ReadTrial] gives the figures of one trial of an
// experiment, and [ReadPieces] those of the pieces of a long observation.
//
// A long recording is read one part at a time, in several passes. Each pass sums up what the next
// needs to know of the whole, so the figures do not depend on where the parts end.
package measure

import (
	"iter"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// An Analyser gives the figures of any window of one recording, which must stay open. Its memory
// does not grow with the number of samples or of cycles. It is not safe for concurrent use.
type Analyser struct {
	whole *observed.Outline
	// recorded has the warnings that the recording holds.
	recorded []recording.Warning
	// use is the run's CPU use. costUse is the same, unless it has to do without the slices.
	use, costUse *cpuuse.Survey
	// power is nil until a window has needed it.
	power *power
	// loaded is the part that was used last, or nil.
	loaded *part
}

// A part is one part of the run, with its CPU use.
type part struct {
	*observed.Run
	seen *cpuuse.Seen
	// use and costUse are as in [Analyser].
	use, costUse *cpuuse.Use
	// times is nil until a window has needed it.
	times []gccost.Cycle
}

// Open reads the outline of a recording: its span, its processes and their CPU use.
func Open(f *recording.File) (*Analyser, error) { return openInParts(f, observed.PartCycles) }

func openInParts(f *recording.File, partCycles int) (a *Analyser, err error) {
	a = &Analyser{}
	if a.whole, err = observed.Load(f, partCycles); err != nil {
		return nil, err
	}
	if a.recorded, err = recordedWarnings(f); err != nil {
		return nil, err
	}
	var sums cpuuse.Sums
	for p, err := range a.parts(recording.Earliest, recording.Latest) {
		if err != nil {
			return nil, err
		}
		sums.Add(p.Run, p.seen)
	}
	a.use = sums.Survey(a.whole)
	// Time for which the slices were lost would pass for sleep.
	if a.costUse = a.use; warning.Has(a.recorded, warning.CPUUseLost) {
		a.costUse = sums.SurveyByRuntime(a.whole)
	}
	return a, nil
}

// parts is like [observed.Outline.Parts].
func (a *Analyser) parts(start, end recording.Time) iter.Seq2[*part, error] {
	return func(yield func(*part, error) bool) {
		for run, err := range a.whole.Parts(start, end) {
			if err == nil && (a.loaded == nil || a.loaded.Run != run) {
				a.loaded = &part{Run: run}
				a.loaded.seen, err = cpuuse.Read(run)
			}
			if err != nil {
				a.loaded = nil
				yield(nil, err)
				return
			}
			p := a.loaded
			if p.use == nil && a.use != nil {
				p.use = a.use.Use(run, p.seen)
				if p.costUse = p.use; a.costUse != a.use {
					p.costUse = a.costUse.Use(run, p.seen)
				}
			}
			if !yield(p, nil) {
				return
			}
		}
	}
}

// WholeRun returns the window from the start of the program to its end.
func (a *Analyser) WholeRun() result.Window {
	w := result.Window{Label: "run", Start: a.whole.Start, End: a.whole.End}
	if program := a.whole.Program; program.SeenFrom != 0 {
		w.Zero = program.Start
	}
	return w
}

const loadLabel = "load"

// Work returns the window of a service's load, or of a benchmark's timer, or else the whole run.
func (a *Analyser) Work() (result.Window, error) {
	marks, err := recording.All[recording.LoadMark](a.whole.File)
	if timed := timedWindows(marks); len(timed) > 0 {
		return result.Window{Label: benchmarkLabel, Start: timed[0].Start, End: timed[len(timed)-1].End}, err
	}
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
	// Full adds the energy of each cycle and phase, and the figures of the profile and the metrics.
	// For the whole run it also adds the allocators.
	Full
	// estimates is like Totals, but its intervals leave out slow noise, which takes long to find.
	estimates
)

// Charge computes the figures of a window. What is not known is nil, and a warning says why.
// An error means that the file could not be read.
//
// The result lists the cycles that lie wholly in the window. A cycle that crosses an edge is
// not listed, but the part of it that is inside counts in the window's energy, its split and its cost.
func (a *Analyser) Charge(w result.Window, detail Detail) (*result.Run, error) {
	r := a.newMeasurement(w, detail)
	r.keepCycles = true
	return r.measureAll()
}

// Summarize is like Charge, but for a long recording the result does not hold its cycles.
// [result.Run.EachCycle] computes them again.
func (a *Analyser) Summarize(w result.Window, detail Detail) (*result.Run, error) {
	return a.newMeasurement(w, detail).measureAll()
}
