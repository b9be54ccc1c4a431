package powerfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A quantity is what a column holds. Its text is that of the flags that name
// the column and its unit.
type quantity string

const (
	timing  quantity = "time"
	power   quantity = "power"
	current quantity = "current"
	voltage quantity = "voltage"
)

// A unit is 10^exponent seconds, watts, amperes or volts.
type unit struct {
	symbol   string
	of       quantity
	exponent int
	// seconds is the length of a unit of time that is no power of ten, or else 1.
	seconds int64
}

var units = []unit{
	{"s", timing, 0, 1}, {"ms", timing, -3, 1}, {"µs", timing, -6, 1}, {"ns", timing, -9, 1},
	{"min", timing, 0, 60}, {"h", timing, 0, 3600}, {"days", timing, 0, 86400},
	{"W", power, 0, 1}, {"mW", power, -3, 1}, {"µW", power, -6, 1}, {"kW", power, 3, 1},
	{"A", current, 0, 1}, {"mA", current, -3, 1}, {"µA", current, -6, 1}, {"nA", current, -9, 1},
	{"V", voltage, 0, 1}, {"mV", voltage, -3, 1}, {"µV", voltage, -6, 1},
}

var (
	// Both the micro sign and the Greek letter occur, and "u" stands for them.
	prefixes  = strings.NewReplacer("µ", "u", "μ", "u", "micro", "u", "milli", "m", "nano", "n", "kilo", "k")
	unitNames = map[string]string{
		"millis": "ms", "micros": "us", "nanos": "ns", "minutes": "min", "hours": "h",
	}
	spelledOut = regexp.MustCompile(`^([munk]?)(?:(s)ec(?:ond)?s?|(w)atts?|(a)mp(?:ere)?s?|(v)olts?|([av]) ?dc)$`)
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

var unitsByName = func() map[string]unit {
	byName := map[string]unit{}
	for _, u := range units {
		byName[prefixes.Replace(strings.ToLower(u.symbol))] = u
	}
	return byName
}()

var (
	quantityWords = map[string]quantity{
		"time": timing, "timestamp": timing, "datetime": timing, "elapsed": timing, "runtime": timing, "uptime": timing,
		"epoch": timing, "ts": timing, "t": timing, "zeit": timing, "unixtime": timing,
		"power": power, "pwr": power, "p": power, "leistung": power,
		"current": current, "curr": current, "i": current, "strom": current,
		"voltage": voltage, "vbus": voltage, "vin": voltage, "u": voltage, "spannung": voltage,
	}
	// sideWords mark a column that is about the quantity and is not the quantity.
	sideWords = []string{"shunt", "shuntvoltage", "min", "max", "peak", "std", "limit", "factor", "delta", "interval"}
	// otherUnits may follow a quantity's name, and must not pass for no unit.
	otherUnits = []string{
		"dbm", "db", "%", "wh", "mwh", "kwh", "ah", "mah", "j", "mj", "counts", "raw", "lsb", "adc", "ticks",
	}

	bracketed = regexp.MustCompile(`[(\[{]\s*([^)\]}]*?)\s*[)\]}]`)
	camelHump = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu})`)
	glued     = regexp.MustCompile(`^(?:bus|load|supply|input)?(time(?:stamp)?|power|current|voltage)(.*)$`)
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
	for _, m := range bracketed.FindAllStringSubmatch(heading, -1) {
		if u, ok := lookupUnit(m[1]); ok {
			l.unit = u
		}
		l.aside = l.aside || slices.Contains(otherUnits, strings.ToLower(m[1]))
	}
	name := strings.TrimSpace(bracketed.ReplaceAllString(heading, " "))
	if u, ok := lookupUnit(name); ok && l.unit.of == "" && name != "min" {
		return label{of: u.of, unit: u}
	}
	words := wordsOf(name)
	for _, w := range words {
		// A single letter names a quantity only at the start, as in "I (mA)".
		if q := quantityWords[w]; q != "" && (len(w) > 1 || w == words[0] && l.of == "") && l.of != timing {
			l.of = q
		}
		l.aside = l.aside || slices.Contains(sideWords, w) || slices.Contains(otherUnits, w)
	}
	if l.unit.of == "" && len(words) > 1 {
		last := words[len(words)-1]
		// "Channel A" is not in amperes, but "main_a" and "current A" are.
		u, ok := lookupUnit(last)
		if ok && (u.of == l.of || l.of == "" && (len(last) > 1 || strings.ContainsAny(name, "_/"))) {
			l.unit = u
		}
	}
	if l.unit.of != "" {
		l.of = l.unit.of
	}
	return l
}

func wordsOf(name string) (words []string) {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "$1 $2"))
	for _, w := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		m := glued.FindStringSubmatch(w)
		if m == nil {
			words = append(words, w)
		} else if _, isUnit := lookupUnit(m[2]); isUnit && m[2] != "s" {
			words = append(words, m[1], m[2])
		} else if m[2] == "" || m[2] == "s" {
			words = append(words, m[1])
		} else {
			words = append(words, w)
		}
	}
	return words
}
