package powerfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"leadfoot/harness/internal/importer/stamp"
)

// A separator parts cells. A space stands for any run of blanks.
type separator byte

// split trims the cells, undoes their quotes and drops the empty ones at the end.
func (sep separator) split(line string) []string {
	blanks, ends := strings.ReplaceAll(" \t", string(rune(sep)), ""), string(rune(sep))
	if sep == ' ' {
		blanks, ends = " \t", " \t"
	}
	// A script may print each row as a list or a tuple.
	if n := len(line); n > 2 && (line[0] == '[' || line[0] == '(') && strings.IndexAny(line, "])") == n-1 {
		line = line[1 : n-1]
	}
	var cells []string
	for more := true; more; {
		line = strings.TrimLeft(line, blanks)
		from := 0
		if line != "" && (line[0] == '"' || line[0] == '\'') {
			from = strings.IndexByte(line[1:], line[0]) + 1
		}
		end := strings.IndexAny(line[from:], ends)
		cell := line
		if more = end >= 0; more {
			cell, line = line[:from+end], line[from+end+1:]
		}
		cells = append(cells, strings.TrimSpace(strings.Trim(strings.TrimSpace(cell), `"'`)))
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func cellAt(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}

// A shape is what a cell looks like.
type shape byte

const (
	textual shape = '-'
	numeric shape = 'n'
	clock   shape = 'c'
	date    shape = 'd'
)

var (
	datePattern  = regexp.MustCompile(`^\d{1,4}[-/.](?:\d\d?|[A-Za-z]{3})[-/.]\d{1,4}$`)
	clockPattern = regexp.MustCompile(`^\[?(?:[A-Za-z]{3,9},? +){0,2}(?:\d{1,4}(?:[-/. ` +
		`]\w{1,9}){0,2}(?:,? \d{4})?,?[ T_.]+)?\d\d?:\d\d?:`)
	afterClock = regexp.MustCompile(`^[ \])A-Z]*(?:\d{4})?$`)
)

func shapeOf(cell string) shape {
	if isNumber(cell, '.') || isNumber(cell, ',') {
		return numeric
	}
	whole := cell
	switch colons := strings.Count(cell, ":"); {
	case colons == 0 && datePattern.MatchString(cell):
		return date
	case colons == 0:
		return textual
	case colons == 1 || colons == 2 && strings.ContainsAny(cell[strings.IndexByte(cell, ':'):], "+-"):
		whole = twoNumbers.ReplaceAllString(cell, "${1}:00${2}")
	}
	_, end, ok := stamp.Find([]byte(whole))
	if ok && afterClock.MatchString(whole[end:]) && clockPattern.MatchString(whole) {
		return clock
	}
	if _, ok := stamp.Hours([]byte(whole)); ok {
		return clock
	}
	if _, ok := stamp.Lapse([]byte(cell)); ok {
		return clock
	}
	return textual
}

// shapesOf spells a row's shapes, up to its last value.
func shapesOf(cells []string) string {
	shapes := make([]byte, len(cells))
	for i, cell := range cells {
		shapes[i] = byte(shapeOf(cell))
	}
	return strings.TrimRight(string(shapes), string(textual))
}

// A shapeMemo spares the work of shapesOf for a line that differs from an earlier one only in its digits.
type shapeMemo map[string]string

func (m shapeMemo) of(line string, cells []string) string {
	key := strings.Map(func(r rune) rune {
		if r >= '1' && r <= '9' {
			return '0'
		}
		return r
	}, line)
	if _, known := m[key]; !known {
		m[key] = shapesOf(cells)
	}
	return m[key]
}

func countValues(shapes string) int { return len(shapes) - strings.Count(shapes, string(textual)) }

// isComment takes a semicolon to start one, as in sigrok's files, unless it
// parts the cells.
func (sep separator) isComment(line string) bool {
	line = strings.TrimLeft(line, " \t\"")
	marked := line != "" && (line[0] == '#' || line[0] == '%' || line[0] == ';' && sep != ';')
	return marked || strings.HasPrefix(line, "//")
}

// A table is the layout of a file, as its first lines show it.
type table struct {
	sep separator
	// shapes is that of most rows.
	shapes string
	// headings is nil for a file without a header.
	headings []string
	// preamble holds the lines above the first row.
	preamble []string
	// skip counts those of them down to the header. The rest may be damaged rows.
	skip int
	// rows holds the first rows that have the usual shapes.
	rows [][]string
	// partial is set when the file has more rows than those.
	partial bool
	// width is the most cells that a row may have.
	width int
}

// The bytes of rows that are looked at to find the separator, and to learn
// the rest.
const (
	separatorBytes = 32 << 10
	learnedBytes   = 512 << 10
)

func (t *table) shape(i int) shape {
	if i < len(t.shapes) {
		return shape(t.shapes[i])
	}
	return textual
}

var anySeparator = []separator{'\t', ';', '|', ',', ' '}

// findTable learns the layout from the first lines of s, which it does not consume. mark is the decimal mark, if
// the user has given it.
func findTable(s *source, separators []separator, mark byte) (*table, error) {
	head, partial := s.head()
	t, best := &table{partial: partial}, 0.0
	for _, sep := range separators {
		if shapes, score := sep.rate(head); score > best*1.02 {
			t.sep, t.shapes, best = sep, shapes, score
		}
	}
	if best == 0 {
		var example string
		if len(head) > 0 {
			example = fmt.Sprintf(", such as line %d, %.80q", s.ahead[len(head)/2].number, head[len(head)/2])
		}
		return nil, fmt.Errorf("no rows of numbers among its lines%s: a power file has a row for each sample, "+
			"as CSV, as name=value or as JSON", example)
	}
	first, lead := -1, strings.IndexFunc(t.shapes, func(r rune) bool { return shape(r) != textual })
	seen, shapes := 0, shapeMemo{}
	for i, line := range head {
		if t.sep.isComment(line) {
			continue
		}
		cells := t.sep.split(line)
		if len(cells) > maxColumns {
			return nil, fmt.Errorf("line %d has more than the limit of %d columns: "+
				"a power file has a row for each sample", i+1, maxColumns)
		}
		if shapes.of(line, cells) == t.shapes && !isSetting(cells) {
			if t.rows = append(t.rows, cells); first < 0 {
				first = i
			}
			t.width = max(t.width, len(cells))
		}
		if seen += len(line); seen > learnedBytes && len(t.rows) > 10 {
			t.partial = true
			break
		}
	}
	// Rows that lack a value may come before the first complete one.
	for ; first > 0; first-- {
		above := shapesOf(t.sep.split(head[first-1]))
		if len(above) <= lead || above[lead] != t.shapes[lead] || lead > 0 {
			break
		}
	}
	if first < 0 {
		return nil, errors.New("no rows of numbers below the header")
	}
	t.preamble, t.skip = head[:first], first
	return t, t.findHeadings(mark)
}

// rate returns the usual shapes of the rows when cut at sep, and how much of
// their text then reads as values.
func (sep separator) rate(head []string) (usual string, score float64) {
	scores, seen, headings, memo := map[string]float64{}, 0, 0, shapeMemo{}
	for _, line := range head {
		hasText := strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		if sep.isComment(line) || !hasText {
			continue
		}
		if seen += len(line); seen > separatorBytes && seen > 4*len(line) {
			break
		}
		cells := sep.split(line)
		shapes := memo.of(line, cells[:min(len(cells), maxColumns+1)])
		if countValues(shapes) == 0 && len(scores) == 0 {
			headings = max(len(cells), len(separator(',').split(line)))
		}
		if countValues(shapes) == 0 || isSetting(cells) {
			continue
		}
		// Text is what counts against a separator: quotes and padding do not.
		text := 0
		for i, cell := range cells {
			if i >= len(shapes) || shape(shapes[i]) == textual {
				text += len(cell)
			}
		}
		if scores[shapes] += 1 - float64(text)/float64(len(line)); scores[shapes] >= score {
			usual, score = shapes, scores[shapes]
		}
	}
	// A row such as 12:30,2 is no time with a decimal comma: that leaves no reading.
	if usual == string(clock) {
		return usual, 0
	}
	// Rows such as 4,5 are one column only under a single heading.
	if len(usual) == 1 && headings != 1 {
		score /= 2
	}
	return usual, score
}
