package ppk2

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	ranges = 5
	// voltsPerCount is one step of the 14-bit reading, at the shunt.
	voltsPerCount = 4 * 1.8 / 163840
)

// nominalOhms stands in for a shunt that was not calibrated.
var nominalOhms = [ranges]float64{1031.64, 101.65, 10.15, 0.94, 0.043}

// A curve turns the reading of one range into amperes.
type curve struct {
	zero, perCount           float64
	square, linear, constant float64
}

func (c *curve) amps(reading uint32) float64 {
	x := (float64(reading) - c.zero) * c.perCount
	return x*(c.square*x+c.linear) + c.constant
}

// parseCalibration reads the device's lines of "Key: value", for a supply of so many volts.
func parseCalibration(text string, volts float64) (curves [ranges]curve, err error) {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, ":")
		values[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	for i := range curves {
		number := func(key string, blank float64) float64 {
			key += strconv.Itoa(i)
			if strings.HasSuffix(values[key], "nan") {
				return blank
			}
			x, bad := strconv.ParseFloat(values[key], 64)
			if bad != nil || math.IsInf(x, 0) || math.IsNaN(x) {
				err = fmt.Errorf("its calibration gives %s as %.20q; update its firmware with Nordic's program",
					key, values[key])
			}
			return x
		}
		ohms, gain := number("R", 0), number("UG", 1)
		if ohms <= 0 {
			ohms = nominalOhms[i]
		}
		curves[i] = curve{
			zero: number("O", 0) / 4, perCount: voltsPerCount / ohms,
			square: gain * number("GS", 1), linear: gain * number("GI", 1),
			constant: gain * (number("S", 0)*volts + number("I", 0)),
		}
	}
	return curves, err
}
