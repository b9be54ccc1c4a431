package policy

import (
	"math"
	"math/rand/v2"
	"time"

	"leadfoot/recording"
)

// Random answers each collection with one cap of the same length, a fraction
// of the collections' period later. The fraction is uniform, so a cap covers
// marking no more often than chance has it. It wanders rather than being drawn
// afresh, or caps would run into each other and queue up in step with cycles.
type Random struct {
	kHz  []int
	rand *rand.Rand

	start, lastEnd recording.Time
	period, lag    float64

	// The caps owed, oldest first. Their number stays near one.
	owed        [32]owedCap
	first, size int
	// until is the end of the cap in force, and rested the earliest next one.
	until, rested recording.Time
}

type owedCap struct {
	due          recording.Time
	length, rest time.Duration
}

// NewRandom returns a machine whose caps are kHz.
func NewRandom(kHz []int, seed uint64) *Random {
	r := rand.New(rand.NewPCG(seed, 0x72616e646f6d))
	return &Random{kHz: kHz, rand: r, lag: r.Float64()}
}

// Step implements [Machine].
func (r *Random) Step(e recording.Edge, _ []int, w *Wish) {
	switch {
	case e.Kind == recording.CycleStart:
		r.start = e.At
	case e.Kind == recording.CycleEnd && r.start != 0:
		r.owe(e.At)
	}

	if r.until != 0 && e.At >= r.until {
		clear(w.MaxKHz)
		r.until = 0
	}
	w.Tick = r.until
	if r.until != 0 || r.size == 0 {
		return
	}
	next := r.owed[r.first]
	if w.Tick = max(next.due, r.rested); e.At >= w.Tick {
		copy(w.MaxKHz, r.kHz)
		r.first, r.size = (r.first+1)%len(r.owed), r.size-1
		r.until = e.At.Add(next.length)
		r.rested = r.until.Add(next.rest)
		w.Tick = r.until
	}
}

func (r *Random) owe(end recording.Time) {
	length := max(end.Sub(r.start), 1)
	gap := max(r.start.Sub(r.lastEnd), 0)
	if r.lastEnd == 0 {
		gap = length // Start-up says nothing of the period.
	}
	r.start, r.lastEnd = 0, end
	r.period = follow(r.period, float64(length+gap))

	// A walk that is reflected at 0 and 1 stays uniform between them.
	stride := min(0.75*float64(gap)/r.period, 1)
	r.lag = 1 - math.Abs(1-math.Abs(r.lag+stride*(2*r.rand.Float64()-1)))

	if r.size == len(r.owed) {
		r.owed[(r.first+r.size-1)%len(r.owed)].length += length
		return
	}
	due := end.Add(time.Duration(r.lag * r.period))
	r.owed[(r.first+r.size)%len(r.owed)] = owedCap{due, length, min(gap/4, length) + 1}
	r.size++
}

// follow moves a running mean, which is zero at first, towards x.
func follow(mean, x float64) float64 {
	if mean == 0 {
		return x
	}
	return mean + (x-mean)/4
}
