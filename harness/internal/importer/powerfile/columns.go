package powerfile

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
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
	mark     byte
	// shift is the power of ten that turns a cell into the integer that is kept.
	shift int
}

func (c *column) String() string {
	if c.name == "" {
		return fmt.Sprintf("column %d", c.index+1)
	}
	return fmt.Sprintf("column %d, %q", c.index+1, c.name)
}

// A chooser picks columns from a table.
type chooser struct {
	*table
	opts   Options
	labels []label
	taken  []int
}

func newChooser(t *table, opts Options) *chooser {
	ch := &chooser{table: t, opts: opts, labels: make([]label, len(t.shapes))}
	for i := range ch.labels {
		l := &ch.labels[i]
		if t.headings != nil {
			*l = readLabel(t.headings[i])
		}
		if _, u, _ := parseNumber(strings.ReplaceAll(t.rows[0][i], ",", ""), '.'); u.of != "" {
			l.of, l.unit = u.of, u
		}
		switch shape(t.shapes[i]) {
		case clock:
			*l = label{of: timing}
		case textual, date:
			*l = label{aside: true}
		}
	}
	return ch
}

// describe lists columns for an error.
func (ch *chooser) describe(indices []int) string {
	var names []string
	for _, i := range indices[:min(len(indices), 12)] {
		if ch.headings == nil {
			names = append(names, fmt.Sprintf("%d (%.30q, …)", i+1, ch.rows[0][i]))
		} else {
			names = append(names, fmt.Sprintf("%d %.40q", i+1, ch.headings[i]))
		}
	}
	return strings.Join(names, ", ")
}

func (ch *chooser) heading(i int) string {
	if ch.headings == nil {
		return ""
	}
	return ch.headings[i]
}

