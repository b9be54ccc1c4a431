package page

import (
	"slices"
	"strconv"

	"leadfoot/analysis/internal/result/figure"
)

// A Table has text in its first column, and figures in the others.
type Table struct {
	Head []string
	Rows []Row
	// Sortable tables sort by a column when its heading is pressed.
	Sortable bool
	// Scrolls keeps a long list from filling the page. It is not for a table that holds the answer.
	Scrolls bool
}

// A Row is a line of a table.
type Row struct {
	Cells []Cell
	// Key, if set, makes the row something to press, and is given to the page's
	// script in a "pick" event.
	Key string
	// Marked sets off the row that the answer is about.
	Marked bool
}

// A Cell is a figure as people read it, and as the JSON report has it.
type Cell struct {
	Text string
	// Value is nil for text, and for what is not known.
	Value *float64
	// Field is the figure's path in the JSON report, where it has one.
	Field string
}

// Exact returns the value with all its digits, or nothing.
func (c Cell) Exact() string {
	if c.Value == nil {
		return ""
	}
	return strconv.FormatFloat(*c.Value, 'g', -1, 64)
}

// Trim drops the columns in which nothing is known.
func (t *Table) Trim() {
	for c := len(t.Head) - 1; c > 0; c-- {
		known := func(r Row) bool { return r.Cells[c].Text != "" && r.Cells[c].Text != figure.Unknown }
		if slices.ContainsFunc(t.Rows, known) {
			continue
		}
		t.Head = slices.Delete(t.Head, c, c+1)
		for i := range t.Rows {
			t.Rows[i].Cells = slices.Delete(t.Rows[i].Cells, c, c+1)
		}
	}
}

// Texts returns the headings, and then the text of each row.
func (t *Table) Texts() [][]string {
	rows := [][]string{slices.Clone(t.Head)}
	for _, row := range t.Rows {
		texts := make([]string, len(row.Cells))
		for i, c := range row.Cells {
			texts[i] = c.Text
		}
		rows = append(rows, texts)
	}
	return rows
}
