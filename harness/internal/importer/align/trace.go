package align

import "time"

// maxBins bounds a Trace's memory.
const maxBins = 1 << 21

// A Trace holds a power file's energy over time, in memory that does not grow
// with the file.
type Trace struct {
	// Times are in seconds since the first sample.
	period, length, bin float64
	// energy[i] is the energy up to i*bin, less that of the first reading held
	// throughout, which keeps the sums small.
	energy []float64

	started                bool
	at, total, first, last float64
}

// NewTrace prepares for samples that come every period for the given length of time.
func NewTrace(length, period time.Duration) *Trace {
	t := &Trace{period: period.Seconds(), length: length.Seconds()}
	t.bin = max(t.period/4, t.length/maxBins, 50e-6)
	t.energy = make([]float64, 1, int(max(0, t.length)/t.bin)+2)
	return t
}

// Add takes the next sample: the mean power over the window that closes at end,
// which counts from the first sample. Across a gap, power is taken to hold.
func (t *Trace) Add(end, window time.Duration, watts float64) {
	if !t.started {
		t.started, t.first = true, watts
	}
	t.advance((end - window).Seconds(), t.last)
	t.last = watts - t.first
	t.advance(end.Seconds(), t.last)
}

func (t *Trace) advance(to, watts float64) {
	if to <= t.at {
		return
	}
	nextEdge := func() float64 { return float64(len(t.energy)) * t.bin }
	for nextEdge() <= to && len(t.energy) < cap(t.energy) {
		t.energy = append(t.energy, t.total+watts*(nextEdge()-t.at))
	}
	t.total += watts * (to - t.at)
	t.at = to
}

// covers reports whether between may be asked about this stretch.
func (t *Trace) covers(from, to float64) bool {
	return from >= 0 && to < float64(len(t.energy)-2)*t.bin
}

func (t *Trace) upTo(at float64) float64 {
	position := at / t.bin
	i := int(position)
	return t.energy[i] + (position-float64(i))*(t.energy[i+1]-t.energy[i])
}

// contrast is by how much the energy of a stretch exceeds that of the same
// stretch moved earlier and later by reach. Steady power and slopes cancel, and
// what is left is the step up at its start and the step down at its end.
func (t *Trace) contrast(from, to, reach float64) (joules float64) {
	if !t.covers(from-reach, to+reach) {
		return 0
	}
	between := func(shift float64) float64 { return t.upTo(to+shift) - t.upTo(from+shift) }
	return between(0) - (between(-reach)+between(reach))/2
}
