package main

import (
	"io"

	"leadfoot/analysis"
)

func init() {
	reportFormats = append(reportFormats,
		reportFormat{name: "text", folder: ofExperiment(func(e *analysis.Experiment, w io.Writer) error {
			return e.WriteText(w, analysis.TextOptions{})
		})},
		reportFormat{name: "json", folder: ofExperiment((*analysis.Experiment).WriteJSON)},
		reportFormat{name: "csv", folder: ofExperiment((*analysis.Experiment).WriteCSV)},
		reportFormat{name: "bench", extensions: []string{".bench"}, folder: ofExperiment((*analysis.Experiment).WriteBench)},
	)
}

// ofExperiment makes a format's folder from a writer of the experiment's figures.
func ofExperiment(write func(*analysis.Experiment, io.Writer) error) func(io.Writer, reportRequest) error {
	return func(w io.Writer, q reportRequest) error {
		e, err := analysis.AnalyzeExperiment(q.path)
		if err != nil {
			return err
		}
		return write(e, w)
	}
}
