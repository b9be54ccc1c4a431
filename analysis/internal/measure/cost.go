package measure

import (
	"cmp"
	"strings"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/internal/warning"
)

// addCPUUse gives each cycle its CPU time. The first window finds it for the whole run.
func (r *measurement) addCPUUse() (err error) {
	a := r.analyser
	if a.use == nil {
		if a.use, err = cpuuse.Read(a.whole); err != nil {
			return err
		}
		// Time for which the slices were lost would pass for sleep.
		if a.costUse = a.use; r.warned(warning.CPUUseLost) {
			if a.costUse, err = cpuuse.FromRuntime(a.whole); err != nil {
				return err
			}
		}
	}
	seconds := make([]float64, len(r.Cycles))
	for i := range r.Cycles {
		seconds[i] = a.costUse.Cycles[r.run.WholeIndex(i)].Collector.Estimate
		r.Cycles[i].CPUS = &seconds[i]
	}
	return nil
}

// findTimes estimates what the cycles of the whole run took, unless that is known.
func (a *Analyser) findTimes() error {
	if a.times != nil {
		return nil
	}
	p, err := a.Profile()
	if err != nil {
		return err
	}
	const fewestSamples = 100
	var profile *gccost.Profile
	if a.profiled = p != nil && p.Callers && p.Samples >= fewestSamples; a.profiled {
		_, cpu := p.Unmarked()
		profile = &gccost.Profile{PID: a.whole.Processes[0].PID, Seconds: cpu.Seconds()}
	}
	a.times = gccost.NewTimes(a.whole, a.costUse, profile)
	return nil
}

// addCost gives the window, its processes and its cycles their cost.
func (r *measurement) addCost() error {
	a := r.analyser
	if r.EnergyJ == nil || len(r.Processes) == 0 {
		return nil
	}
	if err := a.findTimes(); err != nil {
		return err
	}
	price, fitted, pricedBy := r.price()
	byProcess, seen := make([]gccost.Sum, len(r.Processes)), make([]float64, len(r.Processes))
	joules := make([]float64, len(a.whole.Cycles))
	for i, c := range a.whole.Cycles {
		inside := min(c.End, r.run.End).Sub(max(c.Start(), r.run.Start))
		if inside <= 0 {
			continue
		}
		times, part, markingW := a.times.Cycles[i], float64(inside)/float64(c.End-c.Start()), price.CoreW
		if cpu := part * times.Marking.Estimate; fitted && cpu > 0 {
			markingW = max(0, r.collectorByCycle[i]) / cpu
		}
		sum, p := price.Part(times, part, markingW), a.whole.ProcessOf[i]
		byProcess[p], seen[p], joules[i] = byProcess[p].Plus(sum), seen[p]+part, price.Joules(sum)
	}
	for i := range r.Cycles {
		r.Cycles[i].GCCostJ = &joules[r.run.WholeIndex(i)]
	}
	r.addMissed(price, byProcess, seen)
	r.addConcurrentCost(price, byProcess)

	method := r.costMethod(pricedBy)
	var total gccost.Sum
	for p, sum := range byProcess {
		r.Processes[p].GCCost, total = price.Cost(sum, method), total.Plus(sum)
	}
	r.GCCost = price.Cost(total, method)
	r.GCCost.HighJ = max(r.GCCost.EnergyJ, min(r.GCCost.HighJ, *r.EnergyJ))
	r.Origin.IdleW = price.IdleW
	r.Origin.Service = r.run.Program.Attached || r.Origin.Window.Label == loadLabel || a.times.CaughtUp > 0.5
	return nil
}

// addMissed adds to the sum of each process its missed cycles, as if they were like those that were seen.
// Brief cycles are missed most often, so that can be too much. It is kept within the window's energy.
func (r *measurement) addMissed(price gccost.Price, byProcess []gccost.Sum, seen []float64) {
	missed, leftJ, missedJ := make([]gccost.Sum, len(byProcess)), *r.EnergyJ, 0.0
	for p, sum := range byProcess {
		like, count := sum, seen[p]
		if count == 0 {
			like, count = price.Part(gccost.FirstCycle, 1, price.CoreW), 1
		}
		missed[p] = price.Missed(like, float64(r.run.Processes[p].Missed)/count)
		leftJ, missedJ = leftJ-price.Joules(sum), missedJ+price.Joules(missed[p])
	}
	for p, sum := range missed {
		if missedJ > max(0, leftJ) {
			sum = price.Missed(sum, max(0, leftJ)/missedJ)
		}
		byProcess[p] = byProcess[p].Plus(sum)
	}
}

