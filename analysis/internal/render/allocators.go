package render

import (
	"fmt"
	"slices"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// The most allocators that the text and the page list.
const textAllocators, pageAllocators = 8, 15

// allocatorRows lists the first n allocators, and the sum of the rest. Each row has a
// function, its bytes, its share and its part of the cost of GC.
func (r *Run) allocatorRows(n int) (rows [][]string) {
	listed := r.Allocators
	if len(listed) > n {
		rest := result.Allocator{Function: fmt.Sprintf("%d others", len(listed)-n+1)}
		for _, a := range listed[n-1:] {
			rest.Bytes, rest.Share = rest.Bytes+a.Bytes, rest.Share+a.Share
		}
		if cost := result.AllocatorsCostJ(r.Run); cost != nil {
			rest.GCCostJ = new(rest.Share * *cost)
		}
		listed = append(slices.Clone(listed[:n-1]), rest)
	}
	for _, a := range listed {
		rows = append(rows, []string{
			plaintext.Terminal(a.Function), figure.Bytes(a.Bytes), figure.Percent(a.Share),
			within(a.GCCostJ, nil, true),
		})
	}
	return rows
}

func (r *Run) textAllocators() []string {
	if len(r.Allocators) == 0 {
		return nil
	}
	const widestName = 48
	rows := append([][]string{{"Allocated by", "bytes", "share", "cost of GC"}}, r.allocatorRows(textAllocators)...)
	for _, row := range rows {
		row[0] = figure.Shorten(row[0], widestName)
	}
	clearUnknownColumns(rows)
	return figure.Table("lrrr", rows)
}

func (r *Run) allocatorsSection() page.Section {
	s := page.Section{ID: "allocators", Title: "Whose garbage it is", Notes: []string{
		"Each allocation is charged to the first function outside the runtime. " +
			"The cost of GC is divided among the functions by their bytes.",
	}}
	if len(r.Allocators) > 0 {
		s.Table = tableOfTexts([]string{"Allocated by", "bytes", "share", "cost of GC"},
			r.allocatorRows(pageAllocators))
	}
	return s
}