// describeAll lists every column, with a sample of those that cannot be used.
func (ch *chooser) describeAll() string {
	var names []string
	for i := range min(max(len(ch.shapes), len(ch.headings)), len(ch.rows[0]), 12) {
		name := ch.describe([]int{i})
		if s := shapeOf(ch.rows[0][i]); s != numeric && s != clock && ch.headings != nil {
			name += fmt.Sprintf(" (%.30q is neither a number nor a time such as 13:05:09 or 05:09.250)", ch.rows[0][i])
		}
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// free lists the columns of values that are not taken and satisfy keep.
func (ch *chooser) free(keep func(label) bool) (indices []int) {
	for i, l := range ch.labels {
		if s := shape(ch.shapes[i]); (s == numeric || s == clock) && !slices.Contains(ch.taken, i) && keep(l) {
			indices = append(indices, i)
		}
	}
	return indices
}

func (ch *chooser) unused() []int { return ch.free(func(label) bool { return true }) }

func (ch *chooser) holding(q quantity) []int {
	return ch.free(func(l label) bool { return l.of == q && !l.aside })
}

// named finds the column that the user asked for, by number or heading.
func (ch *chooser) named(name string, q quantity) (int, error) {
	unused := ch.unused()
	if n, err := strconv.Atoi(name); err == nil && slices.Contains(unused, n-1) {
		return n - 1, nil
	}
	for _, bare := range []bool{false, true} {
		matches := slices.DeleteFunc(slices.Clone(unused), func(i int) bool {
			if ch.headings == nil {
				return true
			}
			heading := ch.headings[i]
			if bare {
				heading = strings.TrimSpace(bracketed.ReplaceAllString(heading, ""))
			}
			return !strings.EqualFold(heading, name)
		})
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	return 0, fmt.Errorf("--%s-column %q does not name one column of numbers; the columns are %s",
		q, name, ch.describeAll())
}

// pick returns the column that the user named, or else the only one among the
// candidates, or nil if there is none.
func (ch *chooser) pick(q quantity, asked Column, candidates []int) (*column, error) {
	if asked.Name != "" {
		i, err := ch.named(asked.Name, q)
		if err != nil {
			return nil, err
		}
		candidates = []int{i}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	if len(candidates) > 1 {
		return nil, fmt.Errorf("several columns could be the %s: %s; choose one with --%s-column",
			q, ch.describe(candidates), q)
	}
	c := &column{index: candidates[0], of: q, name: ch.heading(candidates[0])}
	ch.taken = append(ch.taken, c.index)
	measures := q
	if q == sensor {
		measures = voltage
	}
	switch stated, ok := lookupUnit(asked.Unit); {
	case ok && stated.of == measures:
		c.unit, c.certain = stated, true
	case asked.Unit != "":
		return nil, fmt.Errorf("--%s-unit %q is not a unit of %s", q, asked.Unit, measures)
	case !utf8.ValidString(c.name):
		// The unreadable byte may be the µ of the unit.
		return nil, fmt.Errorf("the heading of %v is not UTF-8; save the file as UTF-8, or pass --%s-unit", c, q)
	case ch.labels[c.index].unit.of == measures:
		c.unit = ch.labels[c.index].unit
	case ch.labels[c.index].unit.of != "":
		return nil, fmt.Errorf("%v is in %s, which is no unit of %s; if the header is wrong, pass --%s-unit",
			c, ch.labels[c.index].unit.symbol, measures, q)
	}
	return c, ch.learnNotation(c)
}

// sensor is the output of a current sensor, in volts or an ADC's counts.
const sensor quantity = "sensor"

// learnNotation settles the decimal mark, and the digits that are kept.
func (ch *chooser) learnNotation(c *column) error {
	var own, all marks
	for i, row := range ch.rows {
		own.observe(row[c.index])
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
	_, c.cellUnit, _ = parseNumber(ch.rows[0][c.index], c.mark)

	c.shift = ch.decimalsToKeep(c)
	return nil
}

// decimalsToKeep takes as many as the first rows have, since zeros would only
// swell the recording, within five to seven digits of a typical value.
func (t *table) decimalsToKeep(c *column) int {
	var sizes []float64
	written := math.MinInt
	for _, row := range t.rows {
		if d, ok := c.parse(row[c.index]); ok && !isCode(d) {
			sizes, written = append(sizes, math.Abs(d.float())), max(written, -d.exponent)
		}
	}
	typical := stats.Quantile(sizes, 0.9)
	if !(typical > 1e-30 && typical < 1e30) {
		return 9
	}
	leading := int(math.Floor(math.Log10(typical)))
	return max(4-leading, min(6-leading, written))
}

// parse reads a cell of the column in the unit of its first.
func (c *column) parse(cell string) (decimal, bool) {
	d, u, ok := parseNumber(cell, c.mark)
	if u.of == "" {
		return d, ok
	}
	d.exponent += u.exponent - c.cellUnit.exponent
	return d, ok && u.of == c.cellUnit.of && u.seconds == c.cellUnit.seconds
}

func (t *table) values(c *column) (values []float64) {
	for _, row := range t.rows {
		if d, ok := c.parse(row[c.index]); ok {
			values = append(values, d.float())
		}
	}
	return values
}

// pickTime prefers numbers with a unit to a clock, which is often the coarser.
func (ch *chooser) pickTime() (*column, error) {
	candidates := ch.holding(timing)
	if i := slices.IndexFunc(candidates, func(i int) bool { return ch.labels[i].unit.of != "" }); i >= 0 {
		candidates = candidates[i:]
	} else if i := slices.IndexFunc(candidates, func(i int) bool { return shape(ch.shapes[i]) == clock }); i >= 0 {
		candidates = candidates[i:]
	} else if ch.rate() > 0 {
		candidates = nil
	}
	return ch.pick(timing, ch.opts.Time, candidates[:min(1, len(candidates))])
}

// pickReadings returns the column that power comes from, and the supply's
// voltage if that is needed and the file has it.
func (ch *chooser) pickReadings(fileName string) (reading, supply *column, err error) {
	o := ch.opts
	// A lone column without a telling name is what the flags say, or else what
	// the file's name says, as in Otii's "Main current - Arc.csv".
	if unused := ch.unused(); len(unused) == 1 && ch.labels[unused[0]] == (label{}) {
		stem, _, _ := strings.Cut(filepath.Base(fileName), ".")
		switch fromName := readLabel(stem).of; {
		case o.Power.Unit != "":
			ch.labels[unused[0]].of = power
		case o.Current.Unit != "":
			ch.labels[unused[0]].of = current
		case ch.headings != nil && strings.EqualFold(ch.headings[unused[0]], "value") && strings.Contains(stem, " "):
			ch.labels[unused[0]].of = fromName
		}
	}
	wantsCurrent := o.Current != Column{} || o.Voltage != Column{} || o.Volts != 0 && len(ch.holding(current)) > 0
	switch {
	case o.Curve != nil:
		reading, err = ch.pickSensor()
	case o.Power != Column{} || !wantsCurrent && len(ch.holding(power)) > 0:
		if reading, err = ch.pick(power, o.Power, ch.holding(power)); reading != nil {
			return reading, nil, err
		}
	default:
		reading, err = ch.pick(current, o.Current, ch.holding(current))
	}
	if err != nil {
		return nil, nil, err
	}
	if reading == nil {
		return nil, nil, fmt.Errorf("no column is known to hold power or current; "+
			"name one with --power-column or --current-column, "+
			"or for a current sensor's output pass --sensor and --sensor-column. The columns are %s", ch.describeAll())
	}
	if o.Volts != 0 {
		return reading, nil, nil
	}
	if supply, err = ch.pick(voltage, o.Voltage, ch.holding(voltage)); supply == nil && err == nil {
		err = fmt.Errorf("%v gives current, and no column gives the voltage: pass --volts, such as --volts 5.1, "+
			"or --voltage-column", reading)
	}
	return reading, supply, err
}

func (ch *chooser) pickSensor() (*column, error) {
	candidates := ch.holding(voltage)
	if len(candidates) == 0 {
		candidates = ch.unused()
	}
	if supply, err := ch.named(ch.opts.Voltage.Name, voltage); ch.opts.Voltage.Name != "" && err == nil {
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return i == supply })
	}
	return ch.pick(sensor, ch.opts.Sensor, candidates)
}
