package meter

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/meter/internal/device"
)

// A feed turns what a driver reads into a recording's events. It batches
// samples, marks the gaps between them, and holds back readings that cannot be
// a board's power.
type feed struct {
	about recording.Meter
	// sensor is nil unless the readings come through a Hall sensor.
	sensor *hallSensor
	sink   recording.Sink
	// from is the earliest start of a sample that is wanted.
	from recording.Time

	check
	batch recording.Samples
	// covered is the instant up to which samples and gaps account for the time,
	// or zero before the first sample.
	covered recording.Time
	// lost is why samples have been missing since covered, if that is known.
	lost     string
	reversed bool
	warned   []warning.Code
	failing  bool
	// zeroIsReal is set while known currents are measured, and noCurrent while the
	// latest readings show no current.
	zeroIsReal, noCurrent bool
}

// missedPeriods is how many readings in a row may be missed before dead time
// becomes a gap.
const missedPeriods = 3

// flushEvery keeps a batch's wait, and a driver's own, within sampler.Interval.
const flushEvery = sampler.Interval / 2

// begin writes what every recording from this meter must say.
func (f *feed) begin() {
	if f.sensor != nil && !f.about.Calibrated {
		f.sink.Write(f.sensor.Uncalibrated(f.about.Volts))
	}
}

func (f *feed) Sample(s recording.Sample) {
	start := s.End.Add(-s.Window)
	tooEarly := start < f.from || start < f.covered.Add(-s.Window/2)
	if tooEarly || !f.hasSupply(s) {
		return
	}
	if f.sensor != nil && !f.sensor.screen(&s, f) {
		return
	}
	f.screen(s)
}

// keep adds a sample to the batch, after a gap if readings are missing before it.
func (f *feed) keep(s recording.Sample) {
	start := s.End.Add(-s.Window)
	if s.Clipped && !f.hasWarned(warning.MeterClipped) {
		f.Warn(warning.MeterClipped, fmt.Sprintf("the %s reached the end of its range, "+
			"so those readings are too low; %s", f.about.Name, f.widerRange()))
	}
	if f.covered == 0 && start.Sub(f.from) > sampler.Interval+missedPeriods*f.about.Period {
		f.covered = f.from
	}
	if f.covered != 0 && start > f.covered && (f.lost != "" || start.Sub(f.covered) > missedPeriods*f.about.Period) {
		f.gapUntil(start)
	}
	f.batch = append(f.batch, s)
	f.covered, f.lost = s.End, ""
}

// hasSupply reports whether the second channel, if any, shows a live supply.
func (f *feed) hasSupply(s recording.Sample) bool {
	const reason = "the meter's voltage input is wrong"
	switch reference, supply := f.about.ReferenceScale, f.about.SupplyScale; {
	case reference != nil && math.Abs(reference.At(float64(s.Aux))-1) > 0.2:
		f.Lose(reason)
		f.Warn(warning.MeterReference, "the reference input does not show the sensor's 5 V supply, "+
			"so those readings are left out; check its wire and the setting divider")
	case supply != nil && supply.At(float64(s.Aux)) < 0.3:
		f.Lose(reason)
		f.Warn(warning.MeterNoSupply, "the meter sees no voltage on the rail, so those readings are left out; "+
			"connect its voltage input (VBUS) and its ground, or give volts")
	default:
		return true
	}
	return false
}

func (f *feed) widerRange() string {
	if f.sensor != nil {
		return "use a sensor with a wider range, or set vdd if the converter has more than 3.3 V"
	}
	return "use a smaller shunt or a wider range"
}

func (f *feed) Lose(reason string) {
	f.decidePending()
	f.lose(reason)
}

func (f *feed) lose(reason string) {
	if f.lost == "" {
		f.lost = reason
	}
}

func (f *feed) hasWarned(code warning.Code) bool { return slices.Contains(f.warned, code) }

func (f *feed) Warn(code warning.Code, message string) {
	if !f.hasWarned(code) {
		f.warned = append(f.warned, code)
		f.sink.Write(code.With(message))
	}
}

// poll lets the driver work, and reports whether it could.
func (f *feed) poll(d device.Device) bool {
	err := d.Poll(f)
	if err != nil && !f.failing {
		f.Lose(err.Error())
		f.Warn(warning.MeterError, fmt.Sprintf("reading the %s failed: %v; "+
			"the time without readings is marked as a gap. Check its wiring and its power", f.about.Name, err))
	}
	f.failing = err != nil
	return err == nil
}

// gapUntil marks the time since the last sample as a gap.
func (f *feed) gapUntil(end recording.Time) {
	f.flush()
	reason := cmp.Or(f.lost, "the meter was not read in time")
	f.sink.Write(recording.Gap{Start: f.covered, End: end, Reason: reason})
	f.covered = end
}

// flush writes the batch.
func (f *feed) flush() {
	if len(f.batch) == 0 {
		return
	}
	f.writeForward(f.batch)
	f.batch = f.batch[:0]
}

// leaveOut writes a gap in place of samples.
func (f *feed) leaveOut(samples recording.Samples, reason string) {
	first, last := samples[0], samples[len(samples)-1]
	f.sink.Write(recording.Gap{Start: first.End.Add(-first.Window), End: last.End, Reason: reason})
}
