//go:build rig

package rig

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

const (
	chipParameters = "/sys/module/rig_chips/parameters"
	adsAddress     = 0x48
	inaAddress     = 0x40
)

// setChip sets a parameter of scripts/rig.d/rig_chips.c until the test ends.
func setChip(t *testing.T, parameter string, value int) {
	t.Helper()
	setSys(t, filepath.Join(chipParameters, parameter), strconv.Itoa(value))
}

// setAIN puts a voltage on one of the ADS1115's four inputs.
func setAIN(t *testing.T, input int, volts float64) {
	t.Helper()
	setChip(t, fmt.Sprintf("ain%d_uv", input), int(math.Round(volts*1e6)))
}

// setINA sets the voltage across the INA226's shunt, and that of its bus.
func setINA(t *testing.T, shuntVolts, busVolts float64) {
	t.Helper()
	setChip(t, "shunt_nv", int(math.Round(shuntVolts*1e9)))
	setChip(t, "bus_uv", int(math.Round(busVolts*1e6)))
}

// resetChips gives both chips their power-on registers.
func resetChips(t *testing.T) {
	t.Helper()
	for _, parameter := range []string{"ads_absent", "ina_absent"} {
		writeSys(t, filepath.Join(chipParameters, parameter), "1")
		writeSys(t, filepath.Join(chipParameters, parameter), "0")
	}
}

// loadModule keeps a kernel module loaded until the test ends.
func loadModule(t *testing.T, name string) {
	t.Helper()
	run := func(tool string) {
		if o := finish(t, exec.Command(tool, name)); o.status != 0 {
			t.Fatalf("%s %s: %s", tool, name, o.stderr)
		}
	}
	run("modprobe")
	t.Cleanup(func() { run("rmmod") })
}

// bindADS1115 gives the chip to the kernel's ti-ads1015 driver until the test
// ends, and returns its folder in /sys/bus/iio/devices.
func bindADS1115(t *testing.T) string {
	t.Helper()
	return filepath.Join("/sys/bus/iio/devices", bind(t, "ti-ads1015", "ads1115", adsAddress, "iio:device*"))
}

// bindINA226 is like bindADS1115, with ina2xx-adc, which assumes a 10 mΩ shunt.
func bindINA226(t *testing.T) string {
	t.Helper()
	return filepath.Join("/sys/bus/iio/devices", bind(t, "ina2xx-adc", "ina226", inaAddress, "iio:device*"))
}

// bindINA226Hwmon is like bindINA226, with ina2xx and /sys/class/hwmon.
func bindINA226Hwmon(t *testing.T) string {
	t.Helper()
	return filepath.Join("/sys/class/hwmon", bind(t, "ina2xx", "ina226", inaAddress, "hwmon/hwmon*"))
}

func bind(t *testing.T, module, chip string, address int, pattern string) string {
	t.Helper()
	const bus = "/sys/bus/i2c/devices/i2c-1"
	resetChips(t)
	loadModule(t, module)
	writeSys(t, bus+"/new_device", fmt.Sprintf("%s %#x", chip, address))
	t.Cleanup(func() {
		writeSys(t, bus+"/delete_device", fmt.Sprintf("%#x", address))
		resetChips(t)
	})
	found, _ := filepath.Glob(fmt.Sprintf("%s/1-%04x/%s", bus, address, pattern))
	if len(found) != 1 {
		t.Fatalf("%s did not take the %s", module, chip)
	}
	return filepath.Base(found[0])
}

// newTrigger makes an IIO timer trigger of the given name, at 100 Hz, that
// lasts until the test ends. To let the code under test make its own, call
// loadModule(t, "iio-trig-hrtimer") instead.
func newTrigger(t *testing.T, name string) {
	t.Helper()
	loadModule(t, "iio-trig-hrtimer")
	dir := filepath.Join("/sys/kernel/config/iio/triggers/hrtimer", name)
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.Remove(dir); err != nil {
			t.Error(err)
		}
	})
}
