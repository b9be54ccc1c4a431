// Package device is the contract between a meter's driver and the loop that
// runs it. Drivers never start goroutines or read the time for themselves, so
// the same code runs on hardware and in virtual time.
package device

import (
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A Device is an open meter. One goroutine at a time uses it.
type Device interface {
	// Describe returns what the driver knows: the name, data-sheet scales and
	// timing.
	Describe() recording.Meter
	// Due returns when Poll next has work.
	Due() recording.Time
	// Poll takes what readings there are. It returns within a few tens of
	// milliseconds. After an error it is called again, and tries to recover.
	Poll(Output) error
	// Close leaves the device idle and releases it.
	Close() error
}

// A Clocked device stamps its readings by a clock of its own.
type Clocked interface {
	// Clock says how that clock stands to ours.
	Clock() recording.MeterClock
}

// Output receives a driver's readings.
type Output interface {
	// Sample takes a separate conversion that is later than all before it.
	Sample(recording.Sample)
	// Mean takes a sample that the driver has made of several readings.
	Mean(end recording.Time, window time.Duration, m Mean)
	// Lose says that readings since the last sample are missing, and why.
	Lose(reason string)
	// Warn passes on the first warning with each code.
	Warn(code warning.Code, message string)
}

// A Mean gathers readings that are to make one sample.
type Mean struct {
	Count int64
	// Lowest and Highest are raw readings.
	Lowest, Highest int64
	rawSum, auxSum  int64
}

// Add takes one more reading.
func (m *Mean) Add(raw, aux int64) {
	if m.Count == 0 {
		m.Lowest, m.Highest = raw, raw
	}
	m.Lowest, m.Highest = min(m.Lowest, raw), max(m.Highest, raw)
	m.rawSum, m.auxSum, m.Count = m.rawSum+raw, m.auxSum+aux, m.Count+1
}

// Sample returns the mean of the readings, of which there must be at least one.
func (m Mean) Sample(end recording.Time, window time.Duration) recording.Sample {
	return recording.Sample{End: end, Window: window, Raw: m.rawSum / m.Count, Aux: m.auxSum / m.Count}
}

// A Clock is CLOCK_MONOTONIC or a simulation's.
type Clock interface {
	Now() recording.Time
	SleepUntil(recording.Time)
}

// VirtualClock is a [Clock] that moves only when it is slept on.
type VirtualClock struct{ At recording.Time }

// Now returns At.
func (c *VirtualClock) Now() recording.Time { return c.At }

// SleepUntil moves At forward to t.
func (c *VirtualClock) SleepUntil(t recording.Time) { c.At = max(c.At, t) }

// A Capture is an [Output] that keeps everything, for a driver's trial run
// while it opens, and for tests.
type Capture struct {
	Samples  recording.Samples
	Losses   []string
	Warnings []recording.Warning
}

// Sample keeps s.
func (c *Capture) Sample(s recording.Sample) { c.Samples = append(c.Samples, s) }

// Mean keeps the sample.
func (c *Capture) Mean(end recording.Time, window time.Duration, m Mean) {
	c.Sample(m.Sample(end, window))
}

// Lose keeps the reason.
func (c *Capture) Lose(reason string) { c.Losses = append(c.Losses, reason) }

// Warn keeps the warning.
func (c *Capture) Warn(code warning.Code, message string) {
	c.Warnings = append(c.Warnings, code.With(message))
}

// Run polls d as it asks to be, until the given time or its first error.
func Run(d Device, clock Clock, until recording.Time, out Output) error {
	for max(d.Due(), clock.Now()) <= until {
		clock.SleepUntil(d.Due())
		if err := d.Poll(out); err != nil {
			return err
		}
	}
	return nil
}
