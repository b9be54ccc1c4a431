package main

import (
	"errors"

	"leadfoot/analysis"
)

func analyzeRecording(path string) (*analysis.Report, error) {
	f, err := openRecording(path)
	if err != nil {
		return nil, err
	}
	report, err := analysis.Analyze(f)
	return report, errors.Join(err, f.Close())
}
