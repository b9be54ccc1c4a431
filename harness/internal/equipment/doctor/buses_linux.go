package doctor

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	i2cDevices = "sys/bus/i2c/devices"
	fastModeHz = 400_000
)

// checkHeader looks at the ways in which a meter could be connected.
func (e *checker) checkHeader() {
	if volts := e.profile.LogicVolts; volts != 0 && volts < 3 {
		e.report(Finding{
			Level: Warn, Topic: "header",
			Text: fmt.Sprintf("The header's pins are %g V. "+
				"An ADS1115 or INA chip needs more, and its pull-ups would damage the board.", volts),
			Fix: "put an I2C level shifter between them, or use a USB meter.",
		})
	}
	if e.Meter != "" && e.Meter != "none" {
		return
	}
	e.listUSBMeters()
	var buses []int
	for _, name := range e.tree.List("dev") {
		digits, isBus := strings.CutPrefix(name, "i2c-")
		bus, _ := strconv.Atoi(digits)
		// A profile tells the header's buses from those of displays and power chips.
		if isBus && (e.profile.I2CBuses == nil || slices.Contains(e.profile.I2CBuses, bus)) {
			buses = append(buses, bus)
		}
	}
	for _, bus := range buses {
		e.report(checkAccess(e.tree.Path(fmt.Sprint("dev/i2c-", bus)), Warn))
		e.checkBusSpeed(bus)
	}
	if len(buses) == 0 && len(e.profile.I2CBuses) > 0 {
		e.report(e.missingBus(e.profile.I2CBuses[0], Warn))
	}
	for _, name := range e.tree.List("dev") {
		if strings.HasPrefix(name, "ttyACM") || strings.HasPrefix(name, "ttyUSB") {
			e.report(checkAccess(e.tree.Path("dev", name), Warn))
		}
	}
}

func (e *checker) missingBus(bus int, level Level) Finding {
	f := Finding{Level: level, Topic: "i2c", Text: fmt.Sprintf("There is no /dev/i2c-%d for an I2C meter.", bus)}
	switch onHeader := slices.Contains(e.profile.I2CBuses, bus); {
	case e.tree.Exists(i2cDevices, fmt.Sprint("i2c-", bus)):
		f.Fix, f.Type = "the kernel has the bus, so load its device driver:", []string{"sudo modprobe i2c-dev"}
	case onHeader && len(e.profile.ConfigFilters) > 0:
		f = e.addToConfig(f, "dtparam=i2c_arm=on,i2c_arm_baudrate=400000")
	case !onHeader && len(e.profile.I2CBuses) > 0:
		f.Fix = fmt.Sprintf("this board's header has bus %s; name that in --meter.",
			ranges(slices.Clone(e.profile.I2CBuses)))
	default:
		f.Fix, f.Type = "enable the bus in the device tree, or choose one of those that this lists:", []string{
			"ls -d /sys/bus/i2c/devices/i2c-*",
		}
	}
	return f
}

func (e *checker) checkBusSpeed(bus int) {
	// Not every bus states it.
	cell, _ := e.tree.Rights().ReadFile(e.tree.Path(i2cDevices, fmt.Sprint("i2c-", bus), "of_node/clock-frequency"))
	if len(cell) != 4 || binary.BigEndian.Uint32(cell) >= fastModeHz {
		return
	}
	f := Finding{
		Level: Warn, Topic: "i2c",
		Text: fmt.Sprintf("Bus %d runs at %d kHz, which limits a meter's rate and blurs its timing.", bus,
			binary.BigEndian.Uint32(cell)/1000),
		Fix: "set the bus's clock-frequency to 400000 in the device tree.",
	}
	if len(e.profile.ConfigFilters) > 0 {
		f = e.addToConfig(f, "dtparam=i2c_arm_baudrate=400000")
	}
	e.report(f)
}

// checkOwner reports whether a chip is free. The kernel would let us use one
// that its own driver has, and each would undo the other's settings.
func (e *checker) checkOwner(bus int, addr uint16) bool {
	device := fmt.Sprintf("%d-%04x", bus, addr)
	if !e.tree.Exists(i2cDevices, device, "driver") {
		return true
	}
	owner := "a kernel driver"
	if link, err := e.tree.Rights().Readlink(e.tree.Path(i2cDevices, device, "driver")); err == nil {
		owner = "the kernel's " + filepath.Base(link) + " driver"
	}
	e.report(Finding{
		Level: Fail, Topic: "i2c", Text: fmt.Sprintf("The chip at %#x on bus %d belongs to %s.", addr, bus, owner),
		Fix:  "read it through that driver with an iio or hwmon meter, or release it:",
		Type: []string{fmt.Sprintf("echo %s | sudo tee /%s/%[1]s/driver/unbind", device, i2cDevices)},
	})
	return false
}
