// Package powerfit explains a rail's power by what the CPUs were doing, so that
// energy can be charged to the application or to the collector.
//
// For each frequency domain at each frequency, power is a term for the first
// busy core, one for the second, one for each busy core and an extra for each
// that collects. The board adds idle power, its drift and other processes.
// Terms that busy cores share are divided evenly among them at each instant.
//
// The fit is a Bayesian linear regression. Its priors are wide, and serve to
// show what the data cannot tell: where the collector's energy rests on them,
// its error is large and the [Model] has a Doubt.
package powerfit

import (
	"fmt"
	"time"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/analysis/internal/measure/rail"
	"leadfoot/recording"
)

const (
	// shortestBin keeps a fraction of a millisecond of misalignment from
	// flattening the coefficients.
	shortestBin = 4 * time.Millisecond
	// Bins of longestBin blur the collector into the application.
	longestBin = 100 * time.Millisecond
	// The run is cut into stripes, which are dealt into folds. The scatter of
	// fits that leave out one fold shows errors that last longer than a bin.
	folds   = 8
	stripes = 4 * folds
)

// A Fitter gathers the readings for a [Model].
type Fitter struct {
	timeline *timeline
	doubt    string
	binTime  time.Duration
	// end is where knowledge of the program's CPU use ends.
	end recording.Time

	bin struct {
		start  recording.Time
		joules float64
		x      []float64
	}
	used  []int
	folds [folds]moments
	// What all the program's threads, and the collector's, add to each term.
	program, collector       []float64
	programCPU, collectorCPU float64
}

// NewFitter prepares a fit that starts with the given part, which is the run's first. It
// returns nil if the recording does not say when the program's threads ran. Otherwise the caller calls Close.
func NewFitter(run *observed.Run, use *cpuuse.Use, trace *rail.Trace) *Fitter {
	if use.Last == 0 {
		return nil
	}
	l := &layout{run: run, use: use}
	l.findStates()
	f := &Fitter{doubt: use.Doubt, end: run.End, binTime: max(shortestBin, trace.Averaging, 4*trace.Smear(0))}
	if run.Exit == nil {
		f.end = min(f.end, use.Last)
	}
	if bin := max(f.binTime, trace.Step); f.doubt == "" && bin >= longestBin && run.MeanCycle() < 4*bin {
		f.doubt = fmt.Sprintf("the meter averages over %v, which is too slow for these cycles; use a faster meter",
			bin.Round(time.Millisecond))
	}
	start := run.Start
	for _, idle := range run.Idle {
		start = min(start, idle.Start)
	}
	f.timeline = l.newTimeline(start)
	n := l.terms()
	f.bin.start, f.bin.x, f.program, f.collector = start, make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range f.folds {
		f.folds[i] = newMoments(n)
	}
	return f
}

// Continue ends the present part, and goes on with the next.
func (f *Fitter) Continue(run *observed.Run, use *cpuuse.Use) error {
	t := f.timeline
	f.walk(min(t.run.To, t.run.End))
	t.stop()
	f.timeline = t.layout.in(run, use).newTimeline(t.now)
	return t.err
}

// Close releases the recording's stream.
func (f *Fitter) Close() { f.timeline.stop() }

// Feed takes the next cells of the trace, which end in the present part.
func (f *Fitter) Feed(cells []rail.Cell) {
	if cells[0].Start > f.bin.start && f.bin.joules == 0 {
		f.discard(cells[0].Start)
	}
	for i := range cells {
		c := &cells[i]
		if c.State != rail.Good || c.Start < f.bin.start {
			f.discard(c.End)
			continue
		}
		f.bin.joules += c.Watts * float64(c.End-c.Start) * 1e-9
		if c.End.Sub(f.bin.start) >= f.binTime {
			f.walk(c.End)
			f.observe(c.End)
			f.discard(c.End)
		}
	}
}

// discard starts a new bin at the given instant, unless that has passed.
func (f *Fitter) discard(at recording.Time) {
	f.walk(at)
	clear(f.bin.x)
	f.bin.start, f.bin.joules = f.timeline.now, 0
}

func (f *Fitter) walk(to recording.Time) {
	for t := f.timeline; t.now < to; {
		seconds := t.step(to)
		collecting := seconds * t.share
		f.bin.x[termOthers] += seconds * t.others
		for _, s := range t.state {
			f.bin.x[stateTerm(s, termClock)] += seconds
		}
		t.expose(f.bin.x, seconds, collecting)
		t.expose(f.program, seconds, collecting)
		t.expose(f.collector, collecting, collecting)
		f.programCPU += seconds * float64(t.threads)
		f.collectorCPU += collecting * float64(t.threads)
	}
}

// observe adds the bin to the fit if all that ran in it is known.
func (f *Fitter) observe(end recording.Time) {
	run, start := f.timeline.run, f.bin.start
	known := start >= run.Start && end <= f.end
	for _, idle := range run.Idle {
		known = known || start >= idle.Start && end <= idle.End
	}
	if !known {
		return
	}
	seconds, x := end.Sub(start).Seconds(), f.bin.x
	x[termIdle], x[termDrift] = seconds, seconds*f.timeline.age(start+(end-start)/2)
	f.used = f.used[:0]
	for i := range x {
		if x[i] != 0 {
			x[i] /= seconds
			f.used = append(f.used, i)
		}
	}
	stripe := max(run.Duration()/stripes, 1)
	fold := uint64(start.Sub(run.Start)/stripe) % folds
	f.folds[fold].observe(x, f.used, f.bin.joules/seconds)
}
