package render

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

// WriteCSV writes a heading and a row for each cycle. What is not known is an
// empty cell. The run's source, rail and metrics are the same in every row, and
// metrics get a row even without cycles. Newer columns come last, so that none moves.
func (r *Run) WriteCSV(w io.Writer) error {
	row := append(cycleColumns(), "source", "rail")
	ofCycle := len(row) - 2
	ofRun := []string{plaintext.Cell(string(r.Source)), plaintext.Cell(textOr(r.Rail, ""))}
	for _, m := range r.Metrics {
		row = append(row, plaintext.Cell("run "+m.Label()+" ("+m.Units+")"))
		ofRun = append(ofRun, numberCell(m.Value))
	}
	out := csv.NewWriter(w)
	if row = append(row, "pid", "gc_cost_j", "cpu_s"); len(r.Kinds) > 0 {
		row = append(row, "kind", "heap_after_bytes")
	}
	_ = out.Write(row) // The writer keeps its first error.
	for c, err := range r.EachCycle() {
		if err = cmp.Or(err, out.Error()); err != nil {
			return err
		}
		row = append(appendCycleCells(row[:0], c), ofRun...)
		if row = append(row, pidText(c.PID), numberCell(c.GCCostJ), numberCell(c.CPUS)); len(r.Kinds) > 0 {
			row = append(row, plaintext.Cell(c.Kind), "")
		}
		if c.HeapAfter != nil {
			row[len(row)-1] = strconv.FormatInt(c.HeapAfter.UsedBytes, 10)
		}
		_ = out.Write(row)
	}
	if len(r.Metrics) > 0 && r.Listed().Count == 0 {
		_ = out.Write(slices.Concat(make([]string, ofCycle), ofRun, []string{"", "", ""}))
	}
	out.Flush()
	return out.Error()
}

// cycleColumns names the cells of [appendCycleCells].
func cycleColumns() []string {
	row := []string{"number", "start_s", "duration_s", "energy_j", "energy_low_j", "energy_high_j",
		"collector_j", "collector_low_j", "collector_high_j", "resolved", "forced"}
	for _, name := range result.PhaseNames {
		name = strings.ReplaceAll(name, " ", "_")
		row = append(row, name+"_duration_s", name+"_energy_j", name+"_resolved")
	}
	return append(row, "mark_cpu_s", "heap_start_bytes", "heap_end_bytes", "heap_live_bytes", "gap_s", "clipped_s")
}

func appendCycleCells(row []string, c *result.Cycle) []string {
	row = append(row, strconv.FormatInt(c.Number, 10), numberCell(&c.StartS), numberCell(&c.DurationS))
	row = appendEnergyCells(row, c.EnergyJ, c.EnergyCIJ)
	row = appendEnergyCells(row, c.CollectorJ, c.CollectorCIJ)
	forced := ""
	if c.Forced != nil {
		forced = strconv.FormatBool(*c.Forced)
	}
	row = append(row, strconv.FormatBool(c.Resolved), forced)
	for _, s := range c.Phases.All() {
		row = append(row, numberCell(s.DurationS), numberCell(s.EnergyJ), strconv.FormatBool(s.Resolved))
	}
	row = append(row, numberCell(c.MarkCPUS))
	if h := c.Heap; h != nil {
		row = append(row, strconv.FormatInt(h.StartBytes, 10), strconv.FormatInt(h.EndBytes, 10),
			strconv.FormatInt(h.LiveBytes, 10))
	} else {
		row = append(row, "", "", "")
	}
	return append(row, numberCell(&c.GapS), numberCell(&c.ClippedS))
}

func appendEnergyCells(row []string, joules *float64, ci *result.Interval) []string {
	if ci == nil {
		return append(row, numberCell(joules), "", "")
	}
	return append(row, numberCell(joules), numberCell(&ci[0]), numberCell(&ci[1]))
}

func numberCell(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', -1, 64)
}