// price returns the best figures that there are for the board's power. It also says whether the fit
// prices each cycle's marking, and in words where the figures come from.
func (r *measurement) price() (price gccost.Price, fitted bool, words string) {
	const (
		// widestFit is the largest standard error, as a part of the collector's energy, with which the
		// fit is better than the mean power of a core.
		widestFit = 0.2
		// meanCoreError allows for a collector that draws less than the application, or runs at another clock.
		meanCoreError = 0.4
		// fittedIdleError allows for the power that busy cores share, which passes for idle if they never rest.
		fittedIdleError = 0.2
	)
	a, m := r.analyser, r.model
	if m != nil && a.costUse == a.use && m.CollectorError < widestFit*m.CollectorJ {
		power := gccost.Power{IdleW: max(0, r.fittedIdleW), CoreW: m.MeanWatts(powerfit.Application)}
		if power.CoreW <= 0 {
			power.CoreW = m.CollectorJ / m.CollectorCPU
		}
		coreError := z95 * m.CollectorError / m.CollectorJ
		if r.IdlePowerW == nil {
			return gccost.Within(power, fittedIdleError, coreError), true, "power and idle power from a fit to CPU use"
		}
		power.IdleW = max(0, *r.IdlePowerW)
		return gccost.Within(power, 0, coreError), true, "power from a fit to CPU use"
	}
	meanW, cores := cmp.Or(r.wholeRunW, *r.EnergyJ/r.DurationS), a.times.Cores+a.costUse.OtherCores()
	if r.IdlePowerW == nil {
		return gccost.Typical(meanW, cores), false,
			"no reading of the idle board, so power is divided as on a typical one"
	}
	// In a run that is nearly idle, what is left above idle is mostly the meter's noise.
	power := gccost.Power{IdleW: max(0, *r.IdlePowerW), CoreW: (meanW - *r.IdlePowerW) / cores}
	const leastAboveIdle = 0.02
	if meanW < (1+leastAboveIdle)*power.IdleW {
		return gccost.Typical(meanW, cores), false, "the board was nearly idle, so a core's power is a typical one"
	}
	return gccost.Within(power, 0, meanCoreError), false, "power from the run's mean above idle"
}

// costMethod says what the cost rests on.
func (r *measurement) costMethod(pricedBy string) string {
	a := r.analyser
	use, cpu := a.costUse, "CPU time from the runtime and the scheduler"
	switch {
	case use.Untimed:
		cpu = "CPU time guessed from the length of " + r.Origin.Runtime().Work
	case use.Waited:
		cpu = "CPU time from the runtime, less an estimate of waits for a core"
	case use.During == nil:
		cpu = "CPU time from the runtime alone"
	}
	other := "sweeping and barriers at typical rates"
	if a.profiled {
		other = "sweeping and barriers from the profile"
	}
	if r.Origin.Runtime().OnlyPauses {
		other = "work between pauses from the collector's threads; barriers not counted"
		if len(a.whole.Concurrent) == 0 {
			other = "no work between pauses was seen; barriers not counted"
		}
	}
	delay := "delayed as a batch job"
	switch caughtUp := a.times.CaughtUp; {
	case caughtUp > 0.9:
		delay = "the program had time to spare and caught up"
	case caughtUp > 0.1:
		delay = "the program had some time to spare and caught up in part"
	case use.During == nil:
		delay = "taken to be delayed as a batch job"
	}
	parts := []string{cpu, pricedBy, other, delay}
	if r.MissedCycles > 0 {
		parts = append(parts, "missed cycles taken to be like the others")
	}
	return strings.Join(parts, "; ")
}
