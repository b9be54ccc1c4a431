// Package page is the frame and style of Leadfoot's HTML reports: one file that
// needs no network, and reads without its script.
package page

import (
	_ "embed" // for the frame, style and script
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// A Page is a report. All of its strings are text, and are escaped.
type Page struct {
	// Kind says what it reports on, such as "run", and Subject names that.
	Kind, Subject string
	Source        recording.Source
	// Provenance names the board and the rail.
	Provenance string
	// Answer is the finding in a sentence, and Detail qualifies it.
	Answer, Detail string
	Tiles          []Tile
	Sections       []Section
	Warnings       []recording.Warning
	// Style and Script are the page's own, besides the frame's.
	Style  template.CSS
	Script template.JS
}

// A Tile is a headline figure.
type Tile struct {
	Name string
	Cell
	Detail string
}

// A Section shows those of its parts that are set, in this order.
type Section struct {
	ID, Title string
	// Half sections stand side by side on a wide screen.
	Half   bool
	Markup template.HTML
	Figure *chart.Figure
	Table  *Table
	Facts  []Fact
	Notes  []string
}

// A Fact is a line of a list of names and values.
type Fact struct{ Name, Value string }

// A Table has text in its first column, and figures in the others.
type Table struct {
	Head []string
	Rows []Row
	// Sortable tables scroll, and sort by a column when its heading is pressed.
	Sortable bool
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

// A Row is a line of a table.
type Row struct {
	Cells []Cell
	// Key, if set, makes the row something to press, and is given to the page's
	// script in a "pick" event.
	Key string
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

// Drawing returns the section's figure as markup.
func (s Section) Drawing() template.HTML { return template.HTML(s.Figure.SVG()) }

var (
	//go:embed frame.html
	frameText string
	//go:embed frame.css
	frameStyle string
	//go:embed frame.js
	frameScript string

	frame = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(frameText)) })
)

// Write writes the page, with control and direction codes spelled out.
func (p Page) Write(w io.Writer) error {
	p.Style, p.Script = template.CSS(frameStyle)+p.Style, template.JS(frameScript)+p.Script
	var markup strings.Builder
	if err := frame().Execute(&markup, p); err != nil {
		return err
	}
	_, err := io.WriteString(w, plaintext.Document(markup.String()))
	return err
}
