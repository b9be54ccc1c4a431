package powerfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"leadfoot/internal/text/textfile"
)

// Readings returns the numbers in one column of a table, as they stand, and the
// lines that held none. name is the column's heading or number. If it is empty,
// the column is the only one that is not a time. mark is the decimal mark, or
// zero to find it.
func Readings(r io.Reader, name string, mark byte) (values []float64, skipped textfile.Skipped, err error) {
	in, lines, err := openSource(r)
	if err != nil {
		return nil, skipped, err
	}
	t, err := findTable(in, anySeparator, mark)
	if err != nil {
		return nil, skipped, cmp.Or(lines.Err(), errors.New("no rows of numbers: "+
			"want a table of text with a row for each reading, such as CSV"))
	}
	c, err := newChooser(t, Options{DecimalMark: mark}).pickRaw(name)
	if err != nil {
		return nil, skipped, err
	}
	for _, line := range t.preamble {
		if in.next(); !t.sep.isComment(line) && t.isDamagedRow(t.sep.split(line)) {
			skipped.Add(in.number, line)
		}
	}
	for l, ok := in.next(); ok; l, ok = in.next() {
		cells := t.sep.split(string(l.text))
		if len(cells) == 0 || t.sep.isComment(string(l.text)) || slices.Equal(cells, t.headings) {
			continue
		}
		// A row that was cut short may end in half a number, and a total is no reading.
		if shapesOf(cells) == t.shapes {
			if d, ok := c.read(cells); ok && math.Abs(d.float()) < 1e18 {
				values = append(values, d.float())
				continue
			}
		}
		skipped.Add(l.number, string(l.text))
	}
	if skipped.Count > max(3, len(values)/10) {
		return nil, skipped, fmt.Errorf("%d lines are not readings (%v); is this the right file?",
			skipped.Count, skipped)
	}
	return values, skipped, lines.Err()
}

func (ch *chooser) pickRaw(name string) (*column, error) {
	candidates := slices.DeleteFunc(ch.unused(), func(i int) bool { return ch.shape(i) != numeric })
	all := slices.Clone(candidates)
	if name != "" {
		i, err := ch.named(name, sensor)
		if err != nil {
			return nil, fmt.Errorf("--column %q does not name one column of numbers; choose from %s",
				name, ch.describe(all))
		}
		candidates = []int{i}
	} else {
		candidates = slices.DeleteFunc(candidates, func(i int) bool {
			// Times and row numbers only ever rise.
			values := ch.values(&column{index: i, mark: cmp.Or(ch.opts.DecimalMark, '.')})
			rises := len(values) > 1 && slices.IsSorted(values) && len(slices.Compact(values)) > len(values)/2
			return ch.labels[i].of == timing || rises
		})
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf("its only numbers look like times: %s; "+
			"if one column holds readings, name it with --column", ch.describe(all))
	}
	if len(candidates) > 1 {
		return nil, fmt.Errorf("say which column holds the sensor's readings with --column: %s", ch.describe(all))
	}
	c := &column{index: candidates[0], of: sensor}
	return c, ch.learnNotation(c)
}
