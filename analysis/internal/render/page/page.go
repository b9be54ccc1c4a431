// Package page lays a report out as a document. Fill in a [Page], and write it as
// Markdown, or as one HTML file that needs no network and reads without its script.
package page

import (
	_ "embed" // for the frame, style and script
	"html/template"
	"io"
	"strings"
	"sync"

	"leadfoot/analysis/internal/render/chart"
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
	// Lead is the one picture that shows the answer. It is left out unless it has an ID.
	Lead     Section
	Tiles    []Tile
	Sections []Section
	Warnings []recording.Warning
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
	Half bool
	// Folded sections show only their title until it is pressed.
	Folded bool
	Markup template.HTML
	Figure *chart.Figure
	Table  *Table
	Facts  []Fact
	Notes  []string
}

// A Fact is a line of a list of names and values.
type Fact struct{ Name, Value string }

// Badge is the word for the page's source.
func (p Page) Badge() string {
	if p.Source == recording.NoSource {
		return "no meter"
	}
	return string(p.Source)
}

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
