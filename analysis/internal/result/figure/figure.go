// Package figure writes quantities for people: with a prefix that suits their
// size, and no more digits than they are good for.
package figure

import (
	"math"
	"strconv"
	"strings"
)

// Unknown stands in a table for what is not known.
const Unknown = "-"

var prefixes = []struct {
	name string
	size float64
}{{"G", 1e9}, {"M", 1e6}, {"k", 1e3}, {"", 1}, {"m", 1e-3}, {"µ", 1e-6}, {"n", 1e-9}, {"p", 1e-12}}

func prefix(x float64) (string, float64) {
	for _, p := range prefixes {
		if math.Abs(x) >= 0.9995*p.size {
			return p.name, p.size
		}
	}
	return "", 1
}

// decimals is the number of places that give x the wanted significant digits.
func decimals(x float64, digits int) int {
	if x == 0 || math.IsInf(x, 0) || math.IsNaN(x) {
		return 0
	}
	roundsUp := 1 - 0.5*math.Pow10(-digits)
	return max(0, digits-1-int(math.Floor(math.Log10(math.Abs(x)/roundsUp))))
}

// Number writes x to three significant digits, or more if it is above 999.
func Number(x float64) string { return strconv.FormatFloat(x, 'f', decimals(x, 3), 64) }

// SI writes x to three digits with a prefixed unit, as in "41.2 mJ". What is left of subtracting equal figures is zero.
func SI(x float64, unit string) string {
	if math.Abs(x) < 1e-13 {
		x = 0
	}
	name, size := prefix(x)
	return Number(x/size) + " " + name + unit
}

// Seconds is like [SI], but has no kiloseconds.
func Seconds(s float64) string {
	if math.Abs(s) >= 1 {
		return Number(s) + " s"
	}
	return SI(s, "s")
}

// Bytes writes a size as gctrace does, where a megabyte is 2²⁰ bytes.
func Bytes(n int64) string {
	if mb := float64(n) / (1 << 20); n%(1<<20) != 0 {
		return strconv.FormatFloat(mb, 'f', min(2, decimals(mb, 3)), 64) + " MB"
	}
	return strconv.FormatInt(n>>20, 10) + " MB"
}

// Hertz writes a clock frequency as policies name it, as in "900 MHz".
func Hertz(hz float64) string {
	return strconv.FormatFloat(math.Round(hz/1e5)/10, 'f', -1, 64) + " MHz"
}

// Percent writes a fraction to two digits, and never rounds a part to the whole.
func Percent(fraction float64) string {
	p := 100 * fraction
	switch {
	case p > 0 && p < 0.01:
		return "<0.01%"
	case p >= 99.5 && p < 100:
		return strconv.FormatFloat(math.Floor(10*p)/10, 'f', 1, 64) + "%"
	}
	return strconv.FormatFloat(p, 'f', min(2, decimals(p, 2)), 64) + "%"
}

// Within writes x and the half-width of its interval in one unit and to the
// same place, as in "41.2 ± 0.7 mJ". It gives x three to five digits. A zero that is exact has no interval.
func Within(x, half float64, unit string) string {
	if x == 0 && half == 0 {
		return SI(0, unit)
	}
	name, size := prefix(max(math.Abs(x), half))
	if size == 1e3 && half < size {
		name, size = "", 1 // A narrow interval would be all zeros in kilojoules.
	}
	x, half = x/size, half/size
	places := min(max(decimals(half, 1), decimals(max(math.Abs(x), half), 3)), decimals(x, 5))
	if half == 0 {
		places = decimals(x, 4)
	}
	// An interval is never rounded down to nothing.
	half = max(half, math.Pow10(-places))
	return strconv.FormatFloat(x, 'f', places, 64) + " ± " + strconv.FormatFloat(half, 'f', places, 64) + " " + name +
		unit
}

// Between writes two bounds to as many places as [Number] gives x, as in "380 to 450".
func Between(low, high, x float64) string {
	places := decimals(x, 3)
	return strconv.FormatFloat(low, 'f', places, 64) + " to " + strconv.FormatFloat(high, 'f', places, 64)
}

// Count writes n of a thing, as in "1 cycle" and "12,000 cycles".
func Count(n int64, thing string) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && n > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 && thing != "" {
		thing += "s"
	}
	return strings.TrimSpace(digits + " " + thing)
}

// Unit returns the prefixed unit that suits values up to x, and its size.
func Unit(x float64, unit string) (name string, size float64) {
	if name, size = prefix(x); unit == "s" && size > 1 {
		return unit, 1
	}
	return name + unit, size
}
