package measure

import (
	"iter"

	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// A measurement is the result of one window while it is being filled in.
type measurement struct {
	*result.Run
	analyser *Analyser
	detail   Detail
	window   result.Window
	// selection chooses the cycles that are listed, and keepCycles says whether the result holds them.
	selection  observed.Selection
	keepCycles bool
	// shift is added to the instants of the cycles, to place a piece among others.
	shift recording.Time

	// readings is nil unless the window has samples that can be trusted, and pricing unless it has a cost.
	readings *readings
	pricing  *pricing
	// clocks may be shared with other measurements.
	clocks *clockSums
	// latest is the portion that was used last, or nil.
	latest *portion
}

// A portion is what a window has of one part of the run.
type portion struct {
	*part
	// near has the part's cycles that the window lists, and listed has the part's own among them. The
	// start and the end of listed are those of the portion.
	near, listed *observed.Run

	// integrator is nil if only totals are wanted or possible. cuts holds its first cut for each of near's
	// cycles, and for the cycle's sweep.
	integrator *rail.Integrator
	cuts       [][2]int
	// collectorByCycle has the model's joules within the window for each of the part's cycles.
	collectorByCycle []float64
	// fed is set once the samples have been read, and played once the model has been played too.
	fed, played bool
}

func (a *Analyser) newMeasurement(w result.Window, detail Detail) *measurement {
	return &measurement{
		analyser: a, detail: detail, window: w, selection: selectionOf(a.whole, w),
		keepCycles: a.whole.OnePart(), clocks: &clockSums{},
	}
}

// selectionOf chooses the cycles that lie wholly in a window. At an end of the run it also takes those beyond.
func selectionOf(whole *observed.Outline, w result.Window) observed.Selection {
	s := observed.Inside(w.Start, w.End)
	if w.Start == whole.Start {
		s.From = recording.Earliest
	}
	if w.End == whole.End {
		s.To, s.EndBy = recording.Latest, recording.Latest
	}
	return s
}

func (r *measurement) isWholeRun() bool { return r.selection == observed.AllCycles }

// measureAll is for a window that is reported by itself.
func (r *measurement) measureAll() (*result.Run, error) {
	if err := r.measure(); err != nil {
		return nil, err
	}
	r.addGovernor()
	if r.detail == Full {
		r.addCycleWarnings(r.analyser.whole.Exit == nil)
	}
	if r.keepCycles {
		r.Origin.Listed = nil
	} else {
		r.Origin.Replay = r.replay
	}
	return r.Run, nil
}

func (r *measurement) measure() error {
	r.outline()
	// Each step may use the figures of those before it.
	steps := []func() error{r.addSettings, r.addConcurrent, r.addEnergy, r.addCycles}
	if r.detail == Full {
		steps = append(steps, r.addProfile, r.addAllocators, r.addMetrics)
	}
	for _, step := range append(steps, r.addHealth) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// portions yields the window's portions in order.
func (r *measurement) portions() iter.Seq2[*portion, error] {
	return func(yield func(*portion, error) bool) {
		for p, err := range r.analyser.parts(r.selection.From, r.selection.To-1) {
			if err != nil {
				yield(nil, err)
				return
			}
			if r.latest == nil || r.latest.part != p {
				near := p.Select(r.selection)
				r.latest = &portion{part: p, near: near, listed: near.Own(r.window.Start, r.window.End)}
			}
			if !yield(r.latest, nil) {
				return
			}
		}
	}
}

// addCycles computes the cycles, and the figures that are sums over them.
func (r *measurement) addCycles() error {
	sums, listed := r.newCycleSums(), &result.CycleSummary{}
	for p, err := range r.portions() {
		if err != nil {
			return err
		}
		cycles, err := r.cyclesOf(p, sums)
		if err != nil {
			return err
		}
		for i := range cycles {
			listed.Add(r.Run, &cycles[i])
			r.addToKind(&cycles[i])
		}
		if r.keepCycles && len(r.Cycles) == 0 {
			r.Cycles = cycles
		} else if r.keepCycles {
			r.Cycles = append(r.Cycles, cycles...)
		}
		if err := r.clocks.add(p.listed, r.selection, r.Origin.Runtime().OnlyPauses); err != nil {
			return err
		}
	}
	r.Origin.Listed = listed
	r.addCycleTimes(sums)
	if r.readings != nil {
		r.finishEnergy(sums)
	}
	if r.pricing == nil {
		return nil
	}
	return r.addCost(sums)
}

// cyclesOf computes the cycles that a portion lists, and adds them to the sums.
func (r *measurement) cyclesOf(p *portion, sums *cycleSums) ([]result.Cycle, error) {
	cycles := r.timeCycles(p, sums)
	if r.readings == nil {
		return cycles, nil
	}
	if err := r.play(p, nil); err != nil {
		return nil, err
	}
	r.chargeCollector(p, cycles)
	if p.integrator != nil {
		r.chargeCycles(p, cycles, sums)
	}
	if r.pricing != nil {
		r.priceCycles(p, cycles, sums)
	}
	return cycles, nil
}

// replay computes the cycles again.
func (r *measurement) replay(yield func(*result.Cycle, error) bool) {
	for p, err := range r.portions() {
		var cycles []result.Cycle
		if err == nil {
			cycles, err = r.cyclesOf(p, r.newCycleSums())
		}
		if err != nil {
			yield(nil, err)
			return
		}
		for i := range cycles {
			if !yield(&cycles[i], nil) {
				return
			}
		}
	}
}
