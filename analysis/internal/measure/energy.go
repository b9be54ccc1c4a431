package measure

import (
	"fmt"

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

// readings is all that one pass over the samples gathers.
type readings struct {
	trace *rail.Trace
	// window tallies the window, and wholeRun the run. They are often the same tally.
	window, wholeRun *rail.Tally
	idle             []*rail.Tally
	// integrator and fitter are nil if only totals are wanted or possible. fitter is also nil
	// without records of CPU use, and once the recording has its fit.
	integrator *rail.Integrator
	fitter     *powerfit.Fitter
	// cuts holds the integrator's first cut for each cycle and for its sweep.
	cuts [][2]int
	// span is the run as a chain, whose first cut is spanCut. It has no cuts if
	// the run is too short to resolve.
	span    rail.Chain
	spanCut int
}

func (r *measurement) addEnergy() error {
	trace, err := rail.Open(r.run.File)
	if err != nil || r.Meter == nil {
		return err
	}
	if trace == nil && r.run.Exit == nil {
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
	in := &readings{trace: trace, window: &rail.Tally{Start: r.run.Start, End: r.run.End}}
	whole := r.analyser.whole
	if err := trace.Learn(whole); err != nil {
		return err
	}
	if in.wholeRun = in.window; !r.isWholeRun() {
		in.wholeRun = &rail.Tally{Start: whole.Start, End: whole.End}
	}
	for _, idle := range r.run.Idle {
		in.idle = append(in.idle, &rail.Tally{Start: idle.Start, End: idle.End})
	}
	if r.detail == Full && !trace.Meter.TotalsOnly {
		r.addCuts(in)
	}
	if !trace.Meter.TotalsOnly && r.analyser.fit == nil {
		if in.fitter = powerfit.NewFitter(whole, r.analyser.use, trace); in.fitter != nil {
			defer in.fitter.Close()
		}
	}
	if err := in.read(); err != nil {
		return err
	}

	noise := trace.Noise(in.window, in.idle)
	r.Meter.SamplePeriodS, r.Meter.NoiseW = new(trace.Step.Seconds()), new(noise.Watts)
	if in.window.Covered > 0 && in.window.Watts() <= 0 {
		r.warn(warning.PowerNotPositive,
			fmt.Sprintf("the meter read %s on average, so energy is not known; turn the sensor round or calibrate it",
				figure.SI(in.window.Watts(), "W")))
		return nil
	}
	r.addTotals(in, noise)
	if trace.Meter.TotalsOnly {
		r.warn(warning.TotalsOnly,
			"this meter can give only the run's total energy; for the energy of each cycle, use a faster meter")
	} else if err := r.addCollector(in, noise); err != nil {
		return err
	}
	if in.integrator != nil {
		in.integrator.Pool(noise, r.run.Start, r.run.End)
		r.sharpenTotal(in)
		r.addCycleEnergy(in)
	}
	if m := in.trace.Meter; r.EnergyJ != nil {
		r.CalibrationErrorJ = unlessZero(m.GainError**r.EnergyJ + m.OffsetErrorW*r.DurationS)
	}
	r.addOwnShare()
	r.addMeterWarnings(in)
	return nil
}

func (in *readings) read() error {
	for cells, err := range in.trace.Cells() {
		if err != nil {
			return err
		}
		in.window.Feed(cells)
		if in.wholeRun != in.window {
			in.wholeRun.Feed(cells)
		}
		for _, idle := range in.idle {
			idle.Feed(cells)
		}
		if in.integrator != nil {
			in.integrator.Feed(cells)
		}
		if in.fitter != nil {
			in.fitter.Feed(cells)
		}
	}
	return nil
}

func (r *measurement) addTotals(in *readings, noise rail.Noise) {
	total := in.window.Estimate(noise)
	r.wholeRunW = in.wholeRun.Watts()
	r.EnergyJ, r.EnergyCIJ = energyOf(&total)
	r.GapS, r.ClippedS = new(total.Missing.Seconds()), new(total.Clipped.Seconds())
	if usable(in.window) {
		r.MeanPowerW = new(in.window.Watts())
	}
	var joules, seconds float64
	for _, idle := range in.idle {
		if usable(idle) {
			joules, seconds = joules+idle.Joules(), seconds+idle.Covered.Seconds()
		}
	}
	if seconds > 0 {
		r.IdlePowerW = new(joules / seconds)
	}
}

// sharpenTotal corrects the run's energy for the samples that straddle its
// ends, which matters in a short run. It assumes that power steps up and down there.
// That is not so for a part of a run, an import, a process that was already running
// or a recording that was cut short.
func (r *measurement) sharpenTotal(in *readings) {
	p := r.run.Program
	imported := (p.Events == "gctrace" || p.Events == "gclog") && p.PID == 0
	stepsAtEnds := r.isWholeRun() && !p.Attached && !imported && r.run.Exit != nil
	if !stepsAtEnds || in.span.Cuts == nil || r.EnergyJ == nil {
		return
	}
	e := in.integrator.Between(in.span, in.spanCut, in.spanCut+1)
	if !e.Known || e.Missing > 0 {
		return
	}
	if r.Split != nil {
		r.Split.OtherJ += e.Joules - *r.EnergyJ
	}
	r.EnergyJ, r.EnergyCIJ = energyOf(&e)
	r.MeanPowerW = new(e.Joules / r.DurationS)
}

// usable reports whether a tally's mean power can be trusted.
func usable(t *rail.Tally) bool {
	return t.Covered > 0 && float64(t.Clipped) <= rail.MostClipped*float64(t.Covered)
}

// addOwnShare charges Leadfoot's CPU time at the program's rate. A simulated
// board does not run Leadfoot.
func (r *measurement) addOwnShare() {
	if r.OwnCPUS == nil || r.EnergyJ == nil || r.Source != recording.Measured {
		return
	}
	if usage := r.run.Exit.Usage; r.model != nil {
		r.OwnJ = new(*r.OwnCPUS * max(0, r.model.MeanWatts(powerfit.Application)))
	} else if usage != nil && r.IdlePowerW != nil {
		above := max(0, *r.EnergyJ-*r.IdlePowerW*r.DurationS)
		r.OwnJ = new(above * *r.OwnCPUS / (*r.OwnCPUS + usage.CPU.Seconds()))
	}
}
