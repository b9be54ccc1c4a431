package gccost

import (
	"math"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/result"
)

// A Power is what the board draws, in watts. CoreW is for one busy core, above idle.
type Power struct{ IdleW, CoreW float64 }

// A Price is the board's power, with the two ends of what else it could be.
type Price struct {
	Power
	Ends [2]Power
}

// Within returns a price whose two powers may each be wrong by a part of them.
func Within(p Power, idleError, coreError float64) Price {
	return Price{p, [2]Power{
		{p.IdleW * (1 - idleError), p.CoreW * (1 - coreError)},
		{p.IdleW * (1 + idleError), p.CoreW * (1 + coreError)},
	}}
}

// Typical divides a mean power between the idle board and its busy cores, as is usual for the boards
// that Leadfoot knows.
func Typical(meanW, cores float64) Price {
	divide := func(coreToIdle float64) Power {
		idle := meanW / (1 + coreToIdle*cores)
		return Power{idle, coreToIdle * idle}
	}
	return Price{divide(0.4), [2]Power{divide(0.15), divide(1.2)}}
}

// A Sum adds up cycles, or parts of them. The zero value costs nothing.
type Sum struct {
	// work is in joules at the price's estimate, and delay is in seconds.
	work, delay Range
	// guessed is the part of the cost, in joules, that stands for missed cycles.
	guessed float64
}

// Part returns a part of a cycle as a sum. The power of a core that marks is markingW.
func (p Price) Part(c Cycle, part, markingW float64) Sum {
	work := c.Marking.Times(cpuuse.Exactly(part * markingW)).Plus(c.Other.Times(cpuuse.Exactly(part * p.CoreW)))
	return Sum{work: work, delay: c.Delay.Times(cpuuse.Exactly(part))}
}

// Missed returns the sum of cycles that were not seen, taken as so many times s.
func (p Price) Missed(s Sum, times float64) Sum {
	s = Sum{work: s.work.Times(cpuuse.Exactly(times)), delay: s.delay.Times(cpuuse.Exactly(times))}
	s.guessed = p.Joules(s)
	return s
}

// Plus returns the sum of both.
func (s Sum) Plus(o Sum) Sum {
	return Sum{s.work.Plus(o.work), s.delay.Plus(o.delay), s.guessed + o.guessed}
}

// Joules returns the estimate of a sum's cost.
func (p Price) Joules(s Sum) float64 { return s.work.Estimate + s.delay.Estimate*p.IdleW }

// unseen is the part of the cost that may be wrong for reasons that no recording shows. The
// collector evicts the application's data from caches, and freeing memory spares it page faults.
const unseen = 0.2

// Cost returns a sum's cost with its bounds. Errors of different kinds are taken to be independent.
func (p Price) Cost(s Sum, method string) *result.GCCost {
	if s == (Sum{}) {
		return &result.GCCost{Method: "the collector did no work"}
	}
	joules, byTimes := p.Joules(s), s.work.Plus(s.delay.Times(cpuuse.Exactly(p.IdleW)))
	var lessByPower, moreByPower float64
	for _, end := range p.Ends {
		change := s.work.Estimate*ratio(end.CoreW-p.CoreW, p.CoreW) + s.delay.Estimate*(end.IdleW-p.IdleW)
		lessByPower, moreByPower = min(lessByPower, change), max(moreByPower, change)
	}
	either := math.Hypot(unseen*joules, s.guessed)
	return &result.GCCost{
		EnergyJ: joules, WorkJ: s.work.Estimate, DelayS: s.delay.Estimate, DelayJ: s.delay.Estimate * p.IdleW,
		LowJ:   max(0, joules-math.Hypot(either, math.Hypot(joules-byTimes.Low, lessByPower))),
		HighJ:  joules + math.Hypot(either, math.Hypot(byTimes.High-joules, moreByPower)),
		Method: method,
	}
}
