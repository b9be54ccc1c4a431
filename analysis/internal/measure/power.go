package measure

import (
	"cmp"
	"time"

	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A power is what the analyser learns once, from all of a recording's samples.
type power struct {
	// trace is nil for a recording without samples, and the rest is then not set.
	trace *rail.Trace
	// learned says whether the samples have been read.
	learned  bool
	wholeRun *rail.Tally
	idle     []*rail.Tally
	// metered has the stretches in which the meter was never away, in order of time.
	metered []result.Window

	// model is nil if there is none. doubt says why the collector's energy is not known, if it is not.
	model *powerfit.Model
	doubt string
	times gccost.Survey
}

// shortestAbsence is the shortest gap in which the meter counts as away.
const shortestAbsence = time.Second

// openPower finds how the meter behaves, unless that is known.
func (a *Analyser) openPower() (*power, error) {
	if a.power != nil {
		return a.power, nil
	}
	trace, err := rail.Open(a.whole.File)
	if err == nil && trace != nil {
		err = trace.Learn(a.whole)
	}
	if err != nil {
		return nil, err
	}
	a.power = &power{trace: trace, wholeRun: &rail.Tally{Start: a.whole.Start, End: a.whole.End}}
	for _, idle := range a.whole.Idle {
		a.power.idle = append(a.power.idle, &rail.Tally{Start: idle.Start, End: idle.End})
	}
	return a.power, nil
}

// learn reads all samples, and fits power to CPU use. It also gives the cells to a window's own reader,
// unless that is nil, which saves reading them twice.
func (a *Analyser) learn(also func([]rail.Cell)) (err error) {
	in := a.power
	defer func() {
		if in.learned = err == nil; err != nil {
			a.power = nil
		}
	}()
	if in.times.Profile, err = a.unmarkedTime(); err != nil {
		return err
	}
	var fitter *powerfit.Fitter
	for p, err := range a.parts(recording.Earliest, recording.Latest) {
		if err == nil && fitter != nil {
			err = fitter.Continue(p.Run, p.use)
		}
		if err != nil {
			return err
		}
		if p.From == recording.Earliest && !in.trace.Meter.TotalsOnly {
			if fitter = powerfit.NewFitter(p.Run, p.use, in.trace); fitter != nil {
				defer fitter.Close()
			}
		}
		in.times.Add(p.Run, p.costUse)
		if err := in.read(p, fitter, also); err != nil {
			return err
		}
	}
	return a.solve(fitter)
}

func (in *power) read(p *part, fitter *powerfit.Fitter, also func([]rail.Cell)) error {
	for cells, err := range in.trace.Cells(p.From, p.To) {
		if err != nil {
			return err
		}
		if cells = rail.EndingIn(cells, p.From, p.To); len(cells) == 0 {
			continue
		}
		in.wholeRun.Feed(cells)
		for _, idle := range in.idle {
			idle.Feed(cells)
		}
		if p.File.Header.Piece {
			in.noteMetered(cells)
		}
		if fitter != nil {
			fitter.Feed(cells)
		}
		if also != nil {
			also(cells)
		}
	}
	return nil
}

func (in *power) noteMetered(cells []rail.Cell) {
	for _, c := range cells {
		switch last := len(in.metered) - 1; {
		case c.State == rail.Missing:
		case last >= 0 && c.Start.Sub(in.metered[last].End) < shortestAbsence:
			in.metered[last].End = c.End
		default:
			in.metered = append(in.metered, result.Window{Start: c.Start, End: c.End})
		}
	}
}

// solve ends the fit, which is over the whole run, whichever window is being charged.
func (a *Analyser) solve(fitter *powerfit.Fitter) (err error) {
	in := a.power
	// A piece is charged only for the time in which the meter was there.
	enough := in.wholeRun.Estimate(rail.Noise{}).Known || a.whole.File.Header.Piece && usable(in.wholeRun)
	switch {
	case fitter == nil:
		in.doubt = "the recording does not say when the program's threads ran; " +
			`to record that, use "leadfoot run" with perf events allowed (see "leadfoot doctor")`
		return nil
	case !enough:
		in.doubt = "too much of the run has no usable readings"
		return nil
	}
	if in.model, err = fitter.Solve(in.wholeRun.Watts(), *cmp.Or(in.idleWatts(), new(0.0))); in.model == nil {
		in.doubt = "the run has too few usable readings for a fit; measure for longer"
		return err
	}
	if warning.Has(a.recorded, warning.CPUUseLost) {
		in.model.Doubt = "part of the record of CPU use was lost"
	}
	in.doubt = in.model.Doubt
	return nil
}

// idleWatts is nil if the recording has no usable idle stretch.
func (in *power) idleWatts() *float64 {
	var joules, seconds float64
	for _, idle := range in.idle {
		if usable(idle) {
			joules, seconds = joules+idle.Joules(), seconds+idle.Covered.Seconds()
		}
	}
	if seconds == 0 {
		return nil
	}
	return new(joules / seconds)
}

// usable reports whether a tally's mean power can be trusted.
func usable(t *rail.Tally) bool {
	return t.Covered > 0 && float64(t.Clipped) <= rail.MostClipped*float64(t.Covered)
}

// modelIn returns the model for a part, or nil if there is none so far.
func (a *Analyser) modelIn(p *part) *powerfit.Model {
	if a.power == nil || a.power.model == nil {
		return nil
	}
	return a.power.model.In(p.Run, p.use)
}
