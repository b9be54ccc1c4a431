package policy

import (
	"math"
	"time"

	"leadfoot/recording"
)

const (
	// transition is the time allowed for a limit to take effect. The kernel's own
	// figure is a placeholder on most boards.
	transition = time.Millisecond
	// stall is the part of a transition in which the cores may do no work.
	stall = 200 * time.Microsecond
	// ShortestCycle is the shortest cycle that is capped. Two transitions take half of it.
	ShortestCycle = 4 * transition
	// raiseTimeout bounds the wait for the kernel's governor to raise the clock
	// after a cap. It outlasts the 100 ms between samples on Raspberry Pi OS.
	raiseTimeout = 128 * time.Millisecond
	// margin is the share of the budget that is spent. The rest is for what a
	// slower clock does indirectly, such as a late wake-up.
	margin = 0.9
	// horizon is how long unspent budget can be saved up.
	horizon = time.Minute
)

// Adaptive caps cycles as deeply as a slowdown budget allows.
//
// It needs no model of the board or the program, because it assumes the worst
// case: at a share s of the top frequency, a stretch of time t loses at most
// (1-s)t. Each instant not lost earns credit, and a cap is lifted before the
// credit runs out, so the budget holds whenever the program ends.
type Adaptive struct {
	tables []Table
	budget float64

	now recording.Time
	// credit is the time, in nanoseconds, that may still be lost.
	credit float64
	// loss is the share of time being lost now.
	loss float64

	// The cycle under way: its start, the time it lost, and whether it had a cap.
	start   recording.Time
	lost    float64
	touched bool
	// length is the usual length of a cycle at full speed, and assists the
	// usual number of threads assisting in one that has no cap.
	length, assists float64
	// relearn leaves the next cycle alone, to see what is usual now.
	relearn bool

	capped bool
	// binding holds each cap that pulled a clock down, until the clock is back.
	binding []int
	lifted  recording.Time
}

// NewAdaptive returns a machine that slows the program by at most the fraction
// budget.
func NewAdaptive(tables []Table, budget float64) *Adaptive {
	return &Adaptive{tables: tables, budget: margin * budget, binding: make([]int, len(tables))}
}

// Step implements [Machine].
func (a *Adaptive) Step(e recording.Edge, clockKHz []int, w *Wish) {
	a.book(e.At)
	if !a.capped && a.loss > 0 && a.recovered(clockKHz) {
		a.loss = 0
		clear(a.binding)
	}
	// A write makes the kernel's governor look at the load at once, and it may
	// then choose a clock far below the cap.
	for i, kHz := range a.binding {
		if kHz != 0 && clockKHz[i] != 0 {
			a.loss = max(a.loss, 1-float64(clockKHz[i])/float64(a.tables[i].Top()))
		}
	}
	switch e.Kind {
	case recording.CycleStart:
		a.lift(w)
		w.Cycle = e.Number
		a.start, a.lost, a.touched = e.At, 0, a.loss > 0
		if !a.relearn && a.length >= float64(ShortestCycle) {
			a.choose(clockKHz, w)
		}
		a.relearn = false
	case recording.CycleEnd:
		a.lift(w)
		a.learn(e)
	case recording.Tick:
		if a.capped && a.behind(e) {
			a.lift(w)
			a.relearn = true
		}
	}
	if a.capped && a.affordable() < float64(transition) {
		a.lift(w)
	}

	switch {
	case a.capped:
		w.Tick = a.now.Add(time.Duration(min(a.affordable(), max(a.length/4, float64(2*transition)))))
	case a.loss > 0:
		w.Tick = a.now.Add(max(a.now.Sub(a.lifted), transition))
	default:
		w.Tick = 0
	}
}

func (a *Adaptive) book(now recording.Time) {
	if a.now != 0 {
		passed := float64(now.Sub(a.now))
		a.lost += a.loss * passed
		a.credit = min(a.credit-a.drain(a.loss)*passed, a.budget*float64(horizon))
	}
	a.now = now
}

// drain is the rate at which credit falls while the share loss is being lost.
func (a *Adaptive) drain(loss float64) float64 { return loss - a.budget*(1-loss) }

// affordable returns how much longer the cap can stay before it must be lifted.
func (a *Adaptive) affordable() float64 {
	if drain := a.drain(a.loss); drain > 0 {
		return a.credit/drain - float64(transition)
	}
	return math.Inf(1)
}

// choose sets the deepest cap that the credit can keep up for a usual cycle.
func (a *Adaptive) choose(clockKHz []int, w *Wish) {
	spare := a.credit - float64(2*stall)
	if spare < 0 {
		return
	}
	// Work of length l at a share s of the speed loses l(1/s-1) and earns budget·l.
	share := 1 / (1 + a.budget + spare/(a.length+float64(2*transition)))
	for i, table := range a.tables {
		if table == nil {
			continue
		}
		kHz := table.Up(int(math.Ceil(share * float64(table.Top()))))
		if kHz == table.Top() || clockKHz[i] != 0 && clockKHz[i] <= kHz {
			continue
		}
		w.MaxKHz[i], a.capped = kHz, true
		a.loss = max(a.loss, 1-float64(kHz)/float64(table.Top()))
		if clockKHz[i] != 0 {
			a.binding[i] = kHz
		}
	}
	if a.capped {
		a.credit, a.touched = spare, true
	}
}

func (a *Adaptive) lift(w *Wish) {
	if a.capped {
		clear(w.MaxKHz)
		a.capped, a.lifted = false, a.now
	}
}

// recovered says whether a lifted cap has stopped costing time. Lifting a
// ceiling does not raise the clock: the kernel's governor does, in its own time.
func (a *Adaptive) recovered(clockKHz []int) bool {
	waited := a.now.Sub(a.lifted)
	for i, kHz := range a.binding {
		if kHz != 0 && clockKHz[i] <= kHz && waited < raiseTimeout {
			return false
		}
	}
	return waited >= transition
}

// behind says whether the program is being made to assist clearly more than
// usual: by a quarter, and by a twentieth of its processors besides.
func (a *Adaptive) behind(e recording.Edge) bool {
	usual := 1.25*a.assists + 0.05*float64(max(e.Procs, 1))
	return float64(e.Work.Assist) > usual*float64(e.At.Sub(a.start))
}

func (a *Adaptive) learn(end recording.Edge) {
	if took := float64(end.At.Sub(a.start)); a.start != 0 && took > 0 {
		a.length = follow(a.length, took-a.lost)
		if !a.touched {
			// It is seldom seen, so a rise counts in full at once.
			now := float64(end.Work.Assist) / took
			a.assists = max(follow(a.assists, now), now)
		}
	}
	a.start = 0
}
