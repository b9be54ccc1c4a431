package powerfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A chooser picks columns from a table.
type chooser struct {
	*table
	opts   Options
	labels []label
	taken  []int
}

func newChooser(t *table, opts Options) *chooser {
	ch := &chooser{table: t, opts: opts, labels: make([]label, t.width)}
	for i := range ch.labels {
		switch ch.shape(i) {
		case clock:
			ch.labels[i] = label{of: timing}
		case numeric:
			ch.labels[i] = ch.labelOf(i)
		default:
			ch.labels[i] = label{aside: true}
		}
	}
	ch.keepOwnTime()
	return ch
}

// keepOwnTime is for a table in which each series has a column of times before it, all under one heading. It sets
// aside those of the other series.
func (ch *chooser) keepOwnTime() {
	times := ch.holding(timing)
	differs := func(i int) bool { return ch.heading(i) == "" || ch.heading(i) != ch.heading(times[0]) }
	if len(times) < 2 || slices.ContainsFunc(times, differs) {
		return
	}
	readings := slices.Concat(ch.holding(power), ch.holding(current), ch.holding(energy))
	o := ch.opts
	if name := cmp.Or(o.Power.Name, o.Current.Name, o.Energy.Name, o.Sensor.Name); name != "" {
		i, _ := ch.named(name, power) // A wrong name is reported when the reading is picked.
		readings = []int{i}
	}
	if len(readings) == 0 {
		return
	}
	after, _ := slices.BinarySearch(times, readings[0])
	for n, i := range times {
		ch.labels[i].aside = after > 0 && n != after-1
	}
}

// labelOf reads a column's heading, and the unit in its cells.
func (ch *chooser) labelOf(i int) label {
	heading := ch.heading(i)
	l := readLabel(heading)
	// Beside "Current B", the A of "Current A" names an input.
	if stem, isA := strings.CutSuffix(strings.ToLower(heading), "a"); isA && l.unit.symbol == "A" &&
		slices.ContainsFunc(ch.headings, func(h string) bool { return strings.EqualFold(h, stem+"b") }) {
		l = readLabel(stem)
	}
	cell := (&column{index: i, unitAt: ch.unitColumn(i)}).cell(ch.rows[0])
	if _, u, _ := parseNumber(strings.ReplaceAll(cell, ",", ""), '.'); u.of != "" {
		// A cell that never changes is a setting, such as 2W for two wires, unless the heading says otherwise.
		_, changes := ch.namesIn(i)
		l.aside = l.aside || changes == 0 && l.of != u.of && u.of != voltage
		l.of, l.unit = u.of, u
	}
	return l
}

// describe lists columns for an error.
func (ch *chooser) describe(indices []int) string {
	var names []string
	for _, i := range indices[:min(len(indices), 40)] {
		if ch.headings == nil {
			names = append(names, fmt.Sprintf("%d (%.30q, …)", i+1, cellAt(ch.rows[0], i)))
		} else {
			names = append(names, fmt.Sprintf("%d %.40q", i+1, ch.heading(i)))
		}
	}
	return strings.Join(names, ", ")
}

func (ch *chooser) heading(i int) string { return cellAt(ch.headings, i) }

// describeAll lists every column, with a sample of those that cannot be used.
func (ch *chooser) describeAll() string {
	var names []string
	for i := range min(max(len(ch.shapes), len(ch.headings)), len(ch.rows[0]), 40) {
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
		if s := ch.shape(i); (s == numeric || s == clock) && !slices.Contains(ch.taken, i) && keep(l) {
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
			firstWord, _, _ := strings.Cut(heading, " ")
			isFirstWord := bare && strings.Contains(name, "_") && firstWord == name
			return !strings.EqualFold(heading, name) && !isFirstWord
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
	ch.taken = append(ch.taken, candidates[0])
	return ch.column(candidates[0], q, asked)
}
