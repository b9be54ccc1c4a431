package sim

import (
	"math"
	"slices"
	"time"

	"leadfoot/governor"
	"leadfoot/recording"
)

// A collection is a cycle that is being played.
type collection struct {
	recording.Cycle
	// phases are those that have not ended, so the first is under way.
	phases []recording.Phase
	// threads is how many threads mark, on average, and share is their part of
	// the CPU time that slices show.
	threads, share float64
	// observed and played are the marking done so far, in nanoseconds of the
	// host's CPU time and of the board's.
	observed, played float64
	workers          int
}

func (c *collection) paused() bool { return c.phases[0].Stopped }

// backgroundShare is the part of GOMAXPROCS that the runtime aims to mark with.
const backgroundShare = 0.25

// dedicatedWorkers rounds as the runtime does, which leaves the rest to a
// fractional worker where rounding up would overshoot by more than 30%.
func dedicatedWorkers(procs int) int {
	goal := backgroundShare * float64(procs)
	n := math.Round(goal)
	if n > 1.3*goal {
		n--
	}
	return int(n)
}

func sum(w recording.MarkWork) float64 { return float64(w.Assist + w.Background + w.Idle) }

func scaled(w recording.MarkWork, by float64) recording.MarkWork {
	return recording.MarkWork{Assist: times(w.Assist, by), Background: times(w.Background, by), Idle: times(w.Idle, by)}
}

func times(d time.Duration, by float64) time.Duration {
	return time.Duration(math.Round(float64(d) * by))
}

// updateCollector passes every edge of a phase that is due, and returns the
// observed time of the next.
func (p *player) updateCollector() (next recording.Time) {
	for {
		phaseEnd, start, sweep := never, never, never
		var ending *collection
		for _, c := range p.collections {
			if c.phases[0].End < phaseEnd {
				ending, phaseEnd = c, c.phases[0].End
			}
		}
		// A process has one cycle at a time, even if rounding makes two overlap.
		if len(p.cycles) > 0 && p.collectionOf(p.cycles[0].PID) == nil {
			start = p.cycles[0].Start()
		}
		if len(p.sweeps) > 0 {
			sweep = p.sweeps[0].End
		}
		switch next = min(phaseEnd, start, sweep); {
		case next > p.t:
			return next
		case next == phaseEnd:
			p.endPhase(ending)
		case next == start:
			p.startCycle()
		default:
			s := p.sweeps[0]
			p.sweeps, s.End = p.sweeps[1:], p.clockMap.at(s.End)
			p.out.Write(s)
			p.tellOf(s.PID, recording.Edge{Kind: recording.SweepEnd, Number: s.Number})
		}
	}
}

func (p *player) collectionOf(pid int) *collection {
	if i := slices.IndexFunc(p.collections, func(c *collection) bool { return c.PID == pid }); i >= 0 {
		return p.collections[i]
	}
	return nil
}

func (p *player) startCycle() {
	c := &collection{Cycle: p.cycles[0], phases: p.cycles[0].Phases()}
	if c.Start() < p.t && c.Start() >= p.clockMap[0].observed {
		p.lateCycles++
	}
	p.cycles, p.collections = p.cycles[1:], append(p.collections, c)
	p.tellOf(c.PID, recording.Edge{Kind: recording.CycleStart})
	p.startPhase(c)
}

func (p *player) endPhase(c *collection) {
	for ; c.workers > 0; c.workers-- {
		p.tellOf(c.PID, recording.Edge{Kind: recording.WorkerStop, Thread: int32(c.workers)})
	}
	if len(c.phases) > 1 {
		c.phases = c.phases[1:]
		p.startPhase(c)
		return
	}
	p.tellOf(c.PID, recording.Edge{Kind: recording.CycleEnd})
	p.out.Write(p.retimed(c))
	p.collections = slices.DeleteFunc(p.collections, func(other *collection) bool { return other == c })
}

func (p *player) startPhase(c *collection) {
	if c.paused() {
		if c.CPU != nil {
			c.threads = float64(*c.CPU) / float64(max(c.End-c.Start(), 1))
		}
		return
	}
	mark := c.phases[0]
	procs := c.Procs
	if procs == 0 {
		procs = p.hostCores
	}
	c.threads = backgroundShare * float64(procs)
	if c.Work != nil {
		c.threads = sum(*c.Work) / float64(max(mark.End-mark.Start, 1))
	}
	if used := p.scheduler.used(p.t, mark.End); used > 0 {
		c.share = min(c.threads*float64(mark.End-p.t)/float64(used), 1)
	}
	for range dedicatedWorkers(p.procs(c)) {
		c.workers++
		p.tellOf(c.PID, recording.Edge{Kind: recording.WorkerStart, Thread: int32(c.workers)})
	}
}

func (p *player) procs(c *collection) int { return min(c.Procs, len(p.chip.cores)) }

func (p *player) retimed(c *collection) recording.Cycle {
	out := c.Retimed(p.clockMap.at)
	out.Procs = p.procs(c)
	if c.Work != nil && c.observed > 0 {
		out.Work = new(scaled(*c.Work, 1+(c.played-c.observed)/max(sum(*c.Work), c.observed)))
	}
	if c.CPU != nil {
		out.CPU = new(times(*c.CPU, float64(out.End-out.Start())/float64(max(1, c.End-c.Start()))))
	}
	return out
}

// tellOf passes on an edge of the process that the policy follows.
func (p *player) tellOf(pid int, e recording.Edge) {
	if p.governed[pid] {
		p.tell(e)
	}
}

// tell gives the policy an edge at the present instant, with what a real
// source would know then, and acts on its answer.
func (p *player) tell(e recording.Edge) {
	e.At, e.CPU = p.v, time.Duration(p.cpu.played)
	i := slices.IndexFunc(p.collections, func(c *collection) bool { return p.governed[c.PID] })
	if i >= 0 && e.Kind != recording.SweepEnd {
		c := p.collections[i]
		e.Number, e.Procs = c.Number, int32(p.procs(c))
		if c.Work != nil && sum(*c.Work) > 0 {
			e.Work = scaled(*c.Work, c.played/sum(*c.Work))
		}
	}
	decision := p.policy.Step(e, p.cpufreq.kHz)
	p.cpufreq.ask(decision, p.v)
	if p.tick = decision.Tick; p.tick == 0 {
		p.tick = never
	}
	switch {
	case decision.Thread == 0:
	case decision.MoveTo == governor.Home:
		p.chip.release()
	default:
		p.chip.reserve(decision.MoveTo)
	}
}
