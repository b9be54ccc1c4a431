package meter

import (
	"fmt"

	"leadfoot/internal/calibration/hall"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/spec"
)

// A hallSensor stands between the board's current and a converter that reads
// volts.
type hallSensor struct {
	hall.Sensor
	// supply feeds the sensor, and ceiling is the most that the converter can
	// read, or zero if its own clipping says so. Both are in volts.
	supply, ceiling float64
	// centred is set when the converter reads against half the sensor's supply.
	centred bool
	// toVolts turns a raw reading into the sensor's output.
	toVolts recording.Line
}

// parseSensor reads the settings sensor and vcc.
func parseSensor(s *spec.Spec) *hallSensor {
	h := &hallSensor{supply: s.Float("vcc", "V", hall.NominalSupply, hall.LowestSupply, hall.HighestSupply)}
	s.Require("sensor", "name the Hall sensor, as in sensor=acs712-05")
	var err error
	if h.Sensor, err = hall.Lookup(s.Text("sensor", "acs714")); err != nil {
		s.Fail(err.Error())
	}
	return h
}

// readAgainstHalfSupply says that the converter reads a pair of inputs. wayOut is the
// advice for a one-way sensor, which rests at a tenth of its supply: against half of
// it, a sag of the supply would give four times the error that it gives against ground.
func (h *hallSensor) readAgainstHalfSupply(s *spec.Spec, wayOut string) {
	if h.centred = true; h.OneWay() {
		s.Fail(fmt.Sprintf("the %s does not rest at half of its supply, so a pair of inputs would enlarge "+
			"the error from that supply; %s", h.Name, wayOut))
	}
}

// attach turns the description of a converter, whose scale gives volts, into
// that of the sensor and converter together.
func (h *hallSensor) attach(about *recording.Meter) {
	h.toVolts = about.Scale
	if h.centred {
		h.toVolts.Offset += h.supply / 2
	}
	curve := h.Curve(h.supply)
	about.Name = h.Part() + " + " + about.Name
	about.Scale = recording.Line{Gain: curve.Gain * h.toVolts.Gain, Offset: curve.At(h.toVolts.Offset)}
	about.GainError = hall.GainError
	about.OffsetErrorW = hall.OffsetErrorVolts * curve.Gain * about.Volts
}

// screen marks a sample beyond the sensor's range as clipped, and reports false
// for one that a working sensor cannot give.
func (h *hallSensor) screen(s *recording.Sample, out device.Output) bool {
	volts := h.toVolts.At(float64(s.Raw))
	// A loose input floats near 0.6 V, or is pulled to ground.
	if floor := max(h.Volts(-h.MaxAmps, h.supply), 0.05*h.supply); volts < floor {
		out.Lose("the sensor gives no signal")
		out.Warn(warning.MeterUnplugged, fmt.Sprintf("the %s's output reads %.2f V, "+
			"where no current at all gives %.2f V, so those readings are left out; "+
			"check its supply, its ground and the wire to the converter", h.Part(), volts, h.Volts(0, h.supply)))
		return false
	}
	if volts > h.Volts(h.MaxAmps, h.supply) || h.ceiling > 0 && volts >= 0.998*h.ceiling {
		s.Clipped = true
	}
	return true
}
