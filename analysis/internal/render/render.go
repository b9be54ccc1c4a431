// Package render lays results out as reports: text, JSON, CSV, a page, plots, traces and
// profiles. It estimates nothing. A new figure belongs in measure or compare.
//
// Wrap a result in a [Run] or an [Experiment], and call the Write method of the format. To add
// a format, add a file with one more such method, and forward to it from the package analysis.
// Pass all text that came from a user or a program through the package plaintext.
package render

import (
	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
)

// A Run writes the reports of one window of a recording.
type Run struct {
	*result.Run
	// Series gives the points of timelines. Text, JSON and CSV do not need it.
	Series *measure.SeriesReader
}

// An Experiment writes the reports of an experiment.
type Experiment struct{ *result.Experiment }

// query asks for the timeline of the whole window.
func (r *Run) query(powerPoints, stepPoints int64) measure.Query {
	w := r.Origin.Window
	return measure.Query{Start: w.Start, End: w.End, PowerPoints: powerPoints, StepPoints: stepPoints}
}

// timelines answers queries.
func (r *Run) timelines(queries ...measure.Query) ([]result.Timeline, error) {
	all, err := r.Series.Read(queries...)
	for _, t := range all {
		r.nameHeap(t)
	}
	return all, err
}

// nameHeap says whose heap a timeline shows, if the run has several processes.
func (r *Run) nameHeap(t result.Timeline) {
	for i := range t.Heap {
		if r.severalProcesses() {
			t.Heap[i].Name += " of the process with most cycles"
		}
	}
}
