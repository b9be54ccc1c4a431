package render

import (
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

// firstFigures is how many of [result.TrialColumns] come early in a row. Newer ones come later, so that no
// column moves.
const firstFigures = 13

// WriteCSV writes a heading and a row for each run, in the order in which they
// were made, with the changes, the verdict and the settings of the run's arm beside it. What
// is not known is an empty cell.
func (e *Experiment) WriteCSV(w io.Writer) error {
	settings := e.settingColumns()
	rows := [][]string{slices.Concat(
		[]string{"round", "arm", "left_out_reason"}, result.TrialColumns[:firstFigures], []string{"peak_temperature_c"},
		changeColumns("arm"), []string{
			"arm_verdict", "source", "rail", "file", "sweep_gc_cost_j", "sweep_gc_cost_low_j", "sweep_gc_cost_high_j",
			"gc_cost_j", "gc_cost_low_j", "gc_cost_high_j",
		}, result.TrialColumns[firstFigures:], changeColumns("suite"), settings.names(), e.figureColumns(),
	)}
	for _, t := range e.Trials {
		var figures []string
		for _, field := range t.All() {
			figures = append(figures, numberCell(*field))
		}
		program := e.programOf(&t)
		a, suite := armNamed(program.Arms, t.Arm), &result.Arm{}
		if len(e.Programs) > 0 {
			suite = armNamed(e.Arms, t.Arm)
		}
		sweep, estimate := make([]string, 3), make([]string, 3)
		if c := program.GCCost; c != nil {
			sweep = appendEnergyCells(nil, &c.EnergyJ, &result.Interval{c.LowJ, c.HighJ})
		}
		if c := t.GCCost; c != nil {
			estimate = appendEnergyCells(nil, &c.EnergyJ, &result.Interval{c.LowJ, c.HighJ})
		}
		rows = append(rows, slices.Concat(
			trialCells(&t), figures[:firstFigures], []string{numberCell(t.PeakTemperatureC)},
			changeCells(a), []string{string(a.Verdict)}, e.originCells(&t), sweep, estimate,
			figures[firstFigures:], changeCells(suite), settings.cells(&t), e.figureRow(&t, a),
		))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// WriteCyclesCSV writes a heading and a row for each cycle of each run. It asks cyclesOf for one run at a time.
func (e *Experiment) WriteCyclesCSV(w io.Writer, cyclesOf func(*result.Trial) ([]result.Cycle, error)) error {
	out, settings := csv.NewWriter(w), e.settingColumns()
	// The writer keeps its first error.
	_ = out.Write(slices.Concat([]string{"round", "arm", "left_out_reason"}, cycleColumns(),
		[]string{"pid", "gc_cost_j", "cpu_s", "source", "rail", "file"}, settings.names()))
	for _, t := range e.Trials {
		cycles, err := cyclesOf(&t)
		if err = cmp.Or(err, out.Error()); err != nil {
			return err
		}
		ofRun := slices.Concat(e.originCells(&t), settings.cells(&t))
		for i := range cycles {
			c := &cycles[i]
			later := []string{pidText(c.PID), numberCell(c.GCCostJ), numberCell(c.CPUS)}
			_ = out.Write(slices.Concat(appendCycleCells(trialCells(&t), c), later, ofRun))
		}
	}
	out.Flush()
	return out.Error()
}

func trialCells(t *result.Trial) []string {
	return []string{strconv.Itoa(t.Round), plaintext.Cell(t.Arm), plaintext.Cell(t.LeftOutReason)}
}

func (e *Experiment) originCells(t *result.Trial) []string {
	return []string{plaintext.Cell(string(e.Source)), plaintext.Cell(textOr(e.Rail, "")), t.ShownFile}
}

func changeColumns(whose string) (names []string) {
	for _, name := range []string{whose + "_energy_change", whose + "_time_change"} {
		names = append(names, name, name+"_low", name+"_high")
	}
	return names
}

func changeCells(a *result.Arm) []string {
	return append(boundCells(a.EnergyChange), boundCells(a.TimeChange)...)
}

func boundCells(c *result.Change) []string {
	if c == nil {
		return []string{"", "", ""}
	}
	return []string{numberCell(&c.Estimate), numberCell(&c.Low), numberCell(&c.High)}
}

// settingColumns give each setting of a run a column, whether its arm chose it or all arms share it.
type settingColumns struct {
	*Experiment
	shared    map[string]string
	variables []string
}

func (e *Experiment) settingColumns() settingColumns {
	shared := map[string]string{}
	for _, entry := range e.Shared {
		key, value, _ := strings.Cut(entry, "=")
		shared[key] = value
	}
	variables := maps.Clone(shared)
	delete(variables, "policy")
	delete(variables, "governor")
	for _, a := range e.Arms {
		maps.Copy(variables, a.Env)
	}
	return settingColumns{e, shared, slices.Sorted(maps.Keys(variables))}
}

func (s settingColumns) names() []string {
	names := []string{"program", "command", "compared_with", "control", "control_of", "policy", "policy_name",
		"policy_khz", "governor"}
	for _, name := range s.variables {
		names = append(names, plaintext.Cell(name))
	}
	return names
}

func (s settingColumns) cells(t *result.Trial) []string {
	program := s.programOf(t)
	a, command, kHz := armNamed(program.Arms, t.Arm), program.Command, ""
	if len(a.Command) > 0 {
		command = a.Command
	}
	if a.PolicyKHz != nil {
		kHz = strconv.Itoa(*a.PolicyKHz)
	}
	cells := []string{t.Program, plaintext.Command(command), a.ComparedWith, a.Control, a.ControlOf,
		cmp.Or(a.Policy, s.shared["policy"], "stock"), cmp.Or(a.PolicyName, "stock"), kHz,
		cmp.Or(a.Governor, s.shared["governor"])}
	for _, name := range s.variables {
		value, set := a.Env[name]
		if !set {
			value = s.shared[name]
		}
		cells = append(cells, value)
	}
	for i, cell := range cells {
		cells[i] = plaintext.Cell(cell)
	}
	return cells
}
