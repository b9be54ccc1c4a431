// Package hall knows the data-sheet curves of Allegro's Hall-effect current
// sensors. Their output is ratiometric: the level at zero current and the
// slope both scale with the sensor's own supply.
package hall

import (
	"fmt"
	"strings"

	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// NominalSupply is the supply, in volts, at which data sheets state a curve.
const NominalSupply = 5.0

// Every part here is specified for a supply between these volts, and no other.
const (
	LowestSupply  = 4.5
	HighestSupply = 5.5
)

// A Sensor is one variant of a part.
type Sensor struct {
	// Name is what a user writes, such as "acs712-20".
	Name string
	// VoltsPerAmp is the slope at the nominal supply.
	VoltsPerAmp float64
	// Zero is the output without current, as a fraction of the supply.
	Zero float64
	// MaxAmps is the rated range, beyond which the curve is not specified.
	MaxAmps float64
}

// Bounds on how far a part may stand from its curve, taken from the ACS712's
// data sheet: 180 to 190 mV/A, and 40 mV at zero current.
const (
	GainError        = 0.027
	OffsetErrorVolts = 0.040
)

// The first variant of each part is also found by the part's bare name.
var sensors = []Sensor{
	{"acs712-05", 0.185, 0.5, 5},
	{"acs712-20", 0.100, 0.5, 20},
	{"acs712-30", 0.066, 0.5, 30},
	{"acs714-05", 0.185, 0.5, 5},
	{"acs714-20", 0.100, 0.5, 20},
	{"acs714-30", 0.066, 0.5, 30},
	{"acs723-05ab", 0.400, 0.5, 5},
	{"acs723-10ab", 0.200, 0.5, 10},
	{"acs723-20ab", 0.100, 0.5, 20},
	{"acs723-10au", 0.400, 0.1, 10},
	{"acs723-20au", 0.200, 0.1, 20},
	{"acs723-40au", 0.100, 0.1, 40},
	{"acs724-05ab", 0.400, 0.5, 5},
	{"acs724-2p5ab", 0.800, 0.5, 2.5},
	{"acs724-10ab", 0.200, 0.5, 10},
	{"acs724-20ab", 0.100, 0.5, 20},
	{"acs724-05au", 0.800, 0.1, 5},
	{"acs724-10au", 0.400, 0.1, 10},
	{"acs724-20au", 0.200, 0.1, 20},
}

// Lookup finds a sensor by name, in either case. A bare part number, such as
// "acs714", means its ±5 A variant.
func Lookup(name string) (Sensor, error) {
	want := strings.ToLower(strings.TrimSpace(name))
	var names []string
	for _, s := range sensors {
		part, variant, _ := strings.Cut(s.Name, "-")
		short := part + "-" + strings.TrimPrefix(variant, "0")
		for _, suffix := range []string{"", "a", "b"} { // Modules are sold as "ACS712-5A" and marked "05B".
			if want == part || want == s.Name+suffix || want == short+suffix {
				return s, nil
			}
		}
		names = append(names, s.Name)
	}
	return Sensor{}, fmt.Errorf("no Hall sensor is called %q; choose from %s", name, strings.Join(names, ", "))
}

// Part returns the part number for people, such as "ACS714".
func (s Sensor) Part() string {
	part, _, _ := strings.Cut(s.Name, "-")
	return strings.ToUpper(part)
}

// OneWay reports whether the part measures current in one direction only.
func (s Sensor) OneWay() bool { return s.Zero > 0 && s.Zero < 0.5 }

// Curve maps the output in volts to amperes, for a sensor fed with supply volts.
func (s Sensor) Curve(supply float64) recording.Line {
	gain := NominalSupply / (s.VoltsPerAmp * supply)
	return recording.Line{Gain: gain, Offset: -gain * s.Zero * supply}
}

// Volts is the inverse of [Sensor.Curve].
func (s Sensor) Volts(amps, supply float64) float64 {
	return supply * (s.Zero + amps*s.VoltsPerAmp/NominalSupply)
}

// Uncalibrated is the warning for every recording made through the sensor's
// data-sheet curve, on a rail of the given voltage.
func (s Sensor) Uncalibrated(railVolts float64) recording.Warning {
	amps := OffsetErrorVolts / s.VoltsPerAmp
	by := fmt.Sprintf("%.2f A", amps)
	if railVolts > 0 {
		by = fmt.Sprintf("%.1f W", amps*railVolts)
	}
	return warning.MeterUncalibrated.With(fmt.Sprintf(
		"the %s is not calibrated, so every reading may be off by %s; run \"leadfoot calibrate\"", s.Part(), by))
}
