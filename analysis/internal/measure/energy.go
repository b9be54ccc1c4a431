package measure

import (
	"fmt"
	"time"

	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// z95 is the half-width of a 95% interval in standard errors.
const z95 = 1.96

func interval(x, standardError float64) *result.Interval {
	return &result.Interval{x - z95*standardError, x + z95*standardError}
}

func energyOf(e *rail.Estimate) (*float64, *result.Interval) {
	if !e.Known {
		return nil, nil
	}
	return new(e.Joules), interval(e.Joules, e.StandardError())
}

// readings is what a window's first pass over the samples and the model gathers.
type readings struct {
	*power
	// window tallies the window. It can be the same tally as the whole run's.
	window *rail.Tally
	// split is the model's division of the window's energy, and collectorError the standard error
	// of the collector's part.
	split          result.Split
	collectorError float64
	// pools is nil if only totals are wanted or possible.
	pools *rail.Pools
	// span is the run as a chain, whose first cut is spanCut. It has no cuts if
	// the run is too short to resolve, or has several parts.
	span    rail.Chain
	spanCut int
}

func (r *measurement) addEnergy() error {
	power, err := r.analyser.openPower()
	if err != nil || r.Meter == nil {
		return err
	}
	trace := power.trace
	if trace == nil && r.analyser.whole.Exit == nil {
		r.warn(warning.NoSamples, "the recording stops before the meter's first readings, so energy is not known")
		return nil
	}
	if trace == nil {
		r.warn(warning.NoSamples, "the meter gave no readings, so energy is not known; \"leadfoot doctor\" checks it")
		return nil
	}
	if c := trace.Clock; c != nil {
		r.MeterClock = &result.MeterClock{OffsetS: c.Offset.Seconds(), DriftPPM: c.DriftPPM, ErrorS: c.Error.Seconds()}
	}
	in := &readings{power: power, window: power.wholeRun}
	if !r.isWholeRun() {
		in.window = &rail.Tally{Start: r.window.Start, End: r.window.End}
	}
	if r.readings = in; r.detail == Full && !trace.Meter.TotalsOnly {
		in.pools = &rail.Pools{}
	}
	if err := r.gather(); err != nil {
		return err
	}

	noise := trace.Noise(in.window, in.idle)
	if r.detail != estimates {
		trace.AddSlowNoise(&noise, in.window.Watts())
	}
	r.Meter.SamplePeriodS, r.Meter.NoiseW = new(trace.Step.Seconds()), new(noise.Watts)
	if in.window.Covered > 0 && in.window.Watts() <= 0 {
		r.warn(warning.PowerNotPositive,
			fmt.Sprintf("the meter read %s on average, so energy is not known; turn the sensor round or calibrate it",
				figure.SI(in.window.Watts(), "W")))
		r.readings = nil
		return nil
	}
	r.addTotals(in, noise)
	r.addSplit()
	if in.pools != nil {
		in.pools.Fit(noise)
		r.sharpenTotal(in)
	}
	if m := in.trace.Meter; r.EnergyJ != nil {
		r.CalibrationErrorJ = unlessZero(m.GainError**r.EnergyJ + m.OffsetErrorW*r.DurationS)
	}
	r.addOwnShare()
	r.findPrice()
	return nil
}

// gather makes the window's first pass, after the analyser's own if that has not been made.
func (r *measurement) gather() error {
	a, in := r.analyser, r.readings
	if !in.learned && !a.whole.OnePart() {
		if err := a.learn(nil); err != nil {
			return err
		}
	}
	for p, err := range r.portions() {
		if err == nil && !in.learned {
			r.addCuts(p)
			p.fed, err = true, a.learn(func(cells []rail.Cell) { r.feed(p, cells, in) })
		}
		if err == nil {
			err = r.play(p, in)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// play runs the samples and the model through a portion, unless that has been done. On the window's first
// pass it adds what it finds to gathered, which is otherwise nil.
func (r *measurement) play(p *portion, gathered *readings) error {
	if p.played {
		return nil
	}
	if !p.fed {
		if err := r.readSamples(p, gathered); err != nil {
			return err
		}
	}
	split := new(result.Split)
	if gathered != nil {
		split = &gathered.split
	}
	if model := r.analyser.modelIn(p.part); model != nil {
		if err := r.playModel(p, model, split); err != nil {
			return err
		}
	}
	if p.played = true; p.integrator != nil {
		if p.integrator.Settle(); gathered != nil {
			gathered.pools.Add(p.integrator, p.Owns, r.window.Start, r.window.End)
		}
	}
	return nil
}

func (r *measurement) readSamples(p *portion, gathered *readings) error {
	if r.addCuts(p); p.integrator == nil && (gathered == nil || r.isWholeRun()) {
		return nil
	}
	start, end := max(r.selection.From, p.From), max(min(r.selection.To, p.To), p.lastEdge())
	for cells, err := range r.readings.trace.Cells(start.Add(-r.around()), end.Add(r.around())) {
		if err != nil {
			return err
		}
		r.feed(p, cells, gathered)
	}
	return nil
}

func (r *measurement) feed(p *portion, cells []rail.Cell, gathered *readings) {
	if p.integrator != nil {
		p.integrator.Feed(cells)
	}
	if gathered == nil || r.isWholeRun() {
		return
	}
	// The last portion also tallies the cell in which the window ends.
	end := p.To
	if end >= r.selection.To {
		end = recording.Latest
	}
	if cells = rail.EndingIn(cells, p.From, end); len(cells) > 0 {
		gathered.window.Feed(cells)
	}
}

// around is how far beyond a span the readings and the model can matter to it.
func (r *measurement) around() time.Duration { return time.Second + 16*r.readings.trace.Shortest(0) }

// finishEnergy adds what needs the sums over the cycles.
func (r *measurement) finishEnergy(sums *cycleSums) {
	in := r.readings
	switch {
	case in.trace.Meter.TotalsOnly:
		r.warn(warning.TotalsOnly,
			"this meter can give only the run's total energy; for the energy of each cycle, use a faster meter")
	// The warning about coarse CPU use says the same.
	case r.detail == Full && in.doubt != "" && r.Listed().Count > 0 && !r.warned(warning.CPUUseCoarse):
		r.warn(warning.CollectorUnknown, "the energy of "+r.Origin.Runtime().Work+
			" by itself is not known, and the cost of GC has wider bounds: "+in.doubt)
	}
	if in.pools != nil {
		r.addCycleEnergy(sums)
	}
	r.addMeterWarnings(in)
}

func (r *measurement) addTotals(in *readings, noise rail.Noise) {
	total := in.window.Estimate(noise)
	r.EnergyJ, r.EnergyCIJ = energyOf(&total)
	r.GapS, r.ClippedS = new(total.Missing.Seconds()), new(total.Clipped.Seconds())
	if usable(in.window) {
		r.MeanPowerW = new(in.window.Watts())
	}
	r.IdlePowerW = in.idleWatts()
}

// sharpenTotal corrects the run's energy for the samples that straddle its
// ends, which matters in a short run. It assumes that power steps up and down there.
// That is not so for a part of a run, an import, a process that was already running
// or a recording that was cut short.
func (r *measurement) sharpenTotal(in *readings) {
	p := r.Origin.Program
	imported := (p.Events == "gctrace" || p.Events == "gclog") && p.PID == 0
	stepsAtEnds := r.isWholeRun() && !p.Attached && !imported && r.analyser.whole.Exit != nil
	if !stepsAtEnds || in.span.Cuts == nil || r.EnergyJ == nil {
		return
	}
	e := r.latest.integrator.Between(in.pools, in.span, in.spanCut, in.spanCut+1)
	if !e.Known || e.Missing > 0 {
		return
	}
	if r.Split != nil {
		r.Split.OtherJ += e.Joules - *r.EnergyJ
	}
	r.EnergyJ, r.EnergyCIJ = energyOf(&e)
	r.MeanPowerW = new(e.Joules / r.DurationS)
}

// addOwnShare charges Leadfoot's CPU time at the program's rate. A simulated
// board does not run Leadfoot.
func (r *measurement) addOwnShare() {
	if r.OwnCPUS == nil || r.EnergyJ == nil || r.Source != recording.Measured {
		return
	}
	if usage, model := r.analyser.whole.Exit.Usage, r.readings.model; model != nil {
		r.OwnJ = new(*r.OwnCPUS * max(0, model.MeanWatts(powerfit.Application)))
	} else if usage != nil && r.IdlePowerW != nil {
		above := max(0, *r.EnergyJ-*r.IdlePowerW*r.DurationS)
		r.OwnJ = new(above * *r.OwnCPUS / (*r.OwnCPUS + usage.CPU.Seconds()))
	}
}
