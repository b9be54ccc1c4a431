package command

import (
	"fmt"
	"regexp"
	"strconv"
)

// Labels finds readings by the words before them, as in `I1: 812.0 mA DC` and `{"Power":4.1}`.
type Labels struct {
	value, supply *regexp.Regexp
	volts         float64
	hasVolts      bool
}

// NewLabels looks for a value in the unit "A" or "W", and for the supply's voltage unless that label is empty.
func NewLabels(value, unit, supply string) *Labels {
	l := &Labels{value: labelled(value, unit)}
	if supply != "" {
		l.supply = labelled(supply, "V")
	}
	return l
}

// labelled matches a whole label and its number. Its groups are the number, the unit's prefix, and any other word
// that follows, which may be a wrong unit.
func labelled(label, unit string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\W)` + regexp.QuoteMeta(label) + `["':=\s]+([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)` +
		`(?: ?([pnuµμmk]?)` + unit + `\b|( ?[pnuµμmk]?(?:[AVW]|Wh|Ah)\b))?`)
}

var prefixes = map[string]float64{"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1, "k": 1e3}

func find(pattern *regexp.Regexp, line []byte) (float64, bool) {
	m := pattern.FindSubmatch(line)
	if m == nil || len(m[3]) > 0 {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(m[1]), 64)
	return x * prefixes[string(m[2])], err == nil
}

// translate appends "VOLTS,VALUE" or "VALUE" as a line, if the line has the value. The voltage is the latest one.
func (l *Labels) translate(text, line []byte) []byte {
	if l.supply != nil {
		if volts, ok := find(l.supply, line); ok {
			l.volts, l.hasVolts = volts, true
		}
	}
	switch value, ok := find(l.value, line); {
	case ok && l.supply == nil:
		return fmt.Appendf(text, "%.9f\n", value)
	case ok && l.hasVolts:
		return fmt.Appendf(text, "%.9f,%.9f\n", l.volts, value)
	}
	return text
}
