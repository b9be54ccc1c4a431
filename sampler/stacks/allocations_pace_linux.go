package stacks

import (
	"cmp"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"sync"
	"time"

	"leadfoot/internal/linux/perfevent"
)

const (
	// hitBudget is the part of one core's time that the hits of one breakpoint may take.
	hitBudget = 0.007
	// switchBudget is the same for switching it on and off.
	switchBudget = 0.005
	// turnPeriod is the usual time from one turn of a breakpoint to the next. It grows to
	// longestPeriod where switching is slow, as it is for a running program with many threads.
	turnPeriod, longestPeriod = 12 * time.Millisecond, 50 * time.Millisecond
	// shortestTurn is the least time to be on that a sleeping thread can keep to.
	shortestTurn = 100 * time.Microsecond
	// paceMemory is how long it takes to forget how fast the program allocated.
	paceMemory = 300 * time.Millisecond
)

// A pace decides when a breakpoint is on, so that it stays within its budget.
type pace struct {
	// hitCost is how long a hit holds up its thread.
	hitCost time.Duration
	// switchCost is the shortest time that switching has taken.
	switchCost time.Duration
	// hits is how many hits there would have been in the last seconds, had the breakpoint
	// been on all the time. Both fade.
	hits, seconds float64
}

// next returns for how long the breakpoint is to be off, and then on. If off is zero, it stays on.
func (p *pace) next() (off, on time.Duration) {
	cost := p.hits * p.hitCost.Seconds()
	if cost <= hitBudget*p.seconds {
		return 0, 0
	}
	share := hitBudget * p.seconds / cost
	period := max(float64(turnPeriod), float64(2*p.switchCost)/switchBudget, float64(shortestTurn)/share)
	period = min(period, float64(longestPeriod))
	// A random wait cannot fall into step with the program.
	off = time.Duration(period * (1 - share) * (0.5 + rand.Float64()))
	return max(1, off), time.Duration(period * share)
}

// note takes in a turn that took elapsed, of which the breakpoint was on for onFor.
func (p *pace) note(hits int, onFor, elapsed time.Duration) {
	kept := math.Exp(-elapsed.Seconds() / paceMemory.Seconds())
	p.hits = p.hits*kept + float64(hits)*elapsed.Seconds()/onFor.Seconds()
	p.seconds = p.seconds*kept + elapsed.Seconds()
}

func (p *pace) noteSwitch(took time.Duration) {
	p.switchCost = min(cmp.Or(p.switchCost, took), took)
}

// weight returns how many passes through the slow path a hit stands for, if its thread had
// so many hits in the turn. The hits themselves took a part of the turn from that thread, so
// code that allocates quickly would otherwise be seen too seldom.
func (p *pace) weight(hits int, onFor, elapsed time.Duration) float64 {
	taken := min(time.Duration(hits)*p.hitCost, onFor*3/4)
	return float64(elapsed-taken) / float64(onFor-taken)
}

// measureHitCost times a breakpoint in our own process. A hit takes a few microseconds on a
// board, and many times as long under a hypervisor.
var measureHitCost = sync.OnceValues(func() (time.Duration, error) {
	spec := breakpointSpec(uint64(reflect.ValueOf(takeHit).Pointer()))
	spec.RingBytes = 0
	set, err := perfevent.Open(os.Getpid(), spec)
	if err != nil {
		return 0, err
	}
	const rounds, hits = 6, 8
	fastest := time.Duration(math.MaxInt64)
	for range rounds {
		start := time.Now()
		for range hits {
			takeHit()
		}
		fastest = min(fastest, time.Since(start))
	}
	return fastest / hits, set.Close()
})

//go:noinline
func takeHit() {}
