package powerfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/stamp"
)

// labviewKeys begin the rows of settings in a .lvm file, which LabVIEW may
// repeat before every batch of samples.
var labviewKeys = []string{
	"labview measurement", "writer_version", "reader_version", "separator", "decimal_separator",
	"multi_headings", "x_columns",
	"time_pref", "operator", "project", "description", "***end_of_header***", "notes", "channels", "samples",
	"date", "time",
	"y_unit_label", "y_dimension", "x_dimension", "x0", "delta_x",
}

func isSetting(cells []string) bool {
	return len(cells) > 0 && slices.Contains(labviewKeys, strings.ToLower(cells[0]))
}

// setting returns the last such row of a .lvm file's header.
func (t *table) setting(key string) []string {
	for _, line := range slices.Backward(t.preamble) {
		if cells := t.sep.split(line); len(cells) > 1 && strings.EqualFold(cells[0], key) {
			return cells
		}
	}
	return nil
}

func (t *table) isLabVIEW() bool { return t.setting("Delta_X") != nil }

// headingsIn returns the headings that a line holds, if it could be a header.
func (t *table) headingsIn(line string) []string {
	if t.sep.isComment(line) {
		line = strings.TrimLeft(line, "#%;/ ")
	}
	cells := t.sep.split(line)
	if t.sep == ' ' {
		cells = joinUnits(cells)
		// One heading stands over both halves of "2025-03-28 01:56:05".
		at := strings.Index(t.shapes, string(date)+string(clock))
		if at >= 0 && at < len(cells) && len(cells) == t.width-1 {
			cells = slices.Insert(cells, at, "date")
		}
	}
	if 2*countValues(shapesOf(cells)) >= len(cells) || t.isDamagedRow(cells) {
		return nil
	}
	return cells
}

// isHeader reports whether a line names a quantity, and holds no values.
func (t *table) isHeader(line []byte) bool {
	if len(line) == 0 || line[0]-'0' <= 9 || t.sep.isComment(string(line)) {
		return false
	}
	headings := t.headingsIn(string(line))
	return len(headings) >= len(t.shapes) && namesQuantity(headings)
}

func namesQuantity(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return readLabel(cell).of != "" })
}

// isDamagedRow reports whether cells hold a value where rows do, and name no quantity.
func (t *table) isDamagedRow(cells []string) bool {
	shapes := shapesOf(cells)
	for i := range min(len(shapes), len(t.shapes)) {
		if shape(shapes[i]) != textual && shapes[i] == t.shapes[i] {
			return !namesQuantity(cells)
		}
	}
	return false
}

// joinUnits undoes the cut that a space made in "Time (s)".
func joinUnits(words []string) (cells []string) {
	for _, w := range words {
		if len(cells) > 0 && strings.IndexAny(w, "([") == 0 && !strings.ContainsAny(cells[len(cells)-1], "([") {
			cells[len(cells)-1] += " " + w
		} else {
			cells = append(cells, w)
		}
	}
	return cells
}

// findHeadings picks the header from among titles and comments: the line that
// names the most columns, and of those the lowest.
func (t *table) findHeadings(mark byte) error {
	best, above := 0, []string(nil)
	for i, line := range t.preamble {
		cells := t.headingsIn(line)
		// An oscilloscope puts its settings beside the units.
		if units := t.sep.split(line); len(units) > t.width && strings.EqualFold(units[0], "Sequence") {
			cells = slices.Concat([]string{""}, units[1:t.width])
		}
		if cells == nil {
			continue
		}
		score := t.rateHeadings(cells)
		if t.sep.isComment(line) {
			score -= 2 * len(t.shapes)
		}
		switch {
		case above != nil && areUnits(cells) && !t.isLabVIEW():
			t.headings, t.skip, best = withUnits(above, cells), i+1, max(best, score)
		case score > 0 && score >= best || len(cells) > 0 && strings.EqualFold(cells[0], "X_Value"):
			t.headings, t.skip, best = cells, i+1, score
		}
		if above = nil; len(cells) >= len(t.shapes) && !t.sep.isComment(line) {
			above = cells
		}
	}
	if t.isLabVIEW() && len(t.headings) > 0 {
		t.headings = withUnits(t.headings, slices.Concat([]string{"s"}, tail(t.setting("Y_Unit_Label"))))
	}
	return t.fitHeadings(mark)
}

