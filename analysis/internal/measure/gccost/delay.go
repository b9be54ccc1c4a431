package gccost

import (
	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/observed"
)

// addGroup fills in the cycles of the group with the given number. It returns how far the program
// caught up afterwards, from 0 to 1.
func (e *estimator) addGroup(number int, g observed.Group) (caughtUp float64) {
	// taken is the CPU time that did not advance the application, and told is the delay as the runtime tells it.
	var taken, told, sweeping Range
	var marking float64
	for i := g.From; i < g.To; i++ {
		barriers, sweep := e.other(i)
		c := &e.Cycles[i]
		c.Marking, c.Other = e.use.Cycles[i].Collector, barriers.Plus(sweep)
		taken, marking = taken.Plus(c.Marking).Plus(barriers), marking+c.Marking.Estimate
		told = told.Plus(e.delayByRuntime(i, barriers))
		// A core that the application does not want can sweep in the background.
		sweeping = sweeping.Plus(sweep.Times(cpuuse.Exactly(1 / cpuuse.Procs(e.run, e.run.Cycles[i]))))
	}
	length := g.End.Sub(g.Start).Seconds()
	told = Range{Low: min(told.Low, length), Estimate: min(told.Estimate, length), High: min(told.High, length)}

	delay := told.Plus(sweeping)
	if e.use.During != nil {
		// One stretch between cycles can be too short to hold a wait.
		const neighbours = 4
		around := e.use.Around(number, neighbours)
		caughtUp = catchUp(1 - ratio(around.Awake, around.Seconds)/e.use.Granted)
		delay = e.delayBySlices(number, taken).Plus(sweeping)
	} else if e.use.Cores > 0 {
		caughtUp = catchUp(1 - e.use.Cores/e.use.Granted)
	}
	// A batch job that waits for a disk looks like a service and does not catch up, so the upper
	// bound keeps its delay, less the waits for a core that other processes caused. Without slices,
	// or when threads waited for a core, a service can also look like a batch job.
	delay = delay.Times(Range{Low: max(0, 1-2*caughtUp), Estimate: 1 - caughtUp, High: 1 - caughtUp})
	delay.High += caughtUp * (e.use.Granted*told.Estimate + sweeping.Estimate)
	if e.use.During == nil || e.use.Waited {
		delay.Low = 0
	}
	for i := g.From; i < g.To; i++ {
		c := &e.Cycles[i]
		if c.Delay = delay; g.To-g.From > 1 {
			c.Delay = delay.Times(cpuuse.Exactly(ratio(c.Marking.Estimate, marking)))
		}
	}
	return caughtUp
}

// catchUp says how far a program makes up for a delay, given the part of its time in which all of
// its threads sleep. A batch job hardly sleeps, and a service at a fixed rate needs time to spare.
func catchUp(asleep float64) float64 {
	const batchJob, service = 0.05, 0.25
	return clamp((asleep-batchJob)/(service-batchJob), 0, 1)
}

// delayBySlices is the length of a group, less the time that the application's work in it would
// have taken at the pace that it has before and after.
func (e *estimator) delayBySlices(group int, taken Range) Range {
	during, around := e.use.During[group], e.use.Around(group, 1)
	// Cycles that follow each other closely leave too little time between them to show a pace.
	for n := 2; around.Seconds < during.Seconds/2 && n <= 64; n *= 2 {
		around = e.use.Around(group, n)
	}
	pace := ratio(around.CPU, around.Seconds)
	if pace == 0 {
		pace = 1
	}
	speed := 1.0
	if during.AtTop > 0 && around.AtTop > 0 {
		speed = (during.AtTop / during.CPU) / (around.AtTop / around.CPU)
	}
	delay := func(taken, speed float64) float64 {
		return clamp(during.Seconds-(during.CPU-taken)*speed/pace, 0, during.Seconds)
	}
	// An application that waits on memory loses or gains less from a change of the clock.
	return Range{
		Low:      delay(taken.Low, max(1, speed)),
		Estimate: delay(taken.Estimate, speed),
		High:     delay(taken.High, min(1, speed)),
	}
}

// demand returns how many cores the application wanted while a cycle marked, and the time that
// marking took from it. Idle workers run only on cores that it does not want, so background
// workers took its time only as far as there were no idle ones.
func (e *estimator) demand(cycle int) (cores, taken float64) {
	c := e.run.Cycles[cycle]
	assist, background, idle := e.work(c)
	displacing := max(0, background-idle)
	spare := ratio(idle+background-displacing, cpuuse.MarkSeconds(c))
	return max(1, cpuuse.Procs(e.run, c)-spare), assist + displacing
}

// delayByRuntime is a cycle's delay of a batch job, from the runtime's own times.
func (e *estimator) delayByRuntime(cycle int, barriers Range) Range {
	c := e.run.Cycles[cycle]
	cores, taken := e.demand(cycle)
	assist, background, _ := e.work(c)
	paused := c.End.Sub(c.Start()).Seconds() - cpuuse.MarkSeconds(c)
	lost := barriers.Plus(Range{Low: assist, Estimate: taken, High: assist + background})
	return lost.Times(cpuuse.Exactly(1 / cores)).Plus(cpuuse.Exactly(paused))
}
