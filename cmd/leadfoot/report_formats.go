package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"leadfoot/analysis"
)

// A reportFormat is a value of --format. It has a writer for each kind of input that it suits.
type reportFormat struct {
	name string
	// extensions are those of -o that choose the format without --format.
	extensions []string
	// alsoSuits is an extension that is usual for the format, but chooses another.
	alsoSuits string
	// binary output is kept off a terminal. A plot is one picture, which --plot chooses.
	binary, plot bool
	// run is for a recording, or for pieces.
	run        reportWriter[analysis.Report]
	experiment reportWriter[analysis.Experiment]
	model      reportWriter[analysis.Model]
}

type reportable interface {
	analysis.Report | analysis.Experiment | analysis.Model
}

type reportWriter[T reportable] func(*T, io.Writer, reportRequest) error

var reportFormats = []reportFormat{
	{name: "text", extensions: []string{"", ".txt", ".text", ".log", ".out"},
		run: func(r *analysis.Report, w io.Writer, q reportRequest) error {
			return r.WriteText(w, analysis.TextOptions{AllCycles: q.allCycles})
		},
		experiment: func(e *analysis.Experiment, w io.Writer, _ reportRequest) error {
			return e.WriteText(w, analysis.TextOptions{})
		},
		model: plain((*analysis.Model).WriteText)},
	{name: "json", extensions: []string{".json"}, run: plain((*analysis.Report).WriteJSON),
		experiment: plain((*analysis.Experiment).WriteJSON), model: plain((*analysis.Model).WriteJSON)},
	{name: "csv", extensions: []string{".csv"}, run: plain((*analysis.Report).WriteCSV),
		experiment: func(e *analysis.Experiment, w io.Writer, q reportRequest) error {
			if q.allCycles {
				return e.WriteCyclesCSV(w)
			}
			return e.WriteCSV(w)
		}},
	{name: "html", extensions: []string{".html", ".htm"}, run: plain((*analysis.Report).WriteHTML),
		experiment: plain((*analysis.Experiment).WriteHTML), model: plain((*analysis.Model).WriteHTML)},
	{name: "markdown", extensions: []string{".md", ".markdown"}, run: plain((*analysis.Report).WriteMarkdown),
		experiment: plain((*analysis.Experiment).WriteMarkdown), model: plain((*analysis.Model).WriteMarkdown)},
	plotFormat("svg"), plotFormat("png"), plotFormat("pdf"),
	{name: "perfetto", alsoSuits: ".json", run: plain((*analysis.Report).WritePerfetto)},
	{name: "pprof", extensions: []string{".pprof", ".prof", ".gz"}, binary: true,
		run: plain((*analysis.Report).WritePprof)},
	{name: "bench", extensions: []string{".bench"}, alsoSuits: ".txt",
		experiment: plain((*analysis.Experiment).WriteBench)},
}

// plain adapts a writer that has no options.
func plain[T reportable](write func(*T, io.Writer) error) reportWriter[T] {
	return func(r *T, w io.Writer, _ reportRequest) error { return write(r, w) }
}

func plotted[T reportable](write func(*T, io.Writer, analysis.PlotOptions) error) reportWriter[T] {
	return func(r *T, w io.Writer, q reportRequest) error { return write(r, w, q.plot) }
}

func plotFormat(name string) reportFormat {
	return reportFormat{name: name, extensions: []string{"." + name}, binary: name != "svg", plot: true,
		run: plotted((*analysis.Report).WritePlot), experiment: plotted((*analysis.Experiment).WritePlot),
		model: plotted((*analysis.Model).WritePlot)}
}

func formatNames(keep func(reportFormat) bool) (names []string) {
	for _, f := range reportFormats {
		if keep(f) {
			names = append(names, f.name)
		}
	}
	return names
}

// namedFormat returns the value of --format. One from a settings file gives way to a known extension of an -o on
// the command line, and the result is then empty.
func namedFormat(cmd *cobra.Command) string {
	format, output := cmd.Flags().Lookup("format"), cmd.Flags().Lookup("output")
	name, extension := format.Value.String(), strings.ToLower(filepath.Ext(output.Value.String()))
	suits := func(f reportFormat) bool { return f.name == name && f.alsoSuits == extension }
	chooses := func(f reportFormat) bool { return extension != "" && slices.Contains(f.extensions, extension) }
	onlyOutputIsTyped := fromSettings(format) && !fromSettings(output)
	if onlyOutputIsTyped && formatNames(chooses) != nil && formatNames(suits) == nil {
		return ""
	}
	return name
}

// chooseFormat returns the format with the given name, which must be among those offered. Without a name, the
// extension of the output's path chooses.
func chooseFormat(name, path string, offered []string) (reportFormat, error) {
	extension := strings.ToLower(filepath.Ext(path))
	var known []string
	for _, f := range reportFormats {
		if !slices.Contains(offered, f.name) {
			continue
		}
		if f.name == name || name == "" && slices.Contains(f.extensions, extension) {
			return f, nil
		}
		if i := slices.IndexFunc(f.extensions, func(e string) bool { return e != "" }); i >= 0 {
			known = append(known, f.extensions[i])
		}
	}
	if name != "" {
		return reportFormat{}, fmt.Errorf("unknown format %q; choose from %s", name, strings.Join(offered, ", "))
	}
	return reportFormat{}, fmt.Errorf("-o %s: no format has the extension %s; use one of %s, or name a --format",
		path, extension, strings.Join(known, " "))
}
