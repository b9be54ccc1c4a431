package policy

import "leadfoot/recording"

// PerCycle holds a limit for as long as each collection lasts.
type PerCycle struct {
	// KHz is the limit of each domain, or zero.
	KHz []int
	// Floor makes it a floor rather than a ceiling.
	Floor bool
	// Sweep holds it until sweep has ended.
	Sweep bool
	// Halfway, if set, holds the tables on which the limit is moved to the
	// middle between KHz and the clock at the cycle's start.
	Halfway []Table

	marking, held bool
}

// Step implements [Machine].
func (p *PerCycle) Step(e recording.Edge, clockKHz []int, w *Wish) {
	limits := w.MaxKHz
	if p.Floor {
		limits = w.MinKHz
	}
	switch e.Kind {
	case recording.CycleStart:
		w.Cycle = e.Number
		// Under our own ceiling the clock no longer says what the load needs.
		if !p.held {
			p.set(limits, clockKHz)
		}
		p.marking, p.held = true, true
	case recording.CycleEnd:
		p.marking = false
		if e.Number != 0 {
			w.Cycle = e.Number
		}
	}
	// A sweep that the next cycle had to finish may be announced inside it.
	if e.Kind == recording.CycleEnd && !p.Sweep || e.Kind == recording.SweepEnd && !p.marking {
		clear(limits)
		p.held = false
	}
}

func (p *PerCycle) set(limits, clockKHz []int) {
	copy(limits, p.KHz)
	for i, table := range p.Halfway {
		if table == nil {
			continue
		}
		clock := clockKHz[i]
		if clock == 0 {
			clock = table.Top()
		}
		limits[i] = table.Down((clock + p.KHz[i]) / 2)
	}
}

// Steer also keeps dedicated mark workers on the domain with index To.
type Steer struct {
	PerCycle
	To int
}

// Step implements [Machine].
func (s *Steer) Step(e recording.Edge, clockKHz []int, w *Wish) {
	switch e.Kind {
	case recording.WorkerStart:
		w.Thread, w.MoveTo = e.Thread, s.To
	case recording.WorkerStop:
		w.Thread, w.MoveTo = e.Thread, Home
	default:
		s.PerCycle.Step(e, clockKHz, w)
	}
}
