package main

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"leadfoot/analysis"
	"leadfoot/analysis/diff"
)

// A reportFormat is a value of --format. Exactly one of run and folder is set;
// a name that suits both a recording and an experiment is listed twice.
type reportFormat struct {
	name string
	// extensions are those of -o that choose the format without --format.
	extensions []string
	// binary output is kept off a terminal.
	binary bool
	run    runWriter
	folder func(w io.Writer, q reportRequest) error
}

// A runWriter writes the report on a recording, or on pieces.
type runWriter func(r *analysis.Report, w io.Writer, q reportRequest) error

var reportFormats = []reportFormat{
	{name: "text", run: func(r *analysis.Report, w io.Writer, q reportRequest) error {
		return r.WriteText(w, analysis.TextOptions{AllCycles: q.allCycles})
	}},
	{name: "json", extensions: []string{".json"}, run: plain((*analysis.Report).WriteJSON)},
	{name: "csv", extensions: []string{".csv"}, run: plain((*analysis.Report).WriteCSV)},
	{name: "html", extensions: []string{".html", ".htm"}, run: plain((*analysis.Report).WriteHTML)},
	{name: "perfetto", run: plain((*analysis.Report).WritePerfetto)},
	{name: "svg", extensions: []string{".svg"}, run: writePlot},
	{name: "png", extensions: []string{".png"}, binary: true, run: writePlot},
	{name: "pprof", extensions: []string{".pprof", ".prof", ".gz"}, binary: true,
		run: plain((*analysis.Report).WritePprof)},

	{name: "text", folder: ofExperiment(func(e *analysis.Experiment, w io.Writer) error {
		return e.WriteText(w, analysis.TextOptions{})
	})},
	{name: "json", folder: ofExperiment((*analysis.Experiment).WriteJSON)},
	{name: "csv", folder: tabulateExperiment},
	{name: "bench", extensions: []string{".bench"}, folder: ofExperiment((*analysis.Experiment).WriteBench)},
	{name: "markdown", extensions: []string{".md"}, folder: ofExperiment((*analysis.Experiment).WriteMarkdown)},
	{name: "html", folder: ofExperiment((*analysis.Experiment).WriteHTML)},
	{name: "svg", folder: plotExperiment},
	{name: "png", binary: true, folder: plotExperiment},
}

func writePlot(r *analysis.Report, w io.Writer, q reportRequest) error { return r.WritePlot(w, q.plot) }

// plain makes a format's run from a writer without options.
func plain(write func(*analysis.Report, io.Writer) error) runWriter {
	return func(r *analysis.Report, w io.Writer, _ reportRequest) error { return write(r, w) }
}

// ofExperiment makes a format's folder from a writer of the experiment's figures.
func ofExperiment(write func(*analysis.Experiment, io.Writer) error) func(io.Writer, reportRequest) error {
	return func(w io.Writer, q reportRequest) error {
		e, err := analysis.AnalyzeExperimentAgainst(q.path, q.baseline)
		if err != nil {
			return err
		}
		diff.Blame(e)
		return write(e, w)
	}
}

func tabulateExperiment(w io.Writer, q reportRequest) error {
	if q.allCycles {
		return ofExperiment((*analysis.Experiment).WriteCyclesCSV)(w, q)
	}
	return ofExperiment((*analysis.Experiment).WriteCSV)(w, q)
}

func plotExperiment(w io.Writer, q reportRequest) error {
	return ofExperiment(func(e *analysis.Experiment, w io.Writer) error { return e.WritePlot(w, q.plot) })(w, q)
}

func formatNames(keep func(reportFormat) bool) (names []string) {
	for _, f := range reportFormats {
		if keep(f) && !slices.Contains(names, f.name) {
			names = append(names, f.name)
		}
	}
	return names
}

func formatOfOutput(path string) string {
	for _, f := range reportFormats {
		if slices.Contains(f.extensions, strings.ToLower(filepath.Ext(path))) {
			return f.name
		}
	}
	return "text"
}