// fitHeadings puts each heading over its column, where the header has fewer cells than the rows.
func (t *table) fitHeadings(mark byte) error {
	if t.headings == nil {
		return nil
	}
	// In "0.5 812 mA 5.1 V", a unit takes a place of its own.
	for i := 1; t.sep == ' ' && i < len(t.headings) && len(t.headings) < len(t.rows[0]); i++ {
		if t.shape(i-1) == numeric && t.shape(i) == textual && isUnit(t.rows[0][i]) {
			t.headings = slices.Insert(t.headings, i, "")
		}
	}
	// A spreadsheet ends the header with a separator for each column that has no heading.
	header := strings.TrimRight(t.preamble[t.skip-1], " \"")
	places := len(t.headings) + len(header) - len(strings.TrimRight(header, string(rune(t.sep))))
	missing := len(t.shapes) - len(t.headings)
	switch hasPoints := strings.Contains(strings.Join(t.rows[0], ""), "."); {
	case missing <= 0:
	case !namesQuantity(t.headings) || places == 1:
		t.headings = nil // It is a title.
	case places < len(t.shapes) && t.sep == ',' && !hasPoints && mark != '.':
		return fmt.Errorf("the header has %d columns and the rows have %d; pass --decimal point if the last ones "+
			"have no heading. If commas are both separator and decimal mark, save the file with semicolons",
			len(t.headings), len(t.shapes))
	case places == len(t.shapes)-1 && t.numbersItsRows():
		t.headings = slices.Insert(t.headings, 0, "")
	default:
		t.headings = append(t.headings, make([]string, missing)...)
	}
	t.width = max(t.width, len(t.headings))
	if t.headings != nil && t.sep != ' ' {
		t.width = max(t.width, places)
	}
	return nil
}

// numbersItsRows reports whether the first column counts the rows and the second holds the time, as R writes them.
func (t *table) numbersItsRows() bool {
	for r, row := range t.rows[1:] {
		before := t.rows[r]
		if looseNumber(row[0]) != looseNumber(before[0])+1 ||
			t.shape(1) == numeric && looseNumber(row[1]) <= looseNumber(before[1]) {
			return false
		}
	}
	return true
}

func tail(cells []string) []string { return cells[min(1, len(cells)):] }

func (t *table) rateHeadings(cells []string) (score int) {
	if t.sep == ' ' && len(cells) > t.width+1 {
		return 0 // A sentence.
	}
	for i, cell := range cells[:min(len(cells), len(t.shapes))] {
		if cell != "" && shape(t.shapes[i]) != textual {
			score += 2
		}
		if readLabel(cell).of != "" {
			score++
		}
	}
	return score
}

func areUnits(cells []string) bool {
	known := 0
	for _, cell := range cells {
		if _, ok := lookupUnit(strings.Trim(cell, "()[]")); ok {
			known++
		}
	}
	return 2*known > len(cells) || known > 0 && len(cells) == 2 && cells[0] == ""
}

func withUnits(names, units []string) []string {
	headings := slices.Clone(names)
	for i, u := range units[:min(len(units), len(names))] {
		if u != "" {
			headings[i] += " (" + strings.Trim(u, "()[]") + ")"
		}
	}
	return headings
}

// looseNumber reads a number with either decimal mark, or returns zero.
func looseNumber(cell string) float64 {
	d, u, ok := parseNumber(strings.Replace(cell, ",", ".", 1), '.')
	for _, mark := range []byte(".,") {
		if !ok {
			d, u, ok = parseNumber(cell, mark)
		}
	}
	return d.float() * math.Pow10(u.exponent)
}

// began returns when LabVIEW took the first sample.
func (t *table) began() (stamp.Stamp, bool) {
	day, clock := t.setting("Date"), t.setting("Time")
	if !t.isLabVIEW() || day == nil || clock == nil {
		return stamp.Stamp{}, false
	}
	s, _, ok := stamp.Find([]byte(day[1] + " " + clock[1]))
	s.Resolution = max(s.Resolution, time.Microsecond)
	return s, ok
}
