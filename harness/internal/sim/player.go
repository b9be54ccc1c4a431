package sim

import (
	"math"
	"time"

	"leadfoot/governor"
	"leadfoot/recording"
)

const (
	healthPeriod = time.Second
	// clockLateness bounds how late the process's CPU clock is for each core.
	clockLateness = 10 * time.Millisecond
)

// A player walks through the observation in pieces within which nothing
// changes, and keeps the observed clock and the board's in step.
type player struct {
	out       recording.Sink
	chip      *chip
	scheduler scheduler
	cpufreq   cpufreq
	policy    *governor.Policy
	hostCores int
	others    bool

	// t is the present as observed, and v on the board.
	t, v     recording.Time
	clockMap clockMap
	truth    Truth
	// tick and health are on the board's clock.
	tick, health recording.Time

	// What is yet to be played, besides the scheduler's slices.
	cycles  []recording.Cycle
	sweeps  []recording.Sweep
	loads   []recording.Load
	carried []carried

	// sliced is set once slices have been seen. Until then loads stand in.
	sliced bool
	// collections are the cycles under way, one at most for each process.
	collections []*collection
	// governed has the processes whose cycles the policy follows.
	governed map[int]bool
	// owners has the process of each thread.
	owners map[int32]int
	// cpu is the program's CPU time in the run, and inLoad in the first load.
	cpu, inLoad usage
	// inProgress is set once the first load has been added to backlog, the CPU
	// time that loads have shown and that is yet to be played.
	inProgress bool
	backlog    float64
	loadEnd    instant

	// withoutCore is the CPU time for which the model had no core.
	withoutCore float64
	lateCycles  int
}

// A usage is CPU time in nanoseconds, on the host and on the board.
type usage struct{ observed, played, others float64 }

func (u *usage) add(v usage) {
	u.observed, u.played, u.others = u.observed+v.observed, u.played+v.played, u.others+v.others
}

// stretch turns a CPU time from the kernel's accounts into the board's.
func (u usage) stretch(d time.Duration) time.Duration {
	if u.observed == 0 {
		return d
	}
	return times(d, u.played/u.observed)
}

// play goes on until the observed instant until.
func (p *player) play(until recording.Time) {
	for {
		// Observed changes come first, since a policy may answer them at once.
		nextT := min(until, p.updateCollector(), p.updateLoads())
		if p.tick <= p.v {
			p.tell(recording.Edge{Kind: recording.Tick})
		}
		if p.health <= p.v {
			p.out.Write(recording.Health{At: p.v, TemperatureC: new(math.Round(p.chip.celsius*10) / 10)})
			p.health = p.v.Add(healthPeriod)
		}
		nextV := min(p.tick, p.health, p.cpufreq.update(p.v))
		nextT = min(nextT, p.scheduler.update(p.t, p.v))
		if p.t >= until {
			break
		}
		p.piece(nextT, nextV)
	}
	p.scheduler.flush(p.out, p.v)
	for ; len(p.carried) > 0 && p.carried[0].latest <= p.t; p.carried = p.carried[1:] {
		event := p.carried[0].retimed(p.clockMap.at)
		// A sample is charged at the rate of the core that it names.
		if samples, ok := event.(recording.StackSamples); ok {
			for i, s := range samples {
				samples[i].CPU = int32(p.scheduler.coreOf(s.Thread, s.At))
			}
		}
		p.out.Write(event)
	}
}

// piece plays up to nextT as observed or nextV on the board, whichever is first.
func (p *player) piece(nextT, nextV recording.Time) {
	threads, share := p.demand()
	stretch := p.chip.work(share)
	p.chip.lend(p.otherCores())

	dt := nextT - p.t
	dv := recording.Time(math.Round(float64(dt) * stretch))
	if dv > nextV-p.v {
		dv = nextV - p.v
		dt = min(dt, recording.Time(math.Round(float64(dv)/stretch)))
	}
	p.t, p.v = p.t+dt, p.v+dv
	p.clockMap.extend(instant{p.t, p.v})

	watts, collectorWatts := p.chip.power()
	p.truth.draw(p.v, watts, collectorWatts)
	p.chip.warm(watts, time.Duration(dv).Seconds())

	used, collecting := usage{observed: threads * float64(dt)}, 0.0
	for i := range p.chip.cores {
		k := &p.chip.cores[i]
		used.played += k.busy * float64(dv)
		used.others += k.others * float64(dv)
		collecting += k.collecting * float64(dv)
		k.worked += (k.busy + k.others) * float64(dv)
		k.workedInAll += (k.busy + k.others) * float64(dv)
	}
	p.cpu.add(used)
	p.inLoad.add(used)
	p.backlog -= used.observed
	p.withoutCore += max(threads-float64(len(p.chip.cores)), 0) * float64(dt)
	for _, c := range p.collections {
		if !c.paused() && c.share > 0 {
			part := c.share / max(share, p.claimed())
			c.observed += part * share * used.observed
			c.played += part * collecting
		}
	}
}

