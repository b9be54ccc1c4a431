package main

import "leadfoot/analysis"

func init() {
	reportFormats = append(reportFormats, reportFormat{
		name: "pprof", extensions: []string{".pprof", ".prof", ".gz"}, binary: true, run: plain((*analysis.Report).WritePprof),
	})
}
