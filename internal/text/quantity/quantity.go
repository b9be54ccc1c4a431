// Package quantity reads a number with its unit, as load generators print it and as users type it. Call [Parse].
package quantity

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Unit is what a quantity is stored in, whatever unit it was written in.
type Unit string

// The units. A Fraction is written as a percentage, so 5% is 0.05.
const (
	None     Unit = ""
	Seconds  Unit = "s"
	Bytes    Unit = "B"
	Fraction Unit = "fraction"
)

// Words names what the unit measures, as in "a time".
func (u Unit) Words() string {
	return map[Unit]string{None: "a plain number", Seconds: "a time", Bytes: "a size", Fraction: "a percentage"}[u]
}

// A Quantity is a number of its unit.
type Quantity struct {
	Value float64 `json:"value"`
	Unit  Unit    `json:"unit,omitempty"`
}

// units has the size of each unit. A megabyte is 2²⁰ bytes, as it is in wrk, in gctrace and in our reports. The m is
// for minutes, as in Go and wrk.
var units = func() map[string]Quantity {
	all := map[string]Quantity{}
	for names, q := range map[string]Quantity{
		"ns": {1e-9, Seconds}, "us µs μs usec": {1e-6, Seconds}, "ms msec": {1e-3, Seconds},
		"s sec secs second seconds": {1, Seconds}, "m min": {60, Seconds}, "h": {3600, Seconds},
		"B bytes": {1, Bytes}, "kB KB KiB": {1 << 10, Bytes}, "MB MiB": {1 << 20, Bytes},
		"GB GiB": {1 << 30, Bytes}, "TB TiB": {1 << 40, Bytes},
		"%": {0.01, Fraction}, "k K": {1e3, None}, "M": {1e6, None}, "G": {1e9, None},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = q
		}
	}
	return all
}()

// written admits commas only between thousands, where they cannot be meant as a decimal mark. It passes over the
// second half of a rate, as in MB/s.
var written = regexp.MustCompile(
	`^([-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)[ \t]*([\pL%]*)(?:/\pL+)?$`)

// ErrSyntax is the error of [Parse].
var ErrSyntax = errors.New("it is not a number with a known unit, such as 1,200 or 3.5ms, 1m2s, 64MiB or 99%")

// Parse reads a number and perhaps a unit. It passes over space around them, and punctuation after them.
func Parse(text string) (Quantity, error) {
	text = strings.TrimRight(strings.TrimSpace(text), ",;.")
	parts := written.FindStringSubmatch(text)
	if parts == nil {
		d, err := time.ParseDuration(text)
		if err != nil {
			return Quantity{}, ErrSyntax
		}
		return Quantity{d.Seconds(), Seconds}, nil
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(parts[1], ",", ""), 64)
	unit, known := units[parts[2]]
	if parts[2] == "" {
		unit, known = Quantity{1, None}, true
	}
	// Dividing makes 200ms and 0.2s the same number, which multiplying by a rounded thousandth would not.
	value := number * unit.Value
	if known && unit.Value < 1 {
		value = number / math.Round(1/unit.Value)
	}
	if err != nil || !known || math.IsInf(value, 0) {
		return Quantity{}, ErrSyntax
	}
	return Quantity{value, unit.Unit}, nil
}

// unitAhead matches a word that may be a unit, or the rest of a time such as 1m2s. After a space, most single
// letters are too likely to mean something else.
var unitAhead = regexp.MustCompile(`^(?:\pL+(?:[\d.]+\pL+)*| ?%| (?:s|B|\pL{2,})\b)`)

// ParseBefore is like [Parse]. If the text is a bare number, it also takes a unit from the start of what follows.
func ParseBefore(text, following string) (Quantity, error) {
	endsInDigit := strings.TrimRight(text, "0123456789") != text
	if q, err := Parse(text + unitAhead.FindString(following)); err == nil && endsInDigit {
		return q, nil
	}
	return Parse(text)
}
