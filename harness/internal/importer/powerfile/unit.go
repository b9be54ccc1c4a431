package powerfile

import (
	"math"
	"regexp"
	"strings"
)

// A quantity is what a column holds. Its text is that of the flags that name
// the column and its unit.
type quantity string

const (
	timing  quantity = "time"
	power   quantity = "power"
	current quantity = "current"
	voltage quantity = "voltage"
	energy  quantity = "energy"
	// sensor is the output of a current sensor, in volts or an ADC's counts.
	sensor quantity = "sensor"
)

// A unit is factor × 10^exponent seconds, watts, amperes, volts or joules.
type unit struct {
	symbol   string
	of       quantity
	exponent int
	factor   int64
}

func (u unit) size() float64 { return float64(u.factor) * math.Pow10(u.exponent) }

// flag spells the unit as it is typed.
func (u unit) flag() string { return strings.Replace(u.symbol, "µ", "u", 1) }

var units = []unit{
	{"s", timing, 0, 1}, {"ms", timing, -3, 1}, {"µs", timing, -6, 1}, {"ns", timing, -9, 1},
	{"min", timing, 0, 60}, {"h", timing, 0, 3600}, {"days", timing, 0, 86400},
	{"W", power, 0, 1}, {"mW", power, -3, 1}, {"µW", power, -6, 1}, {"kW", power, 3, 1},
	{"A", current, 0, 1}, {"mA", current, -3, 1}, {"µA", current, -6, 1}, {"nA", current, -9, 1},
	{"V", voltage, 0, 1}, {"mV", voltage, -3, 1}, {"µV", voltage, -6, 1},
	{"J", energy, 0, 1}, {"mJ", energy, -3, 1}, {"µJ", energy, -6, 1}, {"kJ", energy, 3, 1},
	{"Wh", energy, 0, 3600}, {"mWh", energy, -3, 3600}, {"µWh", energy, -6, 3600}, {"kWh", energy, 3, 3600},
}

var (
	// Both the micro sign and the Greek letter occur, and "u" stands for them.
	prefixes  = strings.NewReplacer("µ", "u", "μ", "u", "micro", "u", "milli", "m", "nano", "n", "kilo", "k")
	unitNames = map[string]string{
		"millis": "ms", "micros": "us", "nanos": "ns", "minutes": "min", "hours": "h",
		"ws": "j", "mws": "mj", "vdc": "v", "mvdc": "mv", "madc": "ma", "uadc": "ua",
	}
	// "A DC" is a unit, and ADC is not.
	spelledOut = regexp.MustCompile(
		`^([munk]?)(?:(s)ec(?:ond)?s?|(w)atts?|(j)oules?|(?:(a)(?:mp(?:ere)?s?)?|(v)(?:olts?)?)(?: dc)?)$`)
)

// lookupUnit ignores case: nobody measures a board in megawatts.
func lookupUnit(name string) (unit, bool) {
	name = strings.ToLower(name)
	if short, ok := unitNames[name]; ok {
		name = short
	}
	name = prefixes.Replace(name)
	if m := spelledOut.FindStringSubmatch(name); m != nil {
		name = strings.Join(m[1:], "")
	}
	u, ok := unitsByName[name]
	return u, ok
}

func isUnit(name string) bool {
	_, ok := lookupUnit(name)
	return ok
}

var unitsByName = func() map[string]unit {
	byName := map[string]unit{}
	for _, u := range units {
		byName[prefixes.Replace(strings.ToLower(u.symbol))] = u
	}
	return byName
}()
