package sim

import (
	"math"
	"time"

	"leadfoot/governor"
	"leadfoot/recording"
)

// A collection is the playing of the first queued cycle.
type collection struct {
	// phases are those that have not ended, so the first is under way. It is empty
	// between cycles.
	phases []recording.Phase
	// threads is how many threads mark, on average, and share is their part of
	// the CPU time that slices show.
	threads, share float64
	// observed and played are the marking done so far, in nanoseconds of the
	// host's CPU time and of the board's.
	observed, played float64
	workers          int
}

func (c *collection) underWay() bool { return len(c.phases) > 0 }
func (c *collection) paused() bool   { return c.underWay() && c.phases[0].Stopped }
func (c *collection) marking() bool  { return c.underWay() && !c.phases[0].Stopped }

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

// updateCollector passes every stamp that is due, and returns the observed
// time of the next.
func (p *player) updateCollector() (next recording.Time) {
	for {
		stamp, sweep := never, never
		if p.gc.underWay() {
			stamp = p.gc.phases[0].End
		} else if len(p.cycles) > 0 {
			stamp = p.cycles[0].Start()
		}
		if len(p.sweeps) > 0 {
			sweep = p.sweeps[0].End
		}
		switch next = min(stamp, sweep); {
		case next > p.t:
			return next
		case sweep < stamp:
			s := p.sweeps[0]
			p.sweeps, s.End = p.sweeps[1:], p.clockMap.at(s.End)
			p.out.Write(s)
			p.tell(recording.Edge{Kind: recording.SweepEnd, Number: s.Number})
		default:
			p.nextPhase(&p.cycles[0])
		}
	}
}

func (p *player) nextPhase(c *recording.Cycle) {
	if !p.gc.underWay() {
		if c.Start() < p.t && c.Start() >= p.clockMap[0].observed {
			p.lateCycles++
		}
		p.gc.phases = c.Phases()
		p.tell(recording.Edge{Kind: recording.CycleStart})
	} else if len(p.gc.phases) > 1 {
		p.gc.phases = p.gc.phases[1:]
	} else {
		p.tell(recording.Edge{Kind: recording.CycleEnd})
		p.out.Write(p.retimed(*c))
		p.cycles, p.gc = p.cycles[1:], collection{}
	}
	for ; p.gc.workers > 0; p.gc.workers-- {
		p.tell(recording.Edge{Kind: recording.WorkerStop, Thread: int32(p.gc.workers)})
	}
	if p.gc.marking() {
		p.startMarking(c, p.gc.phases[0])
	}
}

func (p *player) startMarking(c *recording.Cycle, mark recording.Phase) {
	procs := c.Procs
	if procs == 0 {
		procs = p.hostCores
	}
	p.gc.threads = backgroundShare * float64(procs)
	if c.Work != nil {
		p.gc.threads = sum(*c.Work) / float64(max(mark.End-mark.Start, 1))
	}
	if used := p.scheduler.used(p.t, mark.End); used > 0 {
		p.gc.share = min(p.gc.threads*float64(mark.End-p.t)/float64(used), 1)
	}
	for range dedicatedWorkers(p.procs(c)) {
		p.gc.workers++
		p.tell(recording.Edge{Kind: recording.WorkerStart, Thread: int32(p.gc.workers)})
	}
}

func (p *player) procs(c *recording.Cycle) int { return min(c.Procs, len(p.chip.cores)) }

func (p *player) retimed(c recording.Cycle) recording.Cycle {
	c = c.Retimed(p.clockMap.at)
	c.Procs = p.procs(&c)
	if c.Work != nil && p.gc.observed > 0 {
		c.Work = new(scaled(*c.Work, 1+(p.gc.played-p.gc.observed)/max(sum(*c.Work), p.gc.observed)))
	}
	return c
}

// tell gives the policy an edge at the present instant, with what a real
// source would know then, and acts on its answer.
func (p *player) tell(e recording.Edge) {
	e.At, e.CPU = p.v, time.Duration(p.cpu.played)
	if p.gc.underWay() && e.Kind != recording.SweepEnd {
		c := &p.cycles[0]
		e.Number, e.Procs = c.Number, int32(p.procs(c))
		if c.Work != nil && sum(*c.Work) > 0 {
			e.Work = scaled(*c.Work, p.gc.played/sum(*c.Work))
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
