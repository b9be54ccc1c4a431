package meter

import (
	"fmt"
	"math"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// This file is the check for readings that cannot be true. Every meter's readings pass it.

const (
	// A reading far above all before it is a spike, unless such readings go on
	// for longer than spikeTime and for more than spikeReadings.
	spikeTime     = 100 * time.Millisecond
	spikeReadings = 2
	// A meter that repeats its highest reading for both of these is stuck.
	stuckTime     = 50 * time.Millisecond
	stuckReadings = 8
	// learningReadings is how many readings it takes to know a meter's noise.
	learningReadings = 64
	// Until readings show otherwise, a board draws firstPeakW through a noisy sensor.
	firstPeakW  = 10
	firstNoiseW = 0.2
)

// A check holds what the readings so far say about those to come.
type check struct {
	// readings counts the readings that were accepted, and repeats those among
	// them that equalled the one before.
	readings, repeats int
	lastRaw           int64
	lastW             float64
	// peakW is the highest power, and top the highest current, that was accepted.
	peakW, top float64
	// changeW is the usual change from one reading to the next.
	changeW float64

	// pending holds the latest readings, until later ones show whether they are true.
	// varied is set if they are not all equal.
	pending recording.Samples
	varied  bool
	// stuck is set for as long as the meter goes on repeating stuckRaw.
	stuck    bool
	stuckRaw int64
	// negative is set if the last batch ended with current that runs backwards.
	negative bool
}

// noiseW returns the standard deviation of one reading.
func (f *feed) noiseW() float64 {
	if f.readings < learningReadings/4 {
		return max(f.changeW, f.about.NoiseW, firstNoiseW)
	}
	return max(f.changeW, f.about.NoiseW)
}

// farAbove reports whether a power is more than the load can have risen to. One
// rail can swing much further than a whole board.
func (f *feed) farAbove(watts float64) bool {
	peak := f.peakW
	if f.readings == 0 {
		peak = firstPeakW
	}
	if f.about.Rail != defaultRail {
		return watts > 20*peak+100
	}
	return watts > 5*peak+15
}

// mayBeStuck reports whether repeating a reading would mean that the meter is at
// the end of its range. A steady load also gives equal readings, but only from a
// meter without noise, and seldom with every bit set.
func (f *feed) mayBeStuck(raw int64) bool {
	noisy := f.readings >= learningReadings && f.repeats < f.readings/4
	return f.about.Scale.At(float64(raw)) >= f.top && (noisy || allBitsSet(raw))
}

// allBitsSet reports whether a number's digits are the top of a converter of 12
// bits or more, as those of 65.535 and 3.2767 are.
func allBitsSet(raw int64) bool {
	for raw != 0 && raw%10 == 0 {
		raw /= 10
	}
	return raw >= 1<<12-1 && raw&(raw+1) == 0
}

// screen passes a sample on, marks it as clipped, or leaves it out. If that
// depends on the samples after it, it waits for them.
func (f *feed) screen(s recording.Sample) {
	watts := f.about.Watts(s)
	if f.stuck = f.stuck && s.Raw == f.stuckRaw; f.stuck {
		f.takeStuck(s)
		return
	}
	high := f.farAbove(watts)
	if len(f.pending) > 0 {
		first := f.pending[0]
		if wasHigh := f.farAbove(f.about.Watts(first)); high != wasHigh || !high && s.Raw != first.Raw {
			f.decidePending()
		}
	}
	repeated := f.readings > 0 && s.Raw == f.lastRaw
	if !high && (s.Clipped || !repeated || !f.mayBeStuck(s.Raw)) {
		f.accept(s, watts)
		return
	}
	f.pending = append(f.pending, s)
	first := f.pending[0]
	lasted := s.End.Sub(first.End) + first.Window
	f.varied = len(f.pending) > 1 && f.varied || s.Raw != first.Raw
	flat := !f.varied && f.mayBeStuck(s.Raw)
	switch {
	case flat && lasted >= stuckTime && len(f.pending) >= stuckReadings:
		f.stuck, f.stuckRaw = true, s.Raw
		for _, s := range f.pending {
			f.takeStuck(s)
		}
		f.pending = f.pending[:0]
	case !flat && lasted > spikeTime && len(f.pending) > spikeReadings:
		f.acceptPending()
	}
}

// decidePending decides on the pending readings, now that no more like them follow.
func (f *feed) decidePending() {
	if len(f.pending) == 0 {
		return
	}
	if watts := f.about.Watts(f.pending[0]); f.farAbove(watts) {
		f.loseSpike(watts)
		f.pending = f.pending[:0]
	}
	f.acceptPending()
}

func (f *feed) acceptPending() {
	for _, s := range f.pending {
		f.accept(s, f.about.Watts(s))
	}
	f.pending = f.pending[:0]
}

// takeStuck keeps a reading as clipped, unless the load cannot have been that high.
func (f *feed) takeStuck(s recording.Sample) {
	if watts := f.about.Watts(s); f.farAbove(watts) {
		f.loseSpike(watts)
		return
	}
	s.Clipped = true
	f.keep(s)
}

func (f *feed) loseSpike(watts float64) {
	f.lose("the meter reads more than can be true")
	if !f.hasWarned(warning.MeterSpikes) {
		f.Warn(warning.MeterSpikes, fmt.Sprintf("the %s jumped to %.4g W, which the load cannot have drawn, so such "+
			"readings are left out; check its wires, and have a serial meter end each line with a checksum",
			f.about.Name, watts))
	}
}

// accept learns from a sample, and keeps it.
func (f *feed) accept(s recording.Sample, watts float64) {
	if f.readings > 0 {
		change := math.Abs(watts - f.lastW)
		if f.readings >= learningReadings/4 {
			change = min(change, 4*f.changeW+zeroSlackW) // A step of the load is not noise.
		}
		f.changeW += (change - f.changeW) / float64(min(f.readings, learningReadings))
		if s.Raw == f.lastRaw {
			f.repeats++
		}
	}
	f.readings, f.lastRaw, f.lastW = f.readings+1, s.Raw, watts
	f.peakW, f.top = max(f.peakW, watts), max(f.top, f.about.Scale.At(float64(s.Raw)))
	f.keep(s)
}

// Mean looks at the highest and lowest of the readings, since a few false ones
// can hide in a mean that looks true.
func (f *feed) Mean(end recording.Time, window time.Duration, m device.Mean) {
	s := m.Sample(end, window)
	if m.Lowest == m.Highest {
		f.Sample(s)
		return
	}
	lowest, highest := s, s
	lowest.Raw, highest.Raw = m.Lowest, m.Highest
	lowW, highW := f.about.Watts(lowest), f.about.Watts(highest)
	watts, noise := f.about.Watts(s), f.noiseW()*math.Sqrt(float64(m.Count))
	switch {
	case end < f.from:
	case f.farAbove(highW) && !f.farAbove(lowW):
		f.decidePending()
		f.loseSpike(highW)
	case f.surelyNegative(lowW, noise, 1) && watts > lowW/2:
		f.Lose(negativeReason)
		f.warnOfNegative()
	default:
		f.Sample(s)
	}
}

const negativeReason = "the current reads negative"

func (f *feed) warnOfNegative() {
	f.Warn(warning.MeterReversed, fmt.Sprintf("the %s reads a negative current, so those readings are left out; "+
		"if it always does, swap the two wires that carry the board's current through it", f.about.Name))
}

// surelyNegative reports whether the mean of n readings in a row is further below
// zero than offset and noise explain. Noise must pass, or the mean of a small
// current would come out too high.
func (f *feed) surelyNegative(meanW, noiseW float64, n int) bool {
	return meanW < -(zeroSlackW + f.about.OffsetErrorW + noiseW*(1+6/math.Sqrt(float64(n))))
}

// writeForward writes samples, with a gap for each stretch in which the current
// runs backwards.
func (f *feed) writeForward(samples recording.Samples) {
	if f.judgeDirection(samples); f.reversed {
		f.warnOfNegative()
		f.leaveOut(samples, negativeReason)
		f.negative = true
		return
	}
	written, continues := 0, f.negative
	for from := 0; from < len(samples); {
		to, sum := from, 0.0
		for ; to < len(samples) && f.about.Watts(samples[to]) < 0; to++ {
			sum += f.about.Watts(samples[to])
		}
		n := to - from
		f.negative = n > 0 && (continues || f.surelyNegative(sum/float64(n), f.noiseW(), n))
		if f.negative {
			f.writeWithCurrent(samples[written:from])
			f.warnOfNegative()
			f.leaveOut(samples[from:to], negativeReason)
			written = to
		}
		from, continues = max(to, from+1), false
	}
	f.writeWithCurrent(samples[written:])
}

// judgeDirection sets reversed if a whole batch is negative by more than offset
// and noise explain, and clears it if the batch is positive. It finds a current
// that is too small to stand out in a few readings.
func (f *feed) judgeDirection(samples recording.Samples) {
	var sum, squares, highest float64
	for _, s := range samples {
		w := f.about.Watts(s)
		sum, squares, highest = sum+w, squares+w*w, max(highest, w)
	}
	n := float64(len(samples))
	mean := sum / n
	noise := max(math.Sqrt(max(squares/n-mean*mean, 0)), f.noiseW())
	slack := zeroSlackW + f.about.OffsetErrorW
	anyForward := highest > slack+5*f.noiseW()
	f.reversed = !anyForward && (mean < -slack-5*noise/math.Sqrt(n) || f.reversed && mean < 0)
}
