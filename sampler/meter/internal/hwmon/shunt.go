package hwmon

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// fullScale is the millivolts of in0_input at which each chip of the ina2xx
// driver clips.
var fullScale = map[string]int64{"ina219": 320, "ina220": 320, "ina226": 82, "ina230": 82, "ina231": 82}

// defaultOhms is what the INA drivers assume when nothing names the shunt.
const defaultOhms = 0.01

// A shunt is what an INA chip's other attributes say of its current or power.
// The zero value finds no fault.
type shunt struct {
	// millivolts is the voltage across it, and limit where that clips.
	millivolts *sysfs.Number
	limit      int64
	// current gives the sign that a power lacks.
	current *sysfs.Number
	// assumed is set if the driver's resistance may be only its default.
	assumed bool
}

// driverOhms returns the resistance that the driver divides by, or zero.
func driverOhms(dir sysfs.Dir, channel string) float64 {
	index := strings.TrimLeft(channel, "abcdefghijklmnopqrstuvwxyz")
	micro, _ := strconv.ParseFloat(cmp.Or(dir.Text("shunt_resistor"), dir.Text("shunt"+index+"_resistor")), 64)
	return max(micro, 0) / 1e6
}

// open names the resistance in about, and scales it to the one that is fitted,
// if that is given.
func (s *shunt) open(dir sysfs.Dir, channel string, fitted float64, about *recording.Meter) (err error) {
	if ohms := driverOhms(dir, channel); ohms != 0 {
		s.assumed = fitted == 0 && ohms == defaultOhms && !dir.Exists("of_node", "shunt-resistor")
		fitted = cmp.Or(fitted, ohms)
		about.Scale.Gain *= ohms / fitted
		about.Name += fmt.Sprintf(" (%.6g mΩ)", 1e3*fitted)
	}
	name := dir.Text("name")
	if s.limit = fullScale[name]; s.limit != 0 && dir.Exists("in0_input") {
		s.millivolts, err = openNumber(dir, "in0_input")
	}
	if err == nil && strings.HasPrefix(name, "ina2") && channel == "power1" && dir.Exists("curr1_input") {
		s.current, err = openNumber(dir, "curr1_input")
	}
	return err
}

// check marks a sample that is clipped, and gives a power the current's sign.
func (s *shunt) check(sample *recording.Sample, out device.Output) (err error) {
	if s.assumed {
		out.Warn(warning.MeterShunt, "the kernel's driver assumes a shunt of 10 mΩ, which is its default; "+
			"with the usual breakout's 0.1 Ω every figure is ten times too high. "+
			"Name the one that is fitted: shunt=0.01 if it is marked R010, or shunt=0.1 for R100")
	}
	var millivolts, milliamps int64
	if s.millivolts != nil {
		millivolts, err = s.millivolts.Read()
		sample.Clipped = max(millivolts, -millivolts) >= s.limit
	}
	if err == nil && s.current != nil {
		if milliamps, err = s.current.Read(); min(milliamps, millivolts) < 0 {
			sample.Raw = min(sample.Raw, -sample.Raw)
		}
	}
	return err
}

func (s *shunt) close() error { return errors.Join(s.millivolts.Close(), s.current.Close()) }
