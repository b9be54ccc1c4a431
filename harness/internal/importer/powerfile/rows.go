package powerfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"leadfoot/internal/text/textfile"
)

// The places of a row's numbers.
const (
	timeSlot = iota
	rawSlot
	auxSlot
	unusedSlot
)

var spreadsheetError = regexp.MustCompile(`^"?#(?:N/A|[A-Z/0]+[!?])`)

// A rowReader passes the rows of a file to a windower.
type rowReader struct {
	*file
	out *windower
	// slots says for each column, up to the last that is used, where it goes.
	slots   []uint8
	columns [unusedSlot]*column
	// notes are lines that are no rows, and broken are rows without a reading.
	notes, broken textfile.Skipped
	// sentinels are rows that the codeFilters left out, and spikes those they kept.
	sentinels, spikes textfile.Skipped
	codeFilters       [unusedSlot]codeFilter
	// firstLeftOut is the time of the file's first row, if that gave no sample.
	firstLeftOut *int64
}

func newRowReader(f *file, out *windower) *rowReader {
	r := &rowReader{file: f, out: out, columns: [...]*column{f.timebase.column, f.reading, f.supply}}
	for slot, c := range r.columns {
		if c != nil {
			for len(r.slots) <= c.index {
				r.slots = append(r.slots, unusedSlot)
			}
			if r.slots[c.index] = uint8(slot); slot != timeSlot {
				r.codeFilters[slot] = f.newCodeFilter(c)
			}
		}
	}
	return r
}

func (r *rowReader) readAll() error {
	for range r.table.skip {
		r.lines.Next()
	}
	var numbers [unusedSlot]int64
	for line, ok := r.lines.Next(); ok; line, ok = r.lines.Next() {
		var err error
		if r.scanPlain(line, &numbers) {
			err = r.out.add(numbers[timeSlot], numbers[rawSlot], numbers[auxSlot])
		} else {
			err = r.readOdd(string(line))
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", r.lines.Number, err)
		}
	}
	return r.lines.Err()
}

// scanPlain reads an ordinary row in place, without allocating. It declines any
// other line, which readOdd then judges.
func (r *rowReader) scanPlain(line []byte, numbers *[unusedSlot]int64) bool {
	sep, i := byte(r.table.sep), 0
	for n, slot := range r.slots {
		if i > len(line) {
			return false
		}
		for i < len(line) && line[i] == ' ' {
			i++
		}
		ok := true
		if slot == unusedSlot || slot == timeSlot && r.timebase.wall {
			cell, _, _ := bytes.Cut(line[i:], []byte{sep})
			// A line that begins with text may be a comment, a setting or a header.
			if bytes.IndexByte(cell, '"') >= 0 || n == 0 && len(cell) > 0 && cell[0]-'0' > 9 {
				return false
			}
			if i += len(cell); slot == timeSlot {
				numbers[slot], ok = r.timebase.fromClock(cell)
			}
		} else {
			c := r.columns[slot]
			var d decimal
			if d, i = scanNumber(line, i, c.mark); i < 0 || i < len(line) && line[i] != sep || c.mark == sep {
				return false
			}
			if slot == timeSlot {
				numbers[slot], ok = r.timebase.fromNumber(d)
			} else if numbers[slot], ok = d.scaled(c.shift); ok && !r.codeFilters[slot].spans(numbers[slot]) {
				ok = r.codeFilters[slot].accepts(d, numbers[slot])
			}
		}
		if i++; !ok {
			return false
		}
	}
	cells := len(r.slots)
	if i < len(line) {
		rest := bytes.TrimRight(line[i:], string(rune(sep)))
		cells += min(1, len(rest)) + bytes.Count(rest, []byte{sep})
	}
	if cells < len(r.table.shapes) || cells > r.table.width {
		return false
	}
	if r.timebase.column == nil {
		numbers[timeSlot] = r.timebase.next()
	}
	return true
}

func (r *rowReader) readOdd(line string) error {
	t, tb := r.table, &r.timebase
	if t.sep.isComment(line) && !spreadsheetError.MatchString(line) {
		return nil
	}
	cells := t.sep.split(line)
	switch {
	case len(cells) == 0:
		return nil
	case len(cells) > maxColumns:
		return fmt.Errorf("more than the limit of %d columns", maxColumns)
	case r.labview && (isSetting(cells) || strings.EqualFold(cells[0], "X_Value")):
		if strings.EqualFold(cells[0], "X0") && len(cells) > 1 && tb.column == nil {
			tb.resume(int64((looseNumber(cells[1]) - r.firstX0) * 1e9))
		}
		return nil
	}
	cell := func(c *column) string {
		if c.index < len(cells) {
			return cells[c.index]
		}
		return ""
	}
	var numbers [unusedSlot]int64
	var isRow bool
	if tb.column != nil {
		numbers[timeSlot], isRow = tb.fromCell(cell(tb.column))
	} else if isRow = r.looksLikeRow(cells); isRow {
		numbers[timeSlot] = tb.next()
	}
	if !isRow {
		return r.note(line)
	}
	worst := ordinary
	for slot := rawSlot; slot <= auxSlot && r.columns[slot] != nil; slot++ {
		c := r.columns[slot]
		d, ok := c.parse(cell(c))
		if ok {
			numbers[slot], ok = d.scaled(c.shift)
		}
		if !ok || len(cells) > t.width && shapeOf(cells[t.width]) != textual {
			r.leaveOut(&r.broken, line, numbers[timeSlot])
			return nil
		}
		worst = max(worst, r.codeFilters[slot].classify(d, numbers[slot]))
	}
	if worst == sentinel {
		r.leaveOut(&r.sentinels, line, numbers[timeSlot])
		return nil
	}
	if worst == doubtful {
		r.spikes.Add(r.lines.Number, line)
	}
	return r.out.add(numbers[timeSlot], numbers[rawSlot], numbers[auxSlot])
}

func (r *rowReader) leaveOut(among *textfile.Skipped, line string, t int64) {
	among.Add(r.lines.Number, line)
	if r.firstLeftOut == nil && r.out.rows+r.out.open == 0 {
		r.firstLeftOut = new(t)
	}
}

// looksLikeRow tells rows from remarks in a file without times.
func (r *rowReader) looksLikeRow(cells []string) bool {
	first := strings.ToLower(strings.TrimLeft(cells[0], "+-"))
	if shape(r.table.shapes[0]) == textual {
		return countValues(shapesOf(cells)) > 0
	}
	return first == "" || first == "nan" || first == "inf" || shapeOf(first) != textual
}

// note counts a line that is no row. A second header that differs from the
// first would change the meaning of what follows.
func (r *rowReader) note(line string) error {
	headings := r.table.headingsIn(line)
	if slices.EqualFunc(headings, r.table.headings, strings.EqualFold) && headings != nil {
		return nil
	}
	if c := r.reading; c.index < len(headings) && len(headings) >= len(r.table.shapes) && r.table.headings != nil {
		if l := readLabel(headings[c.index]); l.unit.of != "" && l != readLabel(c.name) {
			return fmt.Errorf("a second header, %.80q, differs from the first: cut the file there", line)
		}
	}
	r.notes.Add(r.lines.Number, line)
	return nil
}
