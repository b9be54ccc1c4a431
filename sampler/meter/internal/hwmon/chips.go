package hwmon

import "time"

// A chip is what the kernel's driver knows of a part, and does not show in a file.
type chip struct {
	// fullScale is the millivolts of in0_input at which it clips.
	fullScale int64
	// A result is the mean over window, and is replaced after each refresh. Both are
	// zero if the driver has an update_interval.
	window, refresh time.Duration
	// hidesShunt is set if the driver has no shunt_resistor.
	hidesShunt bool
}

var (
	// ina2xx.c has an INA219 convert the shunt once and then the bus once.
	ina219 = chip{fullScale: 320, window: 532 * time.Microsecond, refresh: 2 * 532 * time.Microsecond}
	ina226 = chip{fullScale: 82}
	// ina238.c has its chips average 16 rounds of three conversions.
	ina238 = chip{fullScale: 163, window: ina238Time, refresh: ina238Time, hidesShunt: true}
)

const ina238Time = 16 * 3 * 1052 * time.Microsecond

// chips holds the parts by their hwmon name.
var chips = map[string]chip{
	"ina219": ina219, "ina220": ina219,
	"ina226": ina226, "ina230": ina226, "ina231": ina226,
	"ina228": ina238, "ina237": ina238, "ina238": ina238, "sq52206": ina238,
}
