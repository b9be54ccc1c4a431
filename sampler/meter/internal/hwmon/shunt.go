package hwmon

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// The INA drivers assume defaultOhms when nothing names the shunt. Later versions of
// ina238.c assume laterDefaultOhms.
const (
	defaultOhms      = 0.01
	laterDefaultOhms = 0.0025
)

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

// driverOhms returns the resistance that the driver divides by, or zero if that is
// not known. fitted is the one that the user named, or zero.
func driverOhms(dir sysfs.Dir, channel string, fitted float64) (float64, error) {
	index := strings.TrimLeft(channel, "abcdefghijklmnopqrstuvwxyz")
	text := cmp.Or(dir.Text("shunt_resistor"), dir.Text("shunt"+index+"_resistor"))
	if text == "" && chips[dir.Text("name")].hidesShunt {
		return hiddenOhms(dir, fitted)
	}
	micro, _ := strconv.ParseFloat(text, 64)
	return max(micro, 0) / 1e6, nil
}

// hiddenOhms is driverOhms for a driver that does not show its resistance. Unless the
// device tree names it, the shunt's voltage and the current tell which default it is.
func hiddenOhms(dir sysfs.Dir, fitted float64) (float64, error) {
	if cell, _ := dir.Rights().ReadFile(dir.Path("of_node", "shunt-resistor")); len(cell) == 4 {
		return float64(binary.BigEndian.Uint32(cell)) / 1e6, nil
	}
	millivolts, _ := strconv.ParseFloat(dir.Text("in0_input"), 64)
	milliamps, _ := strconv.ParseFloat(dir.Text("curr1_input"), 64)
	// The voltage is in whole millivolts, and the load may change between the two readings.
	defaults := slices.DeleteFunc([]float64{defaultOhms, laterDefaultOhms}, func(ohms float64) bool {
		return math.Abs(milliamps*ohms-millivolts) > 1+math.Abs(millivolts)/3
	})
	switch {
	case fitted == 0:
		return 0, fmt.Errorf("shunt is missing: the kernel's driver does not know the %s's shunt, so give it "+
			"in ohms; one marked R015 is shunt=0.015", dir.Text("name"))
	case len(defaults) != 1:
		return 0, fmt.Errorf("the %s reads %g mV and %g mA, which do not tell what shunt its driver assumes; "+
			"check that the board's current goes through it, or name the shunt in the device tree",
			dir.Text("name"), millivolts, milliamps)
	}
	return defaults[0], nil
}

// open scales about from the driver's ohms to those that are fitted, if both are
// known, and names the resistance there.
func (s *shunt) open(dir sysfs.Dir, channel string, ohms, fitted float64, about *recording.Meter) (err error) {
	if ohms != 0 {
		s.assumed = fitted == 0 && ohms == defaultOhms && !dir.Exists("of_node", "shunt-resistor")
		fitted = cmp.Or(fitted, ohms)
		about.Scale.Gain *= ohms / fitted
		about.Name += fmt.Sprintf(" (%.6g mΩ)", 1e3*fitted)
	}
	name := dir.Text("name")
	if s.limit = chips[name].fullScale; s.limit != 0 && dir.Exists("in0_input") {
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
