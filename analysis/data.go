package analysis

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"leadfoot/internal/text/plaintext"
)

// WriteJSON writes the report as one JSON object.
func (r *Report) WriteJSON(w io.Writer) error {
	if len(r.Cycles) == 0 {
		return plaintext.JSON(w).Encode(r)
	}
	// The cycles go out one by one: the encoder would take 7 kB for each.
	withoutCycles := struct {
		*Report
		Cycles struct{} `json:"cycles,omitzero"`
	}{Report: r}
	var b bytes.Buffer
	e := plaintext.JSON(&b)
	if err := e.Encode(withoutCycles); err != nil {
		return err
	}
	b.Truncate(b.Len() - len("\n}\n"))
	e.SetIndent("    ", "  ")
	before := ",\n  \"cycles\": [\n    "
	for i := range r.Cycles {
		b.WriteString(before)
		if err := e.Encode(&r.Cycles[i]); err != nil {
			return err
		}
		b.Truncate(b.Len() - len("\n"))
		if _, err := b.WriteTo(w); err != nil {
			return err
		}
		before = ",\n    "
	}
	_, err := io.WriteString(w, "\n  ]\n}\n")
	return err
}

// WriteCSV writes a heading and a row for each cycle. What is not known is an
// empty cell. The last columns are the whole run's, and the same in every row:
// its source, its rail and its metrics, which get a row even without cycles.
func (r *Report) WriteCSV(w io.Writer) error {
	row := []string{"number", "start_s", "duration_s", "energy_j", "energy_low_j", "energy_high_j",
		"collector_j", "collector_low_j", "collector_high_j", "resolved", "forced"}
	for _, name := range phaseNames {
		name = strings.ReplaceAll(name, " ", "_")
		row = append(row, name+"_duration_s", name+"_energy_j", name+"_resolved")
	}
	row = append(row, "mark_cpu_s", "heap_start_bytes", "heap_end_bytes", "heap_live_bytes", "gap_s", "clipped_s", "source", "rail")
	ofCycle := len(row) - 2
	ofRun := []string{plaintext.Cell(string(r.Source)), plaintext.Cell(*cmp.Or(r.Rail, new("")))}
	for _, m := range r.Metrics {
		row, ofRun = append(row, plaintext.Cell("run "+m.label()+" ("+m.Units+")")), append(ofRun, numberCell(m.Value))
	}
	out := csv.NewWriter(w)
	if err := out.Write(row); err != nil {
		return err
	}
	for i := range r.Cycles {
		if err := out.Write(append(r.Cycles[i].appendCells(row[:0]), ofRun...)); err != nil {
			return err
		}
	}
	if len(r.Cycles) == 0 && len(r.Metrics) > 0 {
		if err := out.Write(append(make([]string, ofCycle), ofRun...)); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func (c *Cycle) appendCells(row []string) []string {
	row = append(row, strconv.FormatInt(c.Number, 10), numberCell(&c.StartS), numberCell(&c.DurationS))
	row = appendEnergyCells(row, c.EnergyJ, c.EnergyCIJ)
	row = appendEnergyCells(row, c.CollectorJ, c.CollectorCIJ)
	forced := ""
	if c.Forced != nil {
		forced = strconv.FormatBool(*c.Forced)
	}
	row = append(row, strconv.FormatBool(c.Resolved), forced)
	for _, s := range c.Phases.all() {
		row = append(row, numberCell(s.DurationS), numberCell(s.EnergyJ), strconv.FormatBool(s.Resolved))
	}
	row = append(row, numberCell(c.MarkCPUS))
	if h := c.Heap; h != nil {
		row = append(row, strconv.FormatInt(h.StartBytes, 10), strconv.FormatInt(h.EndBytes, 10), strconv.FormatInt(h.LiveBytes, 10))
	} else {
		row = append(row, "", "", "")
	}
	return append(row, numberCell(&c.GapS), numberCell(&c.ClippedS))
}

func appendEnergyCells(row []string, joules *float64, ci *Interval) []string {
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
