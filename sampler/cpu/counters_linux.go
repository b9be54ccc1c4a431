package cpu

import (
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
)

// We learn of a collection after it has ended, too late to read a counter at
// its edges. So each counter leaves a time stamp every countPeriod events, and
// the stamps inside collections are counted.
const (
	// countPeriod is about 300 stamps a second from a busy core of a Pi. It is
	// prime so as not to fall in step with a loop.
	countPeriod = 5_000_011
	// minStamps keeps the error of a total under about a tenth.
	minStamps = 100
	// longestCycle bounds the stamps kept for a cycle yet to be reported.
	longestCycle = 5 * time.Minute
)

// counters totals the program's user-mode cycles and instructions over its
// collections.
type counters struct {
	cycles, instructions counter

	mu      sync.Mutex
	waiting []recording.Cycle
}

type counter struct {
	set    *perfevent.Set
	stamps []recording.Time
	inside int64
}

// newCounters returns nil where the CPU has no counters, as in most virtual
// machines.
func newCounters(pid int, open opener) *counters {
	count := func(config uint64) (*perfevent.Set, error) {
		return open(pid,
			perfevent.Spec{What: "hardware counters", Family: true, RingBytes: 16 << 10, Attrs: []unix.PerfEventAttr{{
				// A pinned counter counts all the time or not at all.
				Type: unix.PERF_TYPE_HARDWARE, Config: config, Sample: countPeriod, Bits: unix.PerfBitPinned,
			}}})
	}
	var c counters
	var err error
	if c.cycles.set, err = count(unix.PERF_COUNT_HW_CPU_CYCLES); err != nil {
		return nil
	}
	if c.instructions.set, err = count(unix.PERF_COUNT_HW_INSTRUCTIONS); err != nil {
		_ = c.cycles.set.Close() // The counters are not known either way.
		return nil
	}
	return &c
}

func (c *counters) collected(cycle recording.Cycle) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = append(c.waiting, cycle)
}

func (c *counters) flush(until recording.Time) {
	c.cycles.read(until)
	c.instructions.read(until)
	c.mu.Lock()
	defer c.mu.Unlock()
	for ; len(c.waiting) > 0 && c.waiting[0].End <= until; c.waiting = c.waiting[1:] {
		c.cycles.count(c.waiting[0])
		c.instructions.count(c.waiting[0])
	}
}

func (c *counter) read(until recording.Time) {
	stale, _ := slices.BinarySearch(c.stamps, until.Add(-longestCycle))
	c.stamps = c.stamps[stale:]
	for _, ring := range c.set.Rings {
		for r, ok := ring.Next(); ok; r, ok = ring.Next() {
			if r.Type == unix.PERF_RECORD_SAMPLE {
				at, _ := slices.BinarySearch(c.stamps, r.Time)
				c.stamps = slices.Insert(c.stamps, at, r.Time)
			}
		}
	}
}

func (c *counter) count(cycle recording.Cycle) {
	first, _ := slices.BinarySearch(c.stamps, cycle.Start())
	end, _ := slices.BinarySearch(c.stamps, cycle.End)
	c.inside += int64(end - first)
	c.stamps = c.stamps[end:]
}

// totals returns nils where stamps were too few, or lost.
func (c *counters) totals() (cycles, instructions *int64) {
	if min(c.cycles.inside, c.instructions.inside) < minStamps || c.cycles.set.Lost()+c.instructions.set.Lost() > 0 {
		return nil, nil
	}
	return new(c.cycles.inside * countPeriod), new(c.instructions.inside * countPeriod)
}

func (c *counters) close() error {
	return errors.Join(c.cycles.set.Close(), c.instructions.set.Close())
}
