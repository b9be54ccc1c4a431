package main

import (
	"io"

	"leadfoot/analysis"
)

func init() {
	reportFormats = append(reportFormats,
		reportFormat{name: "html", folder: ofExperiment((*analysis.Experiment).WriteHTML)},
		reportFormat{name: "svg", folder: plotExperiment},
		reportFormat{name: "png", binary: true, folder: plotExperiment},
	)
}

func plotExperiment(w io.Writer, q reportRequest) error {
	return ofExperiment(func(e *analysis.Experiment, w io.Writer) error { return e.WritePlot(w, q.plot) })(w, q)
}
