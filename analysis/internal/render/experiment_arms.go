package render

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// A column of a table of arms has a heading, the path of its figure within an arm's JSON, and a cell for each arm.
type column struct {
	head, field string
	cell        func(*result.Arm) page.Cell
}

// armTable has a row for each arm, in the plan's order. It has no column in which nothing is known, and is nil if
// that leaves none.
func (e *Experiment) armTable(title string, columns ...column) *page.Table {
	t := &page.Table{Head: []string{title}, Sortable: true}
	for _, c := range columns {
		t.Head = append(t.Head, c.head)
	}
	for i := range e.Arms {
		cells := []page.Cell{{Text: plaintext.Terminal(e.Arms[i].Name)}}
		for _, c := range columns {
			cell := c.cell(&e.Arms[i])
			if c.field != "" {
				cell.Field = fmt.Sprintf("arms.%d.%s", i, c.field)
			}
			cells = append(cells, cell)
		}
		t.Rows = append(t.Rows, page.Row{Cells: cells})
	}
	if t.Trim(); len(t.Head) == 1 {
		return nil
	}
	return t
}

// numberColumn shows a figure that an arm may lack.
func numberColumn(head, field string, write func(float64) string, of func(*result.Arm) *float64) column {
	return column{head, field, func(a *result.Arm) page.Cell { return knownCell(of(a), write) }}
}

func changeColumn(head, field string, of func(*result.Arm) *result.Change) column {
	return column{head, field + ".estimate", func(a *result.Arm) page.Cell { return changeCell(of(a)) }}
}

func energyChangeColumn(head string) column {
	return changeColumn(head, "energy_change", func(a *result.Arm) *result.Change { return a.EnergyChange })
}

func timeChangeColumn(head string) column {
	return changeColumn(head, "time_change", func(a *result.Arm) *result.Change { return a.TimeChange })
}

func verdictColumn() column {
	return column{head: "verdict", cell: func(a *result.Arm) page.Cell { return page.Cell{Text: markedVerdict(a)} }}
}

// markedVerdict has "?" for a prediction that depends on an assumption, and "*" for an arm on the frontier.
func markedVerdict(a *result.Arm) string {
	verdict := a.VerdictWord()
	if a.Prediction != nil && !a.Prediction.Holds {
		verdict += "?"
	}
	if a.Frontier {
		verdict = strings.TrimSpace(verdict + " *")
	}
	return verdict
}

func memoryColumn() column {
	return numberColumn("peak memory", "peak_memory_bytes", bytesText,
		func(a *result.Arm) *float64 { return a.PeakMemoryBytes })
}

func (e *Experiment) meansTable() *page.Table {
	runs := column{"runs", "runs", func(a *result.Arm) page.Cell { return countCell(a.Runs) }}
	columns := []column{runs,
		numberColumn("energy", "energy_j", inUnit("J"), func(a *result.Arm) *float64 { return a.EnergyJ }),
		numberColumn("time", "time_s", figure.Seconds, func(a *result.Arm) *float64 { return a.TimeS }),
	}
	for _, name := range e.figureNames() {
		columns = append(columns, e.figureColumn("", name))
	}
	return e.armTable("Means", append(columns,
		numberColumn("each op", "energy_per_operation_j", inUnit("J"),
			func(a *result.Arm) *float64 { return a.EnergyPerOperationJ }),
		numberColumn("energy × delay", "energy_delay_js", inUnit("J·s"),
			func(a *result.Arm) *float64 { return a.EnergyDelayJS }),
		changeColumn("equal window", "equal_window.energy_change", func(a *result.Arm) *result.Change {
			if a.EqualWindow == nil || e.Basis != result.ToFinish {
				return nil
			}
			return &a.EqualWindow.EnergyChange
		}))...)
}

func (e *Experiment) collectorTable() *page.Table {
	const windowS = 0.01
	return e.armTable("Collector",
		numberColumn("cycles", "cycle_count", figure.Number, func(a *result.Arm) *float64 { return a.CycleCount }),
		numberColumn("paused", "paused_s", figure.Seconds, func(a *result.Arm) *float64 { return a.PausedS }),
		numberColumn("longest", "longest_pause_s", figure.Seconds,
			func(a *result.Arm) *float64 { return a.LongestPauseS }),
		numberColumn("MMU 10 ms", "", figure.Percent, func(a *result.Arm) *float64 {
			for _, u := range a.Utilisation {
				if u.WindowS == windowS {
					return &u.Pauses
				}
			}
			return nil
		}),
		numberColumn("heap volume", "heap_volume_mib2", func(x float64) string { return figure.Number(x) + " MB²" },
			func(a *result.Arm) *float64 { return a.HeapVolumeMiB2 }),
		numberColumn("CPI", "collector_cpi", figure.Number, func(a *result.Arm) *float64 { return a.CollectorCPI }))
}

func (e *Experiment) processTable() *page.Table {
	return e.armTable("Process", memoryColumn(),
		numberColumn("migrations", "migrations", figure.Number, func(a *result.Arm) *float64 { return a.Migrations }),
		numberColumn("context switches", "context_switches", figure.Number,
			func(a *result.Arm) *float64 { return a.ContextSwitches }))
}

// clocksTable gives the three commonest frequencies, over all domains alike.
func (e *Experiment) clocksTable() *page.Table {
	return e.armTable("Clock", column{head: "time at each frequency", cell: func(a *result.Arm) page.Cell {
		return page.Cell{Text: commonestFrequencies(a.Frequencies)}
	}})
}

func (e *Experiment) markClocksTable() *page.Table {
	return e.armTable(capitalised(e.Method.Runtime().Work),
		numberColumn("mean clock", "mark_khz", kilohertz, func(a *result.Arm) *float64 { return a.MarkKHz }),
		numberColumn("lift took", "lift_s", figure.Seconds, func(a *result.Arm) *float64 { return a.LiftS }),
		numberColumn("below the cap anyway", "below_cap_share", figure.Percent,
			func(a *result.Arm) *float64 { return a.BelowCapShare }))
}

// metricColumns has one for each metric and focus.
func (e *Experiment) metricColumns() (columns []column) {
	var keys []result.TrialMetric
	for _, a := range e.Arms {
		for _, m := range a.Metrics {
			if !slices.Contains(keys, m.Key()) {
				keys = append(keys, m.Key())
			}
		}
	}
	for _, key := range keys {
		write := func(x float64) string { return fmt.Sprintf("%.6g %s", x, plaintext.Terminal(key.Units)) }
		columns = append(columns, numberColumn(plaintext.Terminal(strings.TrimSpace(key.Name+" "+key.Focus)), "", write,
			func(a *result.Arm) *float64 {
				for _, m := range a.Metrics {
					if m.Key() == key {
						return m.Value
					}
				}
				return nil
			}))
	}
	return columns
}
