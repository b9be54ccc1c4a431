package analysis

import (
	"io"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/render"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// A Report holds the figures of one run. Its fields are those of the JSON report, which
// docs/fields.md lists, and their names carry their unit. Nil is not known. Its methods
// are for a Report that [Analyze] or [Summarize] returned.
type Report struct {
	result.Run
	// analyser is nil for pieces, which have no profile.
	analyser *measure.Analyser
	series   *measure.SeriesReader
}

// Analyze computes the figures of a recording. Its memory does not grow with the number of
// samples. What is not known is nil, and a warning says why. An error means that the file
// could not be read.
//
// The writers of pages, plots, traces and profiles read f again, so keep it open for those.
func Analyze(f *recording.File) (*Report, error) {
	a, err := measure.Open(f)
	if err != nil {
		return nil, err
	}
	r, err := a.Charge(a.WholeRun(), measure.Full)
	if err != nil {
		return nil, err
	}
	return newReport(r, a), nil
}

func newReport(r *result.Run, a *measure.Analyser) *Report {
	report := &Report{Run: *r, analyser: a}
	report.series = a.Series(&report.Run)
	return report
}

func (r *Report) writer() *render.Run {
	run := r.Run
	run.Origin.Listed = run.Listed() // The writers ask for it often.
	return &render.Run{Run: &run, Series: r.series}
}

// WriteText writes the report for a terminal of 80 columns. Text that came from the user or
// the program cannot control the terminal.
func (r *Report) WriteText(w io.Writer, o TextOptions) error { return r.writer().WriteText(w, o) }

// WriteJSON writes the report as one JSON object.
func (r *Report) WriteJSON(w io.Writer) error { return r.writer().WriteJSON(w) }

// WriteCSV writes a heading and a row for each cycle. What is not known is an empty cell.
func (r *Report) WriteCSV(w io.Writer) error { return r.writer().WriteCSV(w) }

// WriteHTML writes one page that needs no network. The page stays under 5 MB, and says what
// detail it left out.
func (r *Report) WriteHTML(w io.Writer) error { return r.writer().WriteHTML(w) }

// WriteMarkdown writes the answer and the tables of that page.
func (r *Report) WriteMarkdown(w io.Writer) error { return r.writer().WriteMarkdown(w) }

// WritePlot writes one plot. If the recording lacks what the plot shows, it writes nothing
// and the error says so.
func (r *Report) WritePlot(w io.Writer, o PlotOptions) error {
	return r.writer().WritePlot(w, o)
}

// WritePerfetto writes a trace in the Chrome JSON format, which Perfetto opens.
func (r *Report) WritePerfetto(w io.Writer) error { return r.writer().WritePerfetto(w) }

// WritePprof writes the run's profile for "go tool pprof". It fails for a recording without one.
func (r *Report) WritePprof(w io.Writer) error {
	if r.analyser == nil {
		return r.writer().WritePprof(w, nil, nil)
	}
	p, err := r.analyser.Profile(r.Origin.Window)
	if err != nil {
		return err
	}
	a, err := r.analyser.Allocations(r.Origin.Window)
	if err != nil {
		return err
	}
	return r.writer().WritePprof(w, p, a)
}
