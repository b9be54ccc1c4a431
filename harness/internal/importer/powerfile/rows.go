package powerfile

import (
	"bytes"
	"errors"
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
	// sameSlot is for a cell that seldom changes: a unit, a date, or the name of a channel.
	sameSlot
)

var spreadsheetError = regexp.MustCompile(`^"?#(?:N/A|[A-Z/0]+[!?])`)

// A rowReader passes the rows of a file to a windower.
type rowReader struct {
	*file
	out *windower
	// slots says for each column, up to the last that is used, where it goes.
	slots   []uint8
	columns [unusedSlot]*column
	// same holds the cell that an ordinary row has in each sameSlot.
	same []string
	// holder is nil unless values hold after their rows.
	holder *holder
	// lastRow is kept if a wall clock is to be checked against it.
	lastRow  []byte
	lastTime int64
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
	put := func(index int, slot uint8) {
		for len(r.slots) <= index {
			r.slots, r.same = append(r.slots, unusedSlot), append(r.same, cellAt(f.table.rows[0], len(r.slots)))
		}
		r.slots[index] = slot
	}
	for _, index := range f.channelColumns {
		put(index, sameSlot)
	}
	for slot, c := range r.columns {
		if c == nil {
			continue
		}
		if put(c.index, uint8(slot)); slot != timeSlot {
			r.codeFilters[slot] = f.newCodeFilter(c, out.period)
		}
		if c.unitAt > 0 {
			put(c.unitAt, sameSlot)
		}
	}
	if f.opts.Hold == HoldAfter {
		r.holder = &holder{}
		out.close, out.truncated, out.grouped, out.gap = 0, false, false, largest
	}
	return r
}

func (r *rowReader) readAll() error {
	for range r.table.skip {
		r.source.next()
	}
	var numbers [unusedSlot]int64
	// A time that takes two cells, or must be completed, is read the slow way.
	mayBePlain := !r.timebase.wall || r.timebase.dateAt < 0 && r.timebase.ending == ""
	for l, ok := r.source.next(); ok; l, ok = r.source.next() {
		var err error
		if mayBePlain && r.scanPlain(l.text, &numbers) {
			err = r.add(l.text, &numbers)
		} else {
			err = r.readOdd(string(l.text))
		}
		if err != nil {
			return r.explain(err)
		}
	}
	return r.lines.Err()
}

func (r *rowReader) add(line []byte, numbers *[unusedSlot]int64) error {
	if r.wallClock != nil {
		r.lastRow = append(r.lastRow[:0], line...)
		r.lastTime = numbers[timeSlot]
	}
	switch {
	case r.counter != nil:
		return r.counter.add(r.out, numbers[timeSlot], numbers[rawSlot])
	case r.holder != nil:
		return r.holder.add(r.out, numbers[timeSlot], numbers[rawSlot], numbers[auxSlot], true)
	}
	return r.out.add(numbers[timeSlot], numbers[rawSlot], numbers[auxSlot])
}

// explain adds the line's number to an error, and the ways to take a part of the file.
func (r *rowReader) explain(err error) error {
	n := r.source.number
	parts := fmt.Sprintf("take one part with --lines 1-%d or --lines %d-", n-1, n)
	if errors.As(err, new(timeGoesBack)) {
		return fmt.Errorf("line %d: %w: the clock was set or wrapped round, or the file holds two captures or "+
			"channels; %s, choose a --channel, or pass --rate if rows come evenly", n, err, parts)
	}
	if errors.Is(err, errSecondHeader) {
		return fmt.Errorf("line %d: %w; %s", n, err, parts)
	}
	return fmt.Errorf("line %d: %w", n, err)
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
		var ok bool
		if slot >= unusedSlot || slot == timeSlot && r.timebase.wall {
			cell, _, _ := bytes.Cut(line[i:], []byte{sep})
			ok, i = r.scanText(cell, n, numbers), i+len(cell)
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
		cells += countCells(line[i:], sep)
	}
	if cells < len(r.table.shapes) || cells > r.table.width {
		return false
	}
	if r.timebase.column == nil {
		numbers[timeSlot] = r.timebase.next()
	}
	return true
}

