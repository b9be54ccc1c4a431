package analysis

import (
	"fmt"
	"math"
	"time"

	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// z95 is the half-width of a 95% interval in standard errors.
const z95 = 1.96

func interval(x, standardError float64) *Interval {
	return &Interval{x - z95*standardError, x + z95*standardError}
}

// half is the distance from the middle of the interval to either end.
func (i *Interval) half() float64 { return (i[1] - i[0]) / 2 }

func energyOf(e *rail.Estimate) (*float64, *Interval) {
	if !e.Known {
		return nil, nil
	}
	return new(e.Joules), interval(e.Joules, e.StandardError())
}

// readings is all that one pass over the samples gathers.
type readings struct {
	trace *rail.Trace
	whole rail.Tally
	idle  []*rail.Tally
	// survey and fitter are nil for a meter that is fit for totals only, and
	// fitter also without records of CPU use.
	survey *rail.Survey
	fitter *powerfit.Fitter
	// cuts holds the survey's first cut for each cycle and for its sweep.
	cuts [][2]int
	// span is the run as a chain, whose first cut is spanCut. It has no cuts if
	// the run is too short to resolve.
	span    rail.Chain
	spanCut int
}

func (r *Report) addEnergy() error {
	trace, err := rail.Open(r.run.File)
	if err != nil || r.Meter == nil {
		return err
	}
	if trace == nil && r.run.Exit == nil {
		r.warn("no_samples", "the recording stops before the meter's first readings, so energy is not known")
		return nil
	}
	if trace == nil {
		r.warn("no_samples", "the meter gave no readings, so energy is not known; \"leadfoot doctor\" checks it")
		return nil
	}
	if c := trace.Clock; c != nil {
		r.MeterClock = &MeterClock{c.Offset.Seconds(), c.DriftPPM, c.Error.Seconds()}
	}
	in := &readings{trace: trace, whole: rail.Tally{Start: r.run.Start, End: r.run.End}}
	for _, idle := range r.run.Idle {
		in.idle = append(in.idle, &rail.Tally{Start: idle.Start, End: idle.End})
	}
	if !trace.Meter.TotalsOnly {
		r.planSurvey(in)
		if in.fitter, err = powerfit.NewFitter(r.run, trace); err != nil {
			return err
		}
		if in.fitter != nil {
			defer in.fitter.Close()
		}
	}
	if err := in.read(); err != nil {
		return err
	}

	noise := trace.Noise(&in.whole, in.idle)
	r.Meter.SamplePeriodS, r.Meter.NoiseW = new(trace.Step.Seconds()), new(noise.Watts)
	if in.whole.Covered > 0 && in.whole.Watts() <= 0 {
		r.warn("power_not_positive", fmt.Sprintf("the meter read %s on average, so energy is not known; turn the sensor round or calibrate it",
			figure.SI(in.whole.Watts(), "W")))
		return nil
	}
	r.addTotals(in, noise)
	if in.survey == nil {
		r.warn("totals_only", "this meter is fit for the run's total only; energy for each cycle needs a faster one")
	} else {
		if err := r.addCollector(in); err != nil {
			return err
		}
		in.survey.Pool(noise, r.run.Start, r.run.End)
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

// chains returns a cycle's phases, and its sweep, which may have no cuts.
func (r *Report) chains(cycle int, edges *[5]recording.Time) (phases, sweep rail.Chain) {
	c := &r.run.Cycles[cycle]
	*edges = edgesOf(r.run, cycle)
	phases = rail.Chain{Cuts: edges[:4], StartError: c.StartError, DurationError: c.DurationError}
	if edges[4] != 0 {
		sweep = rail.Chain{Cuts: edges[3:], StartError: c.StartError}
	}
	return phases, sweep
}

func (r *Report) planSurvey(in *readings) {
	cuts := 4*len(r.Cycles) + 4
	if r.Phases.Sweep.DurationS != nil {
		cuts += 2 * len(r.Cycles)
	}
	in.survey, in.cuts = rail.NewSurvey(in.trace, cuts), make([][2]int, len(r.Cycles))
	var edges [5]recording.Time
	for i := range r.Cycles {
		phases, sweep := r.chains(i, &edges)
		in.cuts[i] = [2]int{in.survey.Add(phases), in.survey.Add(sweep)}
	}
	if r.run.Duration() >= in.trace.Shortest(0) {
		in.span = rail.Chain{Cuts: []recording.Time{r.run.Start, r.run.End}}
		in.spanCut = in.survey.Add(in.span)
	}
}

func (in *readings) read() error {
	for cells, err := range in.trace.Cells() {
		if err != nil {
			return err
		}
		in.whole.Feed(cells)
		for _, idle := range in.idle {
			idle.Feed(cells)
		}
		if in.survey != nil {
			in.survey.Feed(cells)
		}
		if in.fitter != nil {
			in.fitter.Feed(cells)
		}
	}
	return nil
}

func (r *Report) addTotals(in *readings, noise rail.Noise) {
	total := in.whole.Estimate(noise)
	r.EnergyJ, r.EnergyCIJ = energyOf(&total)
	r.GapS, r.ClippedS = new(total.Missing.Seconds()), new(total.Clipped.Seconds())
	if sound(&in.whole) {
		r.MeanPowerW = new(in.whole.Watts())
	}
	var joules, seconds float64
	for _, idle := range in.idle {
		if sound(idle) {
			joules, seconds = joules+idle.Joules(), seconds+idle.Covered.Seconds()
		}
	}
	if seconds > 0 {
		r.IdlePowerW = new(joules / seconds)
	}
}

// sharpenTotal corrects the run's energy for the samples that straddle its
// ends, which matters in a short run. That takes the load to step there, as it
// does not for an import, a process that was already running or a cut recording.
func (r *Report) sharpenTotal(in *readings) {
	p := r.run.Program
	imported := p.Events == "gctrace" && p.PID == 0
	if in.span.Cuts == nil || r.EnergyJ == nil || p.Attached || imported || r.run.Exit == nil {
		return
	}
	e := in.survey.Between(in.span, in.spanCut, in.spanCut+1)
	if !e.Known || e.Missing > 0 {
		return
	}
	if r.Split != nil {
		r.Split.OtherJ += e.Joules - *r.EnergyJ
	}
	r.EnergyJ, r.EnergyCIJ = energyOf(&e)
	r.MeanPowerW = new(e.Joules / r.DurationS)
}

// sound reports whether a tally's mean power can be trusted.
func sound(t *rail.Tally) bool {
	return t.Covered > 0 && float64(t.Clipped) <= rail.MostClipped*float64(t.Covered)
}

// A sum adds up like spans of many cycles.
type sum struct {
	rail.Estimate
	known, resolved time.Duration
}

func (s *sum) add(e *rail.Estimate, length time.Duration, resolved bool) {
	if !e.Known {
		return
	}
	s.Add(e)
	if s.known += length; resolved {
		s.resolved += length
	}
}

// fill gives the sum to total. As in a single span, a small part without
// readings is taken at the mean power of the rest.
func (s *sum) fill(total *Span, spread float64) {
	if total.DurationS == nil {
		return
	}
	unknown := max(0, *total.DurationS-s.known.Seconds())
	if unknown > rail.MostMissing**total.DurationS {
		return
	}
	joules := s.Joules
	if s.known > 0 {
		joules *= *total.DurationS / s.known.Seconds()
	}
	total.EnergyJ, total.EnergyCIJ = &joules, interval(joules, math.Hypot(s.StandardError(), spread*unknown))
	total.Resolved = 2*s.resolved >= s.known
}

func (r *Report) addCycleEnergy(in *readings) {
	var during sum
	var byPhase [4]sum
	var edges [5]recording.Time
	shortest := in.trace.Shortest(0)
	for i := range r.Cycles {
		c := &r.Cycles[i]
		phases, sweep := r.chains(i, &edges)
		shortest = in.trace.Shortest(phases.StartError)
		first, length := in.cuts[i][0], edges[3].Sub(edges[0])
		e := in.survey.Between(phases, first, first+3)
		c.EnergyJ, c.EnergyCIJ = energyOf(&e)
		c.Resolved, c.GapS, c.ClippedS = e.Known && length >= shortest, e.Missing.Seconds(), e.Clipped.Seconds()
		during.add(&e, length, c.Resolved)
		for p, span := range c.Phases.all() {
			switch {
			case p < 3:
				e = in.survey.Between(phases, first+p, first+p+1)
			case sweep.Cuts != nil:
				e = in.survey.Between(sweep, in.cuts[i][1], in.cuts[i][1]+1)
			default:
				continue
			}
			length := edges[p+1].Sub(edges[p])
			span.EnergyJ, span.EnergyCIJ = energyOf(&e)
			span.Resolved = e.Known && length >= shortest
			byPhase[p].add(&e, length, span.Resolved)
		}
	}
	r.Meter.ResolvesS = new(shortest.Seconds())
	spread := in.survey.Spread()
	during.fill(&r.DuringGC, spread)
	for p, total := range r.Phases.all() {
		byPhase[p].fill(total, spread)
	}
}

// addOwnShare charges Leadfoot's CPU time at the program's rate. A simulated
// board does not run Leadfoot.
func (r *Report) addOwnShare() {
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
