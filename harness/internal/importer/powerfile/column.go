package powerfile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"leadfoot/internal/stats"
)

// A column is one that the import uses.
type column struct {
	index int
	name  string
	// of gives the column's flags their names.
	of quantity
	// unit is zero until it is known, and certain if the user stated it.
	unit    unit
	certain bool
	// cellUnit is the unit written in the cells themselves, if there is one.
	cellUnit unit
	// unitAt is the place of the column that holds each cell's unit, or zero.
	unitAt int
	mark   byte
	// shift is the power of ten that turns a cell into the integer that is kept.
	shift int
}

func (c *column) String() string {
	if c.name == "" {
		return fmt.Sprintf("column %d", c.index+1)
	}
	return fmt.Sprintf("column %d, %q", c.index+1, c.name)
}

func (c *column) describe() string {
	return fmt.Sprintf("%s: %v, %s", c.of, c, cmp.Or(c.unit.symbol, "as it stands"))
}

// column prepares to read a quantity from the column at index i.
func (ch *chooser) column(i int, q quantity, asked Column) (*column, error) {
	c := &column{index: i, of: q, name: ch.heading(i), unitAt: ch.unitColumn(i)}
	measures := q
	if q == sensor {
		measures = voltage
	}
	if err := ch.learnNotation(c); err != nil {
		return nil, err
	}
	// A unit that changes from row to row is the meter's own, and no flag can stand in for it.
	changesUnit := c.cellUnit.of == measures && slices.ContainsFunc(ch.rows, func(row []string) bool {
		_, u, _ := parseNumber(c.cell(row), c.mark)
		return u.of == measures && u != c.cellUnit
	})
	switch stated, ok := lookupUnit(asked.Unit); {
	case ok && stated.of == measures && changesUnit:
		c.unit, c.certain = c.cellUnit, true
	case ok && stated.of == measures:
		c.unit, c.certain = stated, true
	case asked.Unit != "":
		return nil, fmt.Errorf("--%s-unit %q is not a unit of %s", q, asked.Unit, measures)
	case !utf8.ValidString(c.name):
		// The unreadable byte may be the µ of the unit.
		return nil, fmt.Errorf("the heading of %v is not UTF-8; save the file as UTF-8, or pass --%s-unit", c, q)
	case ch.labels[i].unit.of == measures:
		c.unit = ch.labels[i].unit
	case ch.labels[i].unit.of != "":
		u := ch.labels[i].unit
		return nil, fmt.Errorf("%v is in %s, which is no unit of %s; name it with --%s-column, "+
			"or if the header is wrong, pass --%s-unit", c, u.symbol, measures, u.of, q)
	}
	return c, nil
}

// unitColumn returns the place of the column that holds the units of the numbers at index i, or zero.
func (ch *chooser) unitColumn(i int) int {
	at := i + 1
	if value := strings.ToLower(ch.heading(i)); value == "value" || value == "reading" {
		at = max(at, slices.IndexFunc(ch.headings, func(h string) bool { return strings.EqualFold(h, "unit") }))
	}
	heading := strings.ToLower(ch.heading(at))
	if ch.shape(i) != numeric || ch.shape(at) != textual || heading != "" && !strings.Contains(heading, "unit") {
		return 0
	}
	first := ch.rows[:min(len(ch.rows), 100)]
	units := 0
	for _, row := range first {
		if isUnit(cellAt(row, at)) {
			units++
		}
	}
	if 10*units < 9*len(first) {
		return 0
	}
	return at
}

func (ch *chooser) isUnitColumn(i int) bool {
	for other := range min(i, len(ch.shapes)) {
		if ch.unitColumn(other) == i {
			return true
		}
	}
	return false
}

// learnNotation settles the decimal mark, and the digits that are kept.
func (ch *chooser) learnNotation(c *column) error {
	var own, all marks
	for i, row := range ch.rows {
		if own.point+own.comma < 200 {
			own.observe(row[c.index])
		}
		for _, cell := range row[:min(len(row), len(ch.shapes))] {
			if i < 200 {
				all.observe(cell)
			}
		}
	}
	c.mark = cmp.Or(ch.opts.DecimalMark, own.mark(), all.mark())
	if c.mark == 0 && own.doubtful != "" && ch.sep != ';' {
		return fmt.Errorf("%q in %v may have a decimal comma or a thousands mark; "+
			"pass --decimal comma or --decimal point", own.doubtful, c)
	} else if c.mark == 0 && own.doubtful != "" {
		c.mark = ','
	}
	c.mark = cmp.Or(c.mark, '.')
	_, c.cellUnit, _ = parseNumber(c.cell(ch.rows[0]), c.mark)

	c.shift = ch.decimalsToKeep(c)
	return nil
}

// decimalsToKeep takes as many as the first rows have, since zeros would only
// swell the recording, within five to seven digits of a typical value.
func (t *table) decimalsToKeep(c *column) int {
	var sizes []float64
	for _, row := range t.rows {
		if d, ok := c.read(row); ok && !isCode(d) {
			sizes = append(sizes, math.Abs(d.float()))
		}
	}
	typical := stats.Quantile(sizes, 0.9)
	if !(typical > 1e-30 && typical < 1e30) {
		return 9
	}
	leading := int(math.Floor(math.Log10(typical)))
	return max(4-leading, min(6-leading, t.decimalsWritten(c)))
}

func (t *table) decimalsWritten(c *column) int {
	written := -30
	for _, row := range t.rows {
		if d, ok := c.read(row); ok && !isCode(d) {
			written = max(written, -d.exponent)
		}
	}
	return written
}

// cell returns the column's cell in a row, with its unit if that stands apart.
func (c *column) cell(row []string) string {
	if c.unitAt > 0 {
		return cellAt(row, c.index) + " " + cellAt(row, c.unitAt)
	}
	return cellAt(row, c.index)
}

// read returns the column's number in a row, in the unit of its first.
func (c *column) read(row []string) (decimal, bool) {
	d, u, ok := parseNumber(c.cell(row), c.mark)
	if u.of == "" {
		return d, ok
	}
	first := cmp.Or(c.cellUnit, c.unit)
	d.exponent += u.exponent - first.exponent
	return d, ok && u.of == first.of && u.factor == first.factor
}

func (t *table) values(c *column) (values []float64) {
	for _, row := range t.rows {
		if d, ok := c.read(row); ok {
			values = append(values, d.float())
		}
	}
	return values
}