// claimed sums the shares of the running threads that the collections take. A
// pause takes every thread of its process.
func (p *player) claimed() (share float64) {
	for _, c := range p.collections {
		if !c.paused() {
			share += c.share
			continue
		}
		for _, r := range p.scheduler.running {
			if c.PID == 0 || p.owners[r.Thread] == c.PID {
				share += 1 / float64(len(p.scheduler.running))
			}
		}
	}
	return share
}

// demand returns how many threads are running, and the collector's share of
// their work. Without slices it also makes the cores busy.
func (p *player) demand() (threads, share float64) {
	if p.sliced {
		return float64(len(p.scheduler.running)), min(p.claimed(), 1)
	}
	if p.inProgress {
		threads = p.backlog / float64(p.loads[0].End-p.t)
	}
	paused, marking, inPause := false, 0.0, 1.0
	for _, c := range p.collections {
		paused, marking = paused || c.paused(), marking+c.threads
		if c.CPU != nil {
			inPause = min(c.threads, float64(p.hostCores))
		}
	}
	if threads = min(max(threads, marking), float64(p.hostCores)); paused {
		threads, share = inPause, 1
	} else if threads > 0 {
		share = min(marking/threads, 1)
		for _, c := range p.collections {
			c.share = c.threads / threads
		}
	}
	p.chip.spread(threads)
	return threads, share
}

func (p *player) otherCores() float64 {
	if !p.others || !p.inProgress {
		return 0
	}
	return float64(p.loads[0].Others) / float64(p.loads[0].End-p.loads[0].Start)
}

// updateLoads writes the loads that have been played, and returns the observed
// time at which the next one starts or ends.
func (p *player) updateLoads() (next recording.Time) {
	for ; len(p.loads) > 0; p.loads = p.loads[1:] {
		l := p.loads[0]
		if l.Start > p.t {
			return l.Start
		}
		if !p.inProgress {
			// What a late clock shows in one load was done in the one before.
			most := float64(clockLateness) * float64(p.hostCores)
			p.inProgress, p.backlog = true, min(max(p.backlog, -most), most)+float64(l.Program)
		}
		if l.End > p.t {
			return l.End
		}
		start := p.loadEnd.virtual
		if l.Start != p.loadEnd.observed {
			start = p.clockMap.at(l.Start)
		}
		p.loadEnd = instant{l.End, max(p.clockMap.at(l.End), start)}
		p.out.Write(recording.Load{
			Start: start, End: p.loadEnd.virtual,
			Program: p.inLoad.stretch(l.Program), Others: time.Duration(p.inLoad.others),
		})
		p.inProgress, p.inLoad = false, usage{}
	}
	return never
}

// lastObserved returns the latest instant of anything yet to be played.
func (p *player) lastObserved() recording.Time {
	last := p.t
	for _, c := range p.cycles {
		for _, phase := range c.Phases() {
			last = max(last, phase.Start, phase.End)
		}
	}
	for _, c := range p.collections {
		last = max(last, c.End)
	}
	for _, s := range p.sweeps {
		last = max(last, s.End)
	}
	for _, l := range p.loads {
		last = max(last, l.Start, l.End)
	}
	for _, r := range p.carried {
		last = max(last, r.latest)
	}
	for _, r := range p.scheduler.running {
		last = max(last, r.End)
	}
	for _, s := range p.scheduler.queue {
		last = max(last, s.End)
	}
	return last
}
