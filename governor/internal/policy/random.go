package policy

import (
	"math"
	"math/rand/v2"
	"time"

	"leadfoot/recording"
)

// Random answers each collection with one cap, a fraction of the collections'
// period later. The fraction is uniform, so a cap covers marking no more often
// than chance has it. It wanders rather than being drawn afresh, or caps would run
// into each other and queue up in step with cycles.
//
// The caps take the share of the time that caps during cycles would have taken.
type Random struct {
	kHz    []int
	tables []Table
	rand   *rand.Rand
	share  cappedShare

	first, start, lastEnd recording.Time
	period, lag           float64
	// granted is the length of all caps so far, those still owed included.
	granted time.Duration

	// The caps owed, oldest first. Their number stays near one.
	owed         [32]owedCap
	oldest, size int
	// until is the end of the cap in force, and rested the earliest next one.
	until, rested recording.Time
}

type owedCap struct {
	due          recording.Time
	length, rest time.Duration
}

// NewRandom returns a machine whose caps are kHz.
func NewRandom(tables []Table, kHz []int, seed uint64) *Random {
	r := rand.New(rand.NewPCG(seed, 0x72616e646f6d))
	return &Random{kHz: kHz, tables: tables, rand: r, lag: r.Float64()}
}

// Step implements [Machine].
func (r *Random) Step(e recording.Edge, clockKHz []int, w *Wish) {
	r.first = Earliest(r.first, e.At)
	r.share.pass(e.At, r.until != 0)
	switch {
	case e.Kind == recording.CycleStart:
		r.start = e.At
		r.share.endGap(e.CPU)
	case e.Kind == recording.CycleEnd && r.start != 0:
		r.share.endCycle(e.CPU)
		r.owe(e.At)
	}

	if r.until == 0 && e.Kind != recording.Tick {
		r.share.seeClock(r.clockOverCap(clockKHz))
	}
	if r.until != 0 && e.At >= r.until {
		clear(w.MaxKHz)
		r.until = 0
	}
	w.Tick = r.until
	if r.until != 0 || r.size == 0 {
		return
	}
	next := r.owed[r.oldest]
	if w.Tick = max(next.due, r.rested); e.At >= w.Tick {
		copy(w.MaxKHz, r.kHz)
		r.oldest, r.size = (r.oldest+1)%len(r.owed), r.size-1
		r.until = e.At.Add(next.length)
		r.rested = r.until.Add(next.rest)
		w.Tick = r.until
	}
}

// clockOverCap returns the most that a cap would now divide a clock by.
func (r *Random) clockOverCap(clockKHz []int) float64 {
	ratio := 1.0
	for i, table := range r.tables {
		if table == nil {
			continue
		}
		clock := clockKHz[i]
		if clock == 0 {
			clock = table.Top()
		}
		ratio = max(ratio, float64(clock)/float64(r.kHz[i]))
	}
	return ratio
}

func (r *Random) owe(end recording.Time) {
	period := end.Sub(r.lastEnd)
	if r.lastEnd == 0 {
		period = 2 * end.Sub(r.start) // Start-up says nothing of the period.
	}
	r.start, r.lastEnd = 0, end
	r.period = follow(r.period, float64(max(period, 1)))

	share := r.share.estimate()
	// A cap comes later than its cycle, so the end of the run cuts off this many on average.
	cutOff := 0.5 + share
	total := share * float64(end.Sub(r.first)) * (1 + cutOff/r.share.cycles)
	length := time.Duration(total) - r.granted
	if length <= 0 {
		return
	}
	r.granted += length

	// A walk that is reflected at 0 and 1 stays uniform between them.
	stride := 0.75 * (1 - share)
	r.lag = 1 - math.Abs(1-math.Abs(r.lag+stride*(2*r.rand.Float64()-1)))

	if r.size == len(r.owed) {
		r.owed[(r.oldest+r.size-1)%len(r.owed)].length += length
		return
	}
	due, rest := end.Add(time.Duration(r.lag*r.period)), time.Duration((1-share)*r.period/4)
	r.owed[(r.oldest+r.size)%len(r.owed)] = owedCap{due, length, min(rest, length) + 1}
	r.size++
}

// follow moves a running mean, which is zero at first, towards x.
func follow(mean, x float64) float64 {
	if mean == 0 {
		return x
	}
	return mean + (x-mean)/4
}
