package lines

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Quantity is what a column holds.
type Quantity int

// The quantities. Those from Amps on are a sample's Raw.
const (
	skipped Quantity = iota
	stamp
	supply
	Amps
	Watts
	// SensorVolts and SensorCounts are a Hall sensor's output.
	SensorVolts
	SensorCounts
)

type column struct {
	name     string
	quantity Quantity
	// unit is the size of 1 in nanoseconds, volts, amperes or watts. No real
	// reading is larger than limit of those.
	unit, limit float64
}

var columns = []column{
	{"s", stamp, 1e9, 4e18}, {"ms", stamp, 1e6, 4e18}, {"us", stamp, 1e3, 4e18}, {"ns", stamp, 1, 4e18},
	{"volts", supply, 1, 100}, {"mv", supply, 1e-3, 100},
	{"amps", Amps, 1, 100}, {"ma", Amps, 1e-3, 100},
	{"watts", Watts, 1, 2000}, {"mw", Watts, 1e-3, 2000},
	{"adc", SensorVolts, 1, 6}, {"adcmv", SensorVolts, 1e-3, 6}, {"counts", SensorCounts, 1, 1 << 32},
	{name: "skip"},
}

// RawPerUnit is a sample's Raw or Aux when its column reads 1.
const RawPerUnit = 1e6

// DefaultColumns is the line MICROSECONDS,VOLTS,AMPS.
const DefaultColumns = "us+volts+amps"

const maxColumns = 24

// A Format says what a line's columns hold.
type Format struct {
	text    string
	columns []column
	// Value is the quantity of a sample's Raw, and Unit the size of 1 in its column.
	Value Quantity
	Unit  float64
	// SupplyUnit is zero if no column holds the supply's voltage.
	SupplyUnit float64
	stampUnit  float64
}

// ParseFormat reads column names that are joined by "+".
func ParseFormat(text string) (Format, error) {
	f := Format{text: strings.ToLower(text)}
	var count [Amps + 1]int
	for name := range strings.SplitSeq(f.text, "+") {
		i := slices.IndexFunc(columns, func(c column) bool { return c.name == strings.TrimSpace(name) })
		if i < 0 {
			var names []string
			for _, c := range columns {
				names = append(names, c.name)
			}
			return f, fmt.Errorf("columns: none is called %q; join these with +: %s", name, strings.Join(names, ", "))
		}
		c := columns[i]
		f.columns = append(f.columns, c)
		switch count[min(c.quantity, Amps)]++; {
		case c.quantity == stamp:
			f.stampUnit = c.unit
		case c.quantity == supply:
			f.SupplyUnit = c.unit
		case c.quantity >= Amps:
			f.Value, f.Unit = c.quantity, c.unit
		}
	}
	if count[Amps] != 1 || count[stamp] > 1 || count[supply] > 1 || len(f.columns) > maxColumns {
		return f, errors.New("columns: want one of current, power or the sensor's output, " +
			"and at most one each of time and volts; name every other column skip")
	}
	return f, nil
}

func (f Format) String() string { return f.text }

// A record is one line's content.
type record struct {
	stamp    time.Duration
	raw, aux int64
}

// A parser reads lines, and learns the device's usualDecimals so that it can refuse a
// line that noise has turned into another number.
type parser struct {
	Format
	// unsummed is how many more lines are refused for lacking a checksum. It runs
	// out, since noise can fake one.
	unsummed      int
	usualDecimals [maxColumns]usualDecimals
}

// usualDecimals is the number of decimals that a column always has, if it does.
type usualDecimals struct {
	decimals, run int
	// padded is set when a trailing zero has shown that the width is deliberate.
	padded bool
	// strays counts the lines in a row that have differed.
	strays int
}

// fits reports whether a number is written as the column's numbers are.
func (h *usualDecimals) fits(field []byte) bool {
	decimals := 0
	if point := bytes.IndexByte(field, '.'); point >= 0 {
		decimals = len(field) - point - 1
	}
	if decimals == h.decimals {
		h.run, h.strays = min(h.run+1, 100), 0
		h.padded = h.padded || decimals >= 2 && field[len(field)-1] == '0'
		return true
	}
	if h.strays++; h.padded && h.run >= 20 && h.strays < 5 {
		return false
	}
	*h = usualDecimals{decimals: decimals}
	return true
}

func isSeparator(c byte) bool { return c == ',' || c == ';' || c == ' ' || c == '\t' }

// parse reads a line without its ending, and does not allocate if it is sound.
func (p *parser) parse(line []byte) (r record, ok bool) {
	if line, ok = p.checksum(line); !ok {
		return r, false
	}
	for i, c := range p.columns {
		var field []byte
		if field, line = nextField(line); len(field) == 0 {
			return r, false
		}
		if c.quantity == skipped {
			continue
		}
		x, err := strconv.ParseFloat(string(field), 64)
		if err != nil || !(math.Abs(x*c.unit) <= c.limit) || !p.usualDecimals[i].fits(field) {
			return r, false
		}
		switch c.quantity {
		case stamp:
			r.stamp = time.Duration(math.Round(x * c.unit))
		case supply:
			r.aux = int64(math.Round(x * RawPerUnit))
		default:
			r.raw = int64(math.Round(x * RawPerUnit))
		}
	}
	extra, _ := nextField(line)
	return r, len(extra) == 0
}

func nextField(line []byte) (field, rest []byte) {
	start := 0
	for start < len(line) && isSeparator(line[start]) {
		start++
	}
	end := start
	for end < len(line) && !isSeparator(line[end]) {
		end++
	}
	return line[start:end], line[end:]
}

// checksum verifies and removes an ending of "*" and the line's XOR in hex.
func (p *parser) checksum(line []byte) ([]byte, bool) {
	body, hex, found := bytes.Cut(line, []byte("*"))
	if !found {
		p.unsummed = max(p.unsummed-1, 0)
		return line, p.unsummed == 0
	}
	want, err := strconv.ParseUint(string(hex), 16, 8)
	for _, c := range body {
		want ^= uint64(c)
	}
	if err != nil || want != 0 {
		return nil, false
	}
	p.unsummed = 8
	return body, true
}
