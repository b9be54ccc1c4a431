package analysis

import (
	"io"

	"leadfoot/analysis/internal/compare/clockfit"
	"leadfoot/analysis/internal/render"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/caller"
)

// A Model says how much a program waits on memory, and what each cap would do. Its fields are
// those of the JSON report, which docs/fields.md lists.
type Model result.Model

// ErrTooFewRounds is the one error of [AnalyzeModel] that more rounds can mend.
var ErrTooFewRounds = clockfit.ErrTooFewRounds

// AnalyzeModel fits a model to the experiment that "leadfoot model" left in dir. Under sudo, the
// folder is read with the rights of the user who called sudo.
func AnalyzeModel(dir string) (*Model, error) {
	var m *result.Model
	err := caller.Do(func() (err error) {
		m, err = clockfit.Folder(dir)
		return err
	})
	return (*Model)(m), err
}

func (m *Model) writer() render.Model { return render.Model{Model: (*result.Model)(m)} }

// WriteText writes the model for a terminal.
func (m *Model) WriteText(w io.Writer) error { return m.writer().WriteText(w) }

// WriteJSON writes the model as one JSON object.
func (m *Model) WriteJSON(w io.Writer) error { return m.writer().WriteJSON(w) }

// WriteHTML writes one page that needs no network.
func (m *Model) WriteHTML(w io.Writer) error { return m.writer().WriteHTML(w) }

// WriteMarkdown writes the answer and the tables of that page.
func (m *Model) WriteMarkdown(w io.Writer) error { return m.writer().WriteMarkdown(w) }

// WritePlot writes the plot of each cap's predicted changes.
func (m *Model) WritePlot(w io.Writer, o PlotOptions) error { return m.writer().WritePlot(w, o) }

// WriteBoard writes a profile that "--board sim:FILE" simulates.
func (m *Model) WriteBoard(w io.Writer) error { return m.Profile.Write(w) }
