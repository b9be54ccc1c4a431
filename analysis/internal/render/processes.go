package render

import (
	"cmp"
	"strconv"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// The most rows of processes in the text and on a page, and the most letters of a program's name.
const textProcesses, pageProcesses, programWidth = 8, 30, 22

func (r *Run) severalProcesses() bool { return len(r.Processes) > 1 }

func pidText(pid *int) string {
	if pid == nil {
		return ""
	}
	return strconv.Itoa(*pid)
}

// processRows has a heading, and at most so many more rows.
func (r *Run) processRows(most int) [][]string {
	rows := [][]string{{"Process", "pid", "cycles", "cost of GC", "share"}}
	for _, g := range result.GroupProcesses(r.Processes, most) {
		name := figure.Shorten(plaintext.Terminal(g.Program), programWidth)
		if g.Count > 1 {
			name = cmp.Or(name, "others") + " × " + figure.Count(g.Count, "")
		}
		row := []string{name, pidText(g.PID), figure.Count(g.Cycles, ""), "", ""}
		if c := g.GCCost; c != nil && c.EnergyJ == 0 && g.Cycles == 0 {
			row[3] = noCollection
		} else if c != nil {
			row[3], row[4] = bounded(c.EnergyJ, c.LowJ, c.HighJ), shareText(r.ShareOf(&c.EnergyJ))
		}
		rows = append(rows, row)
	}
	clearUnknownColumns(rows)
	return rows
}

func (r *Run) textProcesses() []string {
	if !r.severalProcesses() {
		return nil
	}
	return figure.Table("lrrrr", r.processRows(textProcesses))
}

func (r *Run) processesSection() page.Section {
	s := page.Section{ID: "processes", Title: "Processes", Notes: []string{
		"Shares are of the whole run's energy. The JSON report has every process."}}
	if r.severalProcesses() {
		rows := r.processRows(pageProcesses)
		s.Table = tableOfTexts(rows[0], rows[1:])
	}
	return s
}
