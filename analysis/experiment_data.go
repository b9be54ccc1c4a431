package analysis

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"leadfoot/internal/text/plaintext"
)

// WriteJSON writes the experiment as one JSON object.
func (e *Experiment) WriteJSON(w io.Writer) error {
	shown := *e
	shown.Trials = slices.Clone(e.Trials)
	for i, t := range shown.Trials {
		shown.Trials[i].File = t.shownFile
	}
	return plaintext.JSON(w).Encode(&shown)
}

// WriteCSV writes a heading and a row for each run, in the order in which they
// were made, with the changes and the verdict of the run's arm beside it. What
// is not known is an empty cell.
func (e *Experiment) WriteCSV(w io.Writer) error {
	rows := [][]string{slices.Concat([]string{"round", "arm", "left_out_reason"}, trialColumns, []string{
		"peak_temperature_c", "arm_energy_change", "arm_energy_change_low", "arm_energy_change_high",
		"arm_time_change", "arm_time_change_low", "arm_time_change_high", "arm_verdict", "source", "rail", "file",
	})}
	for _, t := range e.Trials {
		row := []string{strconv.Itoa(t.Round), plaintext.Cell(t.Arm), plaintext.Cell(t.LeftOutReason)}
		for _, field := range append(t.all(), &t.PeakTemperatureC) {
			row = append(row, numberCell(*field))
		}
		a := e.Arms[slices.IndexFunc(e.Arms, func(a Arm) bool { return a.Name == t.Arm })]
		for _, c := range []*Change{a.EnergyChange, a.TimeChange} {
			if c == nil {
				row = append(row, "", "", "")
			} else {
				row = append(row, numberCell(&c.Estimate), numberCell(&c.Low), numberCell(&c.High))
			}
		}
		row = append(row, string(a.Verdict), plaintext.Cell(string(e.Source)), plaintext.Cell(textOr(e.Rail, "")))
		rows = append(rows, append(row, t.shownFile))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func textOr(s *string, otherwise string) string {
	if s == nil {
		return otherwise
	}
	return *s
}

// WriteBench writes the runs that count in Go's benchmark format, for
// "benchstat -col /arm". An op is an operation if the work counted them, and
// otherwise a run.
func (e *Experiment) WriteBench(w io.Writer) error {
	var config []benchfmt.Config
	for _, c := range [][2]string{
		{"source", string(e.Source)}, {"board", textOr(e.Board, "")}, {"rail", textOr(e.Rail, "")}, {"command", plaintext.Command(e.Command)},
	} {
		if c[1] != "" {
			config = append(config, benchfmt.Config{Key: c[0], Value: []byte(plaintext.Terminal(c[1])), File: true})
		}
	}
	out := benchfmt.NewWriter(w)
	taken := map[string]bool{}
	for _, a := range e.Arms {
		name := benchName(a.Name)
		for taken[name] {
			name += "_"
		}
		taken[name] = true
		for _, t := range e.Trials {
			if t.Arm != a.Name || t.LeftOutReason != "" {
				continue
			}
			if err := out.Write(t.benchResult(name, config)); err != nil {
				return err
			}
		}
	}
	for _, t := range e.Trials {
		if t.LeftOutReason != "" {
			if _, err := fmt.Fprintln(w, plaintext.Terminal(fmt.Sprintf("# left out, round %d of %s: %s", t.Round, t.Arm, t.LeftOutReason))); err != nil {
				return err
			}
		}
	}
	return nil
}

// benchName replaces what would end a name, start another part of it, or be
// taken for a GOMAXPROCS suffix.
func benchName(arm string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '/' || r == '-' {
			return '_'
		}
		return r
	}, plaintext.Terminal(arm))
}

func (t *Trial) benchResult(name string, config []benchfmt.Config) *benchfmt.Result {
	ops := 1.0
	if t.Operations != nil {
		ops = *t.Operations
	}
	r := &benchfmt.Result{Config: config, Name: benchfmt.Name("Run/arm=" + name), Iters: int(min(max(ops, 1), 1<<31-1))}
	add := func(x *float64, scale float64, unit string) {
		if x != nil {
			r.Values = append(r.Values, benchfmt.Value{Value: *x * scale, Unit: unit})
		}
	}
	add(t.TimeS, 1e9/ops, "ns/op")
	add(t.EnergyJ, 1/ops, "J/op")
	add(t.CycleCount, 1/ops, "GCs/op")
	add(t.LongestPauseS, 1e9, "longest-pause-ns")
	add(t.PeakMemoryBytes, 1, "peak-RSS-bytes")
	return r
}
