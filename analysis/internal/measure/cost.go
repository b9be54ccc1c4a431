package measure

import (
	"cmp"
	"strings"

	"leadfoot/analysis/internal/measure/gccost"
	"leadfoot/analysis/internal/measure/powerfit"
	"leadfoot/analysis/internal/result"
)

// A pricing says what a window's CPU time and delays cost.
type pricing struct {
	gccost.Price
	// fitted says whether the fit prices each cycle's marking, and words where the figures come from.
	fitted bool
	words  string
}

// unmarkedTime returns what the profile shows of barriers, sweeping and scavenging, or nil if it shows too little.
func (a *Analyser) unmarkedTime() (*gccost.Profile, error) {
	const fewestSamples = 100
	p, err := a.Profile(a.WholeRun())
	if err != nil || p == nil || !p.Callers || p.Samples < fewestSamples || len(a.whole.Processes) == 0 {
		return nil, err
	}
	_, cpu := p.Unmarked()
	return &gccost.Profile{PID: a.whole.Processes[0].PID, Seconds: cpu.Seconds()}, nil
}

func (r *measurement) findPrice() {
	if r.EnergyJ != nil && len(r.Processes) > 0 {
		price, fitted, words := r.price()
		r.pricing = &pricing{price, fitted, words}
	}
}

// priceCycles gives each of a portion's cycles its cost. The sums also get what the window has of
// the cycles that cross its edges.
func (r *measurement) priceCycles(p *portion, cycles []result.Cycle, sums *cycleSums) {
	if p.times == nil {
		p.times = r.readings.times.Times(p.Run, p.costUse)
	}
	price, joules := r.pricing, make([]float64, len(p.Cycles))
	for i, end := p.Owned(); i < end; i++ {
		c := &p.Cycles[i]
		inside := min(c.End, r.window.End).Sub(max(c.Start(), r.window.Start))
		if inside <= 0 {
			continue
		}
		times, part, markingW := p.times[i], float64(inside)/float64(c.End-c.Start()), price.CoreW
		if cpu := part * times.Marking.Estimate; price.fitted && cpu > 0 {
			markingW = max(0, p.collectorByCycle[i]) / cpu
		}
		sum, process := price.Part(times, part, markingW), p.ProcessOf[i]
		sums.cost[process], joules[i] = sums.cost[process].Plus(sum), price.Joules(sum)
		sums.priced[process] += part
	}
	for i := range cycles {
		cycles[i].GCCostJ = new(joules[p.listed.PartIndex(i)])
	}
}

// addCost gives the window and its processes their cost.
func (r *measurement) addCost(sums *cycleSums) error {
	price, byProcess := r.pricing.Price, sums.cost
	r.addMissed(sums)
	if err := r.addConcurrentCost(price, byProcess); err != nil {
		return err
	}

	method := r.costMethod()
	var total gccost.Sum
	for p, sum := range byProcess {
		r.Processes[p].GCCost, total = price.Cost(sum, method), total.Plus(sum)
	}
	r.GCCost = price.Cost(total, method)
	r.GCCost.HighJ = max(r.GCCost.EnergyJ, min(r.GCCost.HighJ, *r.EnergyJ))
	r.Origin.IdleW = price.IdleW
	r.Origin.Service = r.Origin.Program.Attached || r.window.Label == loadLabel || r.readings.times.CaughtUp() > 0.5
	return nil
}

// addMissed adds to the sum of each process its missed cycles, as if they were like those that were seen.
// Brief cycles are missed most often, so that can be too much unless their length is known. It is
// kept within the window's energy.
func (r *measurement) addMissed(sums *cycleSums) {
	price, byProcess, seen := r.pricing.Price, sums.cost, sums.priced
	missed, leftJ, missedJ := make([]gccost.Sum, len(byProcess)), *r.EnergyJ, 0.0
	for p, sum := range byProcess {
		like, count := sum, seen[p]
		if count == 0 {
			like, count = price.Part(gccost.FirstCycle, 1, price.CoreW), 1
		}
		weight := r.analyser.whole.Processes[p].MissedWeight()
		missed[p] = price.Missed(like, weight*float64(r.missedBy(p, sums))/count)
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
	a, in, m := r.analyser, r.readings, r.readings.model
	if m != nil && a.costUse == a.use && m.CollectorError < widestFit*m.CollectorJ {
		power := gccost.Power{IdleW: max(0, in.split.IdleJ/r.DurationS), CoreW: m.MeanWatts(powerfit.Application)}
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
	meanW, cores := cmp.Or(in.wholeRun.Watts(), *r.EnergyJ/r.DurationS), in.times.Cores()+a.costUse.OtherCores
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
func (r *measurement) costMethod() string {
	use, cpu := r.analyser.costUse, "CPU time from the runtime and the scheduler"
	switch {
	case use.Untimed:
		cpu = "CPU time guessed from the length of " + r.Origin.Runtime().Work
	case use.Waited:
		cpu = "CPU time from the runtime, less an estimate of waits for a core"
	case use.Last == 0:
		cpu = "CPU time from the runtime alone"
	}
	other := "sweeping and barriers at typical rates"
	if r.readings.times.Profile != nil {
		other = "sweeping and barriers from the profile"
	}
	if r.Origin.Runtime().OnlyPauses {
		other = "work between pauses from the collector's threads; barriers not counted"
		if r.Concurrent == nil {
			other = "no work between pauses was seen; barriers not counted"
		} else if r.Events == "gclog" {
			other = "work between pauses taken as one busy thread; barriers not counted"
		}
	}
	delay := "delayed as a batch job"
	switch caughtUp := r.readings.times.CaughtUp(); {
	case caughtUp > 0.9:
		delay = "the program had time to spare and caught up"
	case caughtUp > 0.1:
		delay = "the program had some time to spare and caught up in part"
	case use.Last == 0:
		delay = "taken to be delayed as a batch job"
	}
	parts := []string{cpu, r.pricing.words, other, delay}
	if r.MissedCycles > 0 {
		parts = append(parts, "missed cycles taken to be like the others")
	}
	return strings.Join(parts, "; ")
}
