package powerfile

import (
	"fmt"
	"math"
	"strings"

	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// An interval is a range of means, in watts or volts.
type interval struct{ low, high float64 }

func (s interval) holds(x float64) bool { return s.low <= x && x < s.high }

// The user is asked about a heading's unit that puts the mean outside what is possible for a computer. A column
// without a unit is read in the one that makes the mean likely, if there is only one.
var (
	possibleWatts, likelyWatts = interval{0.02, 2000}, interval{0.1, 1000}
	possibleVolts, likelyVolts = interval{0.4, 400}, interval{0.5, 60}
)

// boardWatts is more than any single-board computer draws.
const boardWatts = 150

// settleUnit decides the unit of c. mean is the file's mean in watts or volts if
// that unit had no prefix.
func (f *file) settleUnit(c *column, mean float64, base string, possible, likely interval) error {
	in := func(u unit) float64 { return mean * math.Pow10(u.exponent) }
	if c.certain || c.unit.of != "" && possible.holds(in(c.unit)) {
		return nil
	}
	var fitting []unit
	var choices []string
	for _, u := range units {
		isUsual := u.of == c.of && u.exponent <= 0 && u.exponent >= -6 && u.factor == max(1, c.unit.factor)
		if isUsual && likely.holds(in(u)) {
			fitting = append(fitting, u)
		}
		if isUsual && likely.holds(in(u)) || u == c.unit {
			choices = append(choices, fmt.Sprintf("--%s-unit %s for a mean of %.4g %s", c.of, u.flag(), in(u), base))
		}
	}
	switch {
	case c.unit.of != "":
		return fmt.Errorf("%v says %s, but the mean that this gives is not believable for a computer; pass %s",
			c, c.unit.symbol, strings.Join(choices, ", or "))
	case len(fitting) == 0:
		return fmt.Errorf("%v has no unit, and no unit makes it believable for a computer; "+
			"check the column, and state its unit with --%s-unit", c, c.of)
	case len(fitting) > 1:
		return fmt.Errorf("%v has no unit; pass %s", c, strings.Join(choices, ", or "))
	}
	c.unit = fitting[0]
	f.warn(warning.UnitAssumed, fmt.Sprintf("%v has no unit; it was read as %s (a mean of %.4g %s), "+
		"the only believable unit; --%s-unit overrides that", c, c.unit.symbol, in(c.unit), base, c.of))
	return nil
}

// calibrate settles the units, now that the whole file has been seen, and
// returns how to turn its samples into watts, and their mean.
func (f *file) calibrate(sums totals) (m recording.Meter, watts float64, err error) {
	span := float64(sums.covered)
	// The means of the reading times the supply, and of the supply.
	product, volts := sums.raw/span*math.Pow10(-f.reading.shift)*f.perSample, 1.0
	switch {
	case f.reading.of == power || f.reading.of == energy:
		m.ReadsPower = true
	case f.supply == nil:
		m.Volts, volts = f.opts.Volts, f.opts.Volts
		product *= volts
	default:
		mean := sums.aux / span * math.Pow10(-f.supply.shift)
		if err := f.settleUnit(f.supply, mean, "V", possibleVolts, likelyVolts); err != nil {
			return m, 0, err
		}
		m.SupplyScale = &recording.Line{Gain: math.Pow10(f.supply.unit.exponent - f.supply.shift)}
		volts = m.SupplyScale.At(sums.aux / span)
		product = m.SupplyScale.At(sums.product/span) * math.Pow10(-f.reading.shift)
	}

	curve := recording.Line{Gain: 1}
	if f.opts.Curve != nil {
		if curve = *f.opts.Curve; !f.opts.CurveTakesVolts && !f.reading.certain {
			f.reading.unit = unit{}
		}
	} else if err := f.settleUnit(f.reading, math.Abs(product), "W", possibleWatts, likelyWatts); err != nil {
		return m, 0, err
	}
	watts = curve.Gain*math.Pow10(f.reading.unit.exponent)*product + curve.Offset*volts
	if f.opts.Curve != nil && !f.reading.certain && !possibleWatts.holds(math.Abs(watts)) {
		return m, 0, fmt.Errorf("through the sensor's curve, %v gives a mean of %.4g W, which is not believable; "+
			"check --sensor and --sensor-column, and state the column's unit with --sensor-unit", f.reading, watts)
	}
	if watts < 0 {
		f.warn(warning.SignReversed, fmt.Sprintf("%v gives negative power, "+
			"as from a battery's gauge or a sensor wired backwards; its sign was reversed", f.reading))
		curve.Gain, curve.Offset, watts = -curve.Gain, -curve.Offset, -watts
	}
	if watts > boardWatts && !f.reading.certain {
		f.warn(warning.PowerUnusual, fmt.Sprintf("the mean power is %.4g W, far more than a board draws; "+
			"if %v has the wrong unit, pass --%s-unit", watts, f.reading, f.reading.of))
	}
	m.Scale = recording.Line{
		Gain: curve.Gain * math.Pow10(f.reading.unit.exponent-f.reading.shift) * f.perSample, Offset: curve.Offset,
	}
	f.Volts = volts
	return m, watts, nil
}