// scanText takes the cell at index n of an ordinary row, if that is not read as a number.
func (r *rowReader) scanText(cell []byte, n int, numbers *[unusedSlot]int64) (ok bool) {
	switch slot := r.slots[n]; {
	case slot == sameSlot:
		return string(cell) == r.same[n]
	// A line that begins with text may be a comment, a setting or a header.
	case bytes.IndexByte(cell, '"') >= 0, n == 0 && len(cell) > 0 && cell[0]-'0' > 9:
		return false
	case slot == timeSlot:
		numbers[slot], ok = r.timebase.fromClock(cell)
		return ok
	}
	return true
}

func countCells(text []byte, sep byte) int {
	text = bytes.TrimRight(text, string(rune(sep)))
	return min(1, len(text)) + bytes.Count(text, []byte{sep})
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
	var numbers [unusedSlot]int64
	isRow := tb.column != nil || r.looksLikeRow(cells)
	if isRow {
		numbers[timeSlot], isRow = tb.fromRow(cells)
	}
	if !isRow {
		return r.note(line)
	}
	for _, i := range r.channelColumns {
		if name := cellAt(cells, i); name != r.same[i] && name != "" && len(cells) >= len(t.shapes) {
			return newChooser(t, r.opts).askChannel(i, []string{r.same[i], name})
		}
	}
	return r.readValues(line, cells, &numbers)
}

func (r *rowReader) readValues(line string, cells []string, numbers *[unusedSlot]int64) error {
	t, worst := r.table, ordinary
	for slot := rawSlot; slot <= auxSlot && r.columns[slot] != nil; slot++ {
		c := r.columns[slot]
		d, ok := c.read(cells)
		if ok {
			numbers[slot], ok = d.scaled(c.shift)
		}
		if !ok || len(cells) > t.width && shapeOf(cells[t.width]) != textual {
			return r.leaveOut(&r.broken, line, numbers[timeSlot])
		}
		worst = max(worst, r.codeFilters[slot].classify(d, numbers[slot]))
	}
	if worst == sentinel {
		return r.leaveOut(&r.sentinels, line, numbers[timeSlot])
	}
	if worst == doubtful {
		r.spikes.Add(r.source.number, line)
	}
	return r.add([]byte(line), numbers)
}

func (r *rowReader) leaveOut(among *textfile.Skipped, line string, t int64) error {
	among.Add(r.source.number, line)
	if r.firstLeftOut == nil && r.out.rows+r.out.open == 0 {
		r.firstLeftOut = new(t)
	}
	switch r.out.closeBefore(t); {
	case r.holder != nil:
		return r.holder.add(r.out, t, 0, 0, false)
	case r.energyKind == PerRow:
		r.out.skipTo(t, "no reading in the power file")
	}
	return nil
}

// looksLikeRow tells rows from remarks in a file without times.
func (r *rowReader) looksLikeRow(cells []string) bool {
	first := strings.ToLower(strings.TrimLeft(cells[0], "+-"))
	if shape(r.table.shapes[0]) == textual {
		return countValues(shapesOf(cells)) > 0
	}
	return first == "" || first == "nan" || first == "inf" || shapeOf(first) != textual
}

var errSecondHeader = errors.New("a second header differs from the first")

// note counts a line that is no row. A second header that differs from the
// first would change the meaning of what follows.
func (r *rowReader) note(line string) error {
	headings := r.table.headingsIn(line)
	if slices.EqualFunc(headings, r.table.headings, strings.EqualFold) && headings != nil {
		return nil
	}
	if c := r.reading; c.index < len(headings) && len(headings) >= len(r.table.shapes) && r.table.headings != nil {
		if l := readLabel(headings[c.index]); l.unit.of != "" && l != readLabel(c.name) {
			return fmt.Errorf("%w: %.80q", errSecondHeader, line)
		}
	}
	r.notes.Add(r.source.number, line)
	return nil
}
