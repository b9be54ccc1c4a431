package policy

import (
	"cmp"
	"slices"
	"time"

	"leadfoot/recording"
)

const (
	// shortestWindow is the least time over which load is measured, since the
	// kernel gives idle time in steps of 10 ms.
	shortestWindow = 50 * time.Millisecond
	// checkAfter is the time that the kernel gets to answer a lift.
	checkAfter = 10 * time.Millisecond
)

// Ondemand describes the kernel's governor of that name on one domain.
type Ondemand struct {
	// Period is the time between samples of the load. Hold takes its place once a
	// load above Threshold, from 0 to 1, has sent the clock to the top.
	Period, Hold time.Duration
	Threshold    float64
	// MinKHz and MaxKHz are the board's own limits.
	MinKHz, MaxKHz int
	// Since, unless zero, is when a hold that is under way at the first step is taken
	// to have begun. The kernel does not tell.
	Since recording.Time
}

// Choose returns the step that ondemand picks for a load.
func (o Ondemand) Choose(steps Table, load float64) int {
	kHz := steps.Top()
	if load <= o.Threshold {
		want := steps[0] + int(load*float64(steps.Top()-steps[0]))
		if kHz = steps.Up(want); kHz-want > want-steps.Down(want) {
			kHz = steps.Down(want)
		}
	}
	return min(max(kHz, o.MinKHz), o.MaxKHz)
}

// An IdleReader sets each CPU's entry to the time for which it has been idle, or to
// less than zero if it is offline.
type IdleReader func(idle []time.Duration)

// A Bound keeps caps from making ondemand choose a higher clock than it would have.
//
// Each change of a limit makes ondemand sample at once, over the time since its last
// sample. After a lift that time is the cycle, so it sees a full load, goes to the top
// and holds it. So from a cap's start a Bound takes ondemand's samples itself, at the
// usual times, and keeps the ceiling at or below what they choose. It lifts that
// ceiling when the kernel's sample will cover most of a period.
//
// The same samples can also end a hold early. A Bound then raises the floor for the
// rest of the hold, or a policy would save energy that its caps did not.
type Bound struct {
	Ondemand
	steps Table
	cpus  []int
	read  IdleReader

	// freeKHz is the clock that the domain would have without caps.
	freeKHz int
	// disturbed is set while the kernel's choice may be the result of our writes.
	disturbed bool
	// propped is set while the floor keeps up a hold that the kernel has dropped.
	propped bool

	// The load is measured from sampled until due. lost is the part of that time
	// by which caps may have made cycles longer.
	now, sampled, due recording.Time
	idle, idleBefore  []time.Duration
	lost, loss        float64

	// ceiling was last changed at written. It is to be lifted at liftAt, and the
	// kernel's answer to be looked at at checkAt. Each is zero for none.
	ceiling                  int
	written, liftAt, checkAt recording.Time
}

// NewBound returns nil if ondemand corrects itself sooner than a Bound could.
func NewBound(o Ondemand, steps Table, cpus []int, read IdleReader) *Bound {
	if o.Hold < shortestWindow {
		return nil
	}
	n := slices.Max(cpus) + 1
	return &Bound{Ondemand: o, steps: steps, cpus: cpus, read: read, freeKHz: o.MaxKHz,
		idle: make([]time.Duration, n), idleBefore: make([]time.Duration, n)}
}

