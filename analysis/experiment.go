package analysis

import (
	"io"

	"leadfoot/analysis/internal/compare"
	"leadfoot/analysis/internal/render"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/caller"
)

// An Experiment holds the figures of an A/B experiment. Its fields are those of the JSON
// report, which docs/fields.md lists. Nil is not known. Its methods are for an
// Experiment that [AnalyzeExperiment] returned.
type Experiment result.Experiment

// AnalyzeExperiment computes the figures of the experiment in dir, finished or not, from its
// plan and its recordings. A trial that does not count is listed with the reason. Credentials
// are masked. Under sudo, the folder is read with the rights of the user who called sudo.
func AnalyzeExperiment(dir string) (*Experiment, error) { return AnalyzeExperimentAgainst(dir, "") }

// AnalyzeExperimentAgainst is like [AnalyzeExperiment], but compares all arms with the named one.
// An empty name keeps the plan's comparisons.
func AnalyzeExperimentAgainst(dir, baseline string) (*Experiment, error) {
	var e *result.Experiment
	err := caller.Do(func() (err error) {
		e, err = compare.FolderAgainst(dir, baseline)
		return err
	})
	return (*Experiment)(e), err
}

// An ExperimentReader analyses an experiment again and again while it runs. It reads each recording once.
type ExperimentReader struct{ reader *compare.Reader }

// NewExperimentReader returns a reader of the experiment in dir.
func NewExperimentReader(dir string) *ExperimentReader {
	return &ExperimentReader{compare.NewReader(dir)}
}

// Read is like [AnalyzeExperiment].
func (r *ExperimentReader) Read() (*Experiment, error) {
	var e *result.Experiment
	err := caller.Do(func() (err error) {
		e, err = r.reader.Read()
		return err
	})
	return (*Experiment)(e), err
}

// CheckCost returns an error that names each arm which has the verdict [Costs] and an estimate
// above limit, a fraction. An arm whose verdict was withheld fails too, so that a broken meter
// cannot pass the check. Controls are not checked.
func (e *Experiment) CheckCost(limit float64) error {
	return compare.CheckCost((*result.Experiment)(e), limit)
}

// BasisEnergy returns the energy of a trial or an arm in the experiment's [Basis], so that any two can be compared.
func (e *Experiment) BasisEnergy(f *TrialFigures) *float64 {
	return (*result.Experiment)(e).BasisEnergy(f)
}

func (e *Experiment) writer() *render.Experiment {
	return &render.Experiment{Experiment: (*result.Experiment)(e)}
}

// WriteText writes the experiment for a terminal. Text that came from the user or the program
// cannot control the terminal.
func (e *Experiment) WriteText(w io.Writer, o TextOptions) error { return e.writer().WriteText(w, o) }

// WriteJSON writes the experiment as one JSON object.
func (e *Experiment) WriteJSON(w io.Writer) error { return e.writer().WriteJSON(w) }

// WriteCSV writes a heading and a row for each trial. What is not known is an empty cell.
func (e *Experiment) WriteCSV(w io.Writer) error { return e.writer().WriteCSV(w) }

// WriteCyclesCSV writes a heading and a row for each cycle of each trial. It reads the folder again.
func (e *Experiment) WriteCyclesCSV(w io.Writer) error {
	return e.writer().WriteCyclesCSV(w, func(t *Trial) (cycles []Cycle, err error) {
		err = caller.Do(func() (err error) {
			cycles, err = compare.Cycles((*result.Experiment)(e), t)
			return err
		})
		return cycles, err
	})
}

// WriteBench writes the trials that count in Go's benchmark format, for "benchstat -col /arm".
func (e *Experiment) WriteBench(w io.Writer) error { return e.writer().WriteBench(w) }

// WriteHTML writes one page that needs no network.
func (e *Experiment) WriteHTML(w io.Writer) error { return e.writer().WriteHTML(w) }

// WriteMarkdown writes the answer and the tables of that page. For Go benchmarks it writes a comment for a pull
// request.
func (e *Experiment) WriteMarkdown(w io.Writer) error { return e.writer().WriteMarkdown(w) }

// WritePlot writes one plot. If the experiment lacks what the plot shows, it writes nothing
// and the error says so.
func (e *Experiment) WritePlot(w io.Writer, o PlotOptions) error { return e.writer().WritePlot(w, o) }
