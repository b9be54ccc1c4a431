package powerfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	quantityWords = map[string]quantity{
		"time": timing, "timestamp": timing, "datetime": timing, "elapsed": timing, "runtime": timing, "uptime": timing,
		"epoch": timing, "ts": timing, "t": timing, "zeit": timing, "unixtime": timing, "stamp": timing,
		"power": power, "pwr": power, "p": power, "leistung": power, "pbus": power, "apower": power,
		"current": current, "curr": current, "i": current, "strom": current, "ibus": current, "iin": current,
		"iout": current, "voltage": voltage, "vbus": voltage, "vin": voltage, "vout": voltage, "u": voltage,
		"spannung": voltage, "energy": energy, "energie": energy, "nrg": energy,
	}
	// plainWords may follow a quantity's name without changing what it means, as in power_avg.
	plainWords = []string{
		"avg", "average", "mean", "now", "input", "in", "out", "draw", "value", "reading", "consumption", "usage",
		"total", "instant", "rms", "dc",
	}
	// sideWords mark a column that is about the quantity and is not the quantity. dp and dn are USB's data lines.
	sideWords = []string{
		"shunt", "shuntvoltage", "min", "max", "peak", "std", "stdev", "stddev", "limit", "factor", "delta", "interval",
		"set", "setpoint", "range", "target", "threshold", "apparent", "reactive", "dp", "dn", "dm",
	}
	// otherUnits may follow a quantity's name, and must not pass for no unit.
	otherUnits = []string{"dbm", "db", "%", "ah", "mah", "counts", "raw", "lsb", "adc", "ticks", "va", "var"}
	// inputWords may stand before a letter that names an input, as in channel_a.
	inputWords = []string{"channel", "chan", "ch", "input", "port", "phase", "probe", "adc", "ain"}

	bracketed = regexp.MustCompile(`[(\[{]\s*([^)\]}]*?)\s*[)\]}]`)
	camelHump = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu})`)
	dataLine  = regexp.MustCompile(`^d(?:ata ?)?[-+]`)
	glued     = regexp.MustCompile(`^(?:bus|load|supply|input)?(time(?:stamp)?|power|current|voltage|energy)(.*)$`)
)

// A label is what a column's heading says.
type label struct {
	of   quantity
	unit unit
	// aside is set for a column that is used only when asked for.
	aside bool
}

func readLabel(heading string) label {
	var l label
	var notes []string
	for _, m := range bracketed.FindAllStringSubmatch(heading, -1) {
		if u, ok := lookupUnit(m[1]); ok && l.unit.of == "" {
			l.unit = u
		} else {
			notes = append(notes, strings.ToLower(m[1]))
		}
	}
	name := strings.TrimSpace(bracketed.ReplaceAllString(heading, " "))
	words := wordsOf(name)
	if u, ok := lookupUnit(name); ok && l.unit.of == "" && name != "min" {
		l.unit, words = u, nil
	}
	l.of = quantityIn(words)
	if at := unitAmong(words, l.of, strings.ContainsAny(name, "_/.")); l.unit.of == "" && at >= 0 {
		l.unit, _ = lookupUnit(words[at])
		words = slices.Delete(words, at, at+1)
	}
	hasAny := func(list []string) bool {
		return slices.ContainsFunc(slices.Concat(words, notes), func(w string) bool { return slices.Contains(list, w) })
	}
	l.aside = hasAny(sideWords) || l.unit.of == "" && hasAny(otherUnits)
	switch {
	case l.unit.of != "":
		l.of = l.unit.of
	case l.of != timing && !endsInQuantity(words), len(words) == 1 && len(words[0]) == 1 && notes != nil:
		l.of = "" // These are such as power_state, and T (°C).
	}
	return l
}

// quantityIn takes a single letter for a quantity only at the start, as in "I (mA)".
func quantityIn(words []string) (of quantity) {
	for i, w := range words {
		if q := quantityWords[w]; q != "" && (len(w) > 1 || i == 0) && of != timing {
			of = q
		}
	}
	return of
}

func endsInQuantity(words []string) bool {
	for _, w := range slices.Backward(words) {
		if !slices.Contains(plainWords, w) {
			return quantityWords[w] != "" && (len(w) > 1 || len(words) == 1) || isUnit(w)
		}
	}
	return false
}

// unitAmong returns the place of the word that is the unit, or -1. "Channel A" is not in amperes, but "current A"
// is, and so is "main_a", whose words are joined.
func unitAmong(words []string, of quantity, joined bool) int {
	for i, w := range slices.Backward(words) {
		u, ok := lookupUnit(w)
		if !ok || i == 0 && len(w) == 1 || i > 0 && len(w) == 1 && slices.Contains(inputWords, words[i-1]) {
			continue
		}
		isLast := i == len(words)-1
		if u.of == of || isLast && (of == "" && (len(w) > 1 || joined) || of == power && u.of == energy) {
			return i
		}
	}
	return -1
}

// wordsOf drops numbers, also from the end of a word. A letter keeps its number, so that A0 is no unit.
func wordsOf(name string) (words []string) {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "$1 $2"))
	if strings.HasPrefix(name, "d") {
		name = dataLine.ReplaceAllString(name, "dp ")
	}
	isBetween := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, w := range strings.FieldsFunc(name, isBetween) {
		if stem := strings.TrimRight(w, "0123456789"); len(stem) != 1 {
			w = stem
		}
		switch m := glued.FindStringSubmatch(w); {
		case w == "":
		case m != nil && (m[2] == "" || m[2] == "s"):
			words = append(words, m[1])
		case m != nil && isUnit(m[2]):
			words = append(words, m[1], m[2])
		default:
			words = append(words, w)
		}
	}
	return words
}