// Step takes the domain's clock and the policy's cap, each zero for none. inCycle
// says that the cap is a cycle's. It returns the limits to write, each zero for the
// board's own, and the time of the next step.
func (b *Bound) Step(now recording.Time, clockKHz, capKHz int, inCycle bool) (floor, ceiling int, tick recording.Time) {
	b.lost += b.loss * float64(now.Sub(b.now))
	b.now = now
	b.followKernel(clockKHz)
	answered := b.ceiling != 0 || now.Sub(b.written) >= checkAfter
	b.propped = b.propped || b.disturbed && b.holding() && answered && clockKHz != 0 && clockKHz < b.inForce()
	if now >= b.due {
		b.sample()
	}
	if ceiling = b.wanted(clockKHz, capKHz); ceiling >= b.MaxKHz {
		ceiling = 0
	}
	if ceiling != b.ceiling {
		b.ceiling, b.written, b.liftAt, b.disturbed = ceiling, now, 0, true
	}
	if b.propped {
		floor = b.inForce()
	}
	if b.loss = 0; inCycle && capKHz != 0 && capKHz < b.freeKHz {
		b.loss = 1 - float64(capKHz)/float64(b.freeKHz)
	}
	if capKHz != 0 || ceiling == 0 {
		b.liftAt = 0
	} else if b.liftAt == 0 {
		// The kernel samples at the write, and each period after it. A lift just after
		// one of those would be judged by a moment in which we ourselves are running.
		b.liftAt = b.written.Add(b.Period * 3 / 4)
		b.liftAt = b.liftAt.Add((now.Sub(b.liftAt) + b.Period) / b.Period * b.Period)
	}
	tick = Earliest(b.due, b.liftAt, b.checkAt)
	// The lift of a cycle's cap sees a full load, and so renews a hold by itself.
	if answer := b.written.Add(checkAfter); b.holding() && !b.propped && !inCycle && answer > now {
		tick = min(tick, answer)
	}
	return floor, ceiling, tick
}

func (b *Bound) holding() bool { return b.freeKHz >= b.MaxKHz }

func (b *Bound) inForce() int { return cmp.Or(b.ceiling, b.MaxKHz) }

// followKernel takes the kernel's own choice while that can be trusted.
func (b *Bound) followKernel(clockKHz int) {
	first, rose := b.sampled == 0, false
	if !b.disturbed && clockKHz != 0 {
		rose, b.freeKHz = clockKHz >= b.MaxKHz && !b.holding(), clockKHz
	}
	if fell := !b.holding() && b.due.Sub(b.sampled) > 2*b.window(); rose || fell || first {
		b.read(b.idleBefore)
		b.beginWindow()
	}
	if first && b.holding() && b.Since != 0 {
		b.due = max(b.Since.Add(b.Hold), b.now.Add(b.window()))
	}
}

func (b *Bound) window() time.Duration { return max(b.Period, shortestWindow) }

func (b *Bound) beginWindow() {
	length := b.window()
	if b.holding() {
		length = b.Hold
	}
	// The governor's process wakes at round times anyway.
	end := b.now.Add(length + b.window()/2)
	b.sampled, b.due, b.lost = b.now, end.Add(-time.Duration(end)%b.window()), 0
}

func (b *Bound) sample() {
	b.read(b.idle)
	passed := b.now.Sub(b.sampled)
	idle := passed
	for _, cpu := range b.cpus {
		if b.idle[cpu] >= 0 {
			idle = min(idle, b.idle[cpu]-b.idleBefore[cpu])
		}
	}
	if b.disturbed {
		b.freeKHz = b.Choose(b.steps, max(1-float64(idle)/(float64(passed)-b.lost), 0))
	}
	b.propped = b.propped && b.holding()
	copy(b.idleBefore, b.idle)
	b.beginWindow()
}

// wanted returns the ceiling for this step, which may be the board's own.
func (b *Bound) wanted(clockKHz, capKHz int) int {
	switch {
	case capKHz != 0:
		b.checkAt = 0
		return min(capKHz, b.freeKHz)
	case !b.disturbed:
		return b.MaxKHz
	case b.liftAt != 0 && b.now >= b.liftAt:
		b.checkAt = b.now.Add(checkAfter)
		return b.MaxKHz
	case b.checkAt == 0:
		return b.freeKHz
	case b.now < b.checkAt:
		return b.MaxKHz
	}
	// If the lift has sent the clock to the top all the same, it is tried again.
	b.checkAt, b.disturbed = 0, clockKHz >= b.MaxKHz
	if b.disturbed {
		return b.freeKHz
	}
	return b.MaxKHz
}

// Earliest returns the first of the times that are not zero, or else zero.
func Earliest(times ...recording.Time) (first recording.Time) {
	for _, t := range times {
		if first == 0 || t != 0 && t < first {
			first = t
		}
	}
	return first
}
