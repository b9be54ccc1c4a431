package meter

import (
	"fmt"
	"math"
	"slices"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	// leastBoardW is less than any running board draws.
	leastBoardW = 0.35
	// zeroSlackW allows for the offset of a meter that states none.
	zeroSlackW = 0.05
)

// writeWithCurrent writes samples, with a gap for each stretch in which no current
// flows. A whole board never draws nothing, so it got its power some other way. One
// rail may, and an uncalibrated sensor cannot tell.
func (f *feed) writeWithCurrent(samples recording.Samples) {
	if len(samples) == 0 {
		return
	}
	low := func(s recording.Sample) bool { return math.Abs(f.about.Watts(s)) < leastBoardW }
	mayBeZero := f.zeroIsReal || f.about.Rail != defaultRail || f.sensor != nil && !f.about.Calibrated
	if mayBeZero || !f.noCurrent && !slices.ContainsFunc(samples, low) {
		f.sink.Write(samples)
		return
	}
	noise, slack, written := f.noiseOf(samples), zeroSlackW+f.about.OffsetErrorW, 0
	for from := 0; from < len(samples); {
		to, sum := from, 0.0
		for ; to < len(samples) && math.Abs(f.about.Watts(samples[to])) <= slack+5*noise; to++ {
			sum += f.about.Watts(samples[to])
		}
		if to == from {
			f.noCurrent, from = false, from+1
			continue
		}
		// To begin, the stretch must be surely too low for a board.
		n := float64(to - from)
		mean, stdErr := math.Abs(sum/n), noise/math.Sqrt(n)
		if f.noCurrent = mean <= slack+5*stdErr && (f.noCurrent || mean+3*stdErr < leastBoardW); f.noCurrent {
			if from > written {
				f.sink.Write(samples[written:from])
			}
			f.Warn(warning.MeterNoCurrent, fmt.Sprintf("the %s sees almost no current, "+
				"which a running board cannot be drawing, so those readings are left out; "+
				"is the bypass still fitted, or does the board have another supply? "+
				"If the meter feeds only a part of it, name that with rail", f.about.Name))
			f.leaveOut(samples[from:to], "the meter sees no current")
			written = to
		}
		from = to
	}
	if written < len(samples) {
		f.sink.Write(samples[written:])
	}
}

// noiseOf returns one sample's noise in watts. The median change between
// neighbours is about that, and a step of the load does not move it.
func (f *feed) noiseOf(samples recording.Samples) float64 {
	if len(samples) < 8 {
		if f.about.NoiseW == 0 && f.about.Period < 5*time.Millisecond {
			return 0.1 // Too few to show their own, so assume a Hall sensor's.
		}
		return f.about.NoiseW
	}
	changes := make([]float64, len(samples)-1)
	for i := range changes {
		changes[i] = math.Abs(f.about.Watts(samples[i+1]) - f.about.Watts(samples[i]))
	}
	slices.Sort(changes)
	return max(changes[len(changes)/2], f.about.NoiseW)
}
