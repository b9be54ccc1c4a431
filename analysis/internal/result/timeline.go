package result

import (
	"math"
	"time"

	"leadfoot/recording"
)

// A Timeline holds the quantities of a run through time, from Start to End. A series that the
// recording does not have is left out, or has no points.
type Timeline struct {
	Start, End recording.Time
	// Power is in watts, and Temperature in °C.
	Power, Temperature Series
	// Clocks has each domain's frequency in MHz, and Heap has the heap's sizes in MB.
	Clocks, Heap []Series
	// Metrics has a series for each of the run's metrics, in their order.
	Metrics []Series
	// AverageCycle is the power of all cycles laid on top of one another.
	AverageCycle AverageCycle
}

// A Series is a quantity through time.
type Series struct {
	Name   string
	Points []Point
	// Bin is the time over which values were merged, or zero if none were.
	Bin time.Duration
}

// A Point says that from At until the next point, values lay between Low and
// High. They are NaN where none is known, as in the last point of a series.
type Point struct {
	At              recording.Time
	Low, Mean, High float64
}

// Known reports whether the point has values.
func (p Point) Known() bool { return !math.IsNaN(p.Mean) }

// An AverageCycle is the power through a cycle of the mean length.
type AverageCycle struct {
	Length time.Duration
	Bins   []CycleBin
}

// A CycleBin is the power at one point of the average cycle.
type CycleBin struct {
	// At counts from the start of the cycle.
	At time.Duration
	// Watts is the mean over the cycles, and Margin is half the width of its 95% interval.
	// Deviation is the standard deviation of the cycles.
	Watts, Margin, Deviation float64
}

// Megabyte is the unit of a timeline's heap, as in gctrace.
const Megabyte = 1 << 20
