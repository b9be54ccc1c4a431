package render

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
)

// A table is made once, as a [page.Table], and the text, the page and the Markdown each lay it out.

func knownCell(x *float64, write func(float64) string) page.Cell {
	return page.Cell{Text: ifKnown(x, write), Value: x}
}

func timeCell(s *float64) page.Cell { return knownCell(s, figure.Seconds) }

func joulesCell(j *float64) page.Cell { return knownCell(j, inUnit("J")) }

func energyCell(joules *float64, ci *result.Interval, resolved bool) page.Cell {
	return page.Cell{Text: within(joules, ci, resolved), Value: joules}
}

func countCell(n int) page.Cell { return page.Cell{Text: fmt.Sprint(n), Value: new(float64(n))} }

func changeCell(c *result.Change) page.Cell {
	if c == nil {
		return page.Cell{}
	}
	return page.Cell{Text: c.Short(), Value: &c.Estimate}
}

// fielded names a cell's place in the JSON.
func fielded(c page.Cell, field string) page.Cell {
	c.Field = field
	return c
}

// tableOfTexts makes a table of rows that have no exact values, and drops the columns in which nothing is known.
func tableOfTexts(head []string, rows [][]string) *page.Table {
	t := &page.Table{Head: slices.Clone(head)}
	for _, row := range rows {
		cells := make([]page.Cell, len(row))
		for i, text := range row {
			cells[i].Text = text
		}
		t.Rows = append(t.Rows, page.Row{Cells: cells})
	}
	t.Trim()
	return t
}

// textOfTable lays a table out for a terminal, and gives nothing for nil. align is as for [figure.Table], and its
// last letter holds for the remaining columns. Headings may have two lines.
func textOfTable(align string, t *page.Table) []string {
	if t == nil {
		return nil
	}
	rows, upper := t.Texts(), make([]string, len(t.Head))
	for i, head := range t.Head {
		if first, second, found := strings.Cut(head, "\n"); found {
			upper[i], rows[0][i] = first, second
		}
	}
	if strings.Join(upper, "") != "" {
		rows = slices.Insert(rows, 0, upper)
	}
	return figure.Table(align+strings.Repeat(align[len(align)-1:], len(t.Head)), rows)
}

// withContent drops the sections that have nothing but notes.
func withContent(all ...page.Section) []page.Section {
	return slices.DeleteFunc(all, func(s page.Section) bool {
		return s.Figure == nil && s.Table == nil && s.Facts == nil
	})
}
