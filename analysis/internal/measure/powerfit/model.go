package powerfit

import (
	"iter"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// A Model gives the power of what the CPUs were doing at each instant of a run.
type Model struct {
	// Doubt says why the division between collector and application cannot be
	// trusted, and what would help. It is empty if it can. Their sum holds
	// either way.
	Doubt string
	// The energy above idle of the whole run, and the CPU seconds that drew it.
	// The collector is mark workers, assists and pauses.
	CollectorJ, ApplicationJ     float64
	CollectorCPU, ApplicationCPU float64
	// CollectorError is the standard error of CollectorJ.
	CollectorError float64

	*layout
	watts []float64
}

// In returns the model for one part of the run. Only that gives draws and the power of threads.
func (m *Model) In(run *observed.Run, use *cpuuse.Use) *Model {
	part := *m
	part.layout = m.in(run, use)
	return &part
}

// A Role is what a thread's CPU time is spent on.
type Role uint8

// The roles that the model tells apart.
const (
	Application Role = iota
	Collector
)

// MeanWatts is the power above idle of one running thread in a role, averaged
// over the run. It is for CPU time whose instants are not known.
func (m *Model) MeanWatts(r Role) float64 {
	if m.Doubt == "" && r == Collector && m.CollectorCPU > 0 {
		return m.CollectorJ / m.CollectorCPU
	}
	if m.Doubt == "" && m.ApplicationCPU > 0 {
		return m.ApplicationJ / m.ApplicationCPU
	}
	return (m.CollectorJ + m.ApplicationJ) / (m.CollectorCPU + m.ApplicationCPU)
}

// threadWatts is the power above idle of one running thread in a domain, which
// is taken to have at least that one.
func (m *Model) threadWatts(t *timeline, domain int, r Role) float64 {
	terms, n := m.watts[stateTerm(t.state[domain], 0):], max(1, t.busy[domain])
	shared := terms[termFirst]
	if n > 1 {
		shared += terms[termSecond]
	}
	watts := terms[termCore] + shared/float64(n) + m.watts[termAwake]/float64(max(1, t.threads))
	if r == Collector {
		watts += terms[termExtra]
	}
	return watts
}

// A ThreadPower gives the power of one thread, at instants that are asked for in order of time.
type ThreadPower struct {
	model    *Model
	timeline *timeline
}

// ThreadPower starts at the beginning of the part. The caller calls Close.
func (m *Model) ThreadPower() *ThreadPower {
	return &ThreadPower{m, m.newTimeline(max(m.run.Start, m.run.From) - 1)}
}

// Watts is the power above idle of one thread that runs on the given CPU at an
// instant, so that its CPU seconds times this are its joules. An instant before
// the latest one counts as the latest.
func (t *ThreadPower) Watts(at recording.Time, cpu int, r Role) float64 {
	for t.timeline.now <= at {
		t.timeline.step(at + 1)
	}
	return t.model.threadWatts(t.timeline, t.model.domainOf(cpu), r)
}

// Close releases the recording's stream and returns any error in reading it.
func (t *ThreadPower) Close() error {
	t.timeline.stop()
	return t.timeline.err
}

// A Draw divides the power of a stretch in which it is steady.
type Draw struct {
	Start, End                           recording.Time
	Idle, Others, Application, Collector float64
	// Cycles divides Collector. Its storage is reused for the next Draw.
	Cycles []Part
}

// Watts is the rail's whole power.
func (d Draw) Watts() float64 { return d.Idle + d.Others + d.Application + d.Collector }

// Draws streams stretches that touch, from start to end.
func (m *Model) Draws(start, end recording.Time) iter.Seq2[Draw, error] {
	return func(yield func(Draw, error) bool) {
		t := m.newTimeline(start)
		defer t.stop()
		for t.now < end {
			d := Draw{Start: t.now}
			t.step(end)
			d.End, d.Cycles = t.now, t.cycles
			d.Idle = m.watts[termIdle] + m.watts[termDrift]*m.age(d.Start+(d.End-d.Start)/2)
			d.Others = m.watts[termOthers] * t.others
			for domain, n := range t.busy {
				d.Idle += m.watts[stateTerm(t.state[domain], termClock)]
				if n > 0 {
					d.Application += float64(n) * (1 - t.share) * m.threadWatts(t, domain, Application)
					d.Collector += float64(n) * t.share * m.threadWatts(t, domain, Collector)
				}
			}
			if !yield(d, t.err) || t.err != nil {
				return
			}
		}
	}
}
