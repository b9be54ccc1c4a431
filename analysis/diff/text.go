package diff

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// TextOptions chooses what [Report.WriteText] lists. The zero value lists
// changes of both sorts together, up to the target.
type TextOptions struct {
	// Weights and Shape each list that view instead.
	Weights, Shape bool
}

// mostListed keeps the usual text short. The views are not cut.
const mostListed = 10

// WriteText writes the report for a terminal of 80 columns. Text from the
// profiles is made inert.
func (r *Report) WriteText(w io.Writer, o TextOptions) error {
	wrap := func(lead, text string) []string { return figure.Wrap(lead, plaintext.Terminal(text)) }
	gap := []string{""}
	totals := r.totals().Texts()
	totals[1][0] = figure.Shorten(plaintext.Terminal(totals[1][0]), figure.Columns/3)
	lines := slices.Concat(
		wrap("A: ", r.A.Name+" ("+r.A.describe()+")"), wrap("B: ", r.B.Name+" ("+r.B.describe()+")"),
		gap, figure.Table("lrrrr", totals))
	if caution := r.caution(); caution != "" {
		lines = slices.Concat(wrap("Warning: ", caution), gap, lines)
	}
	section := func(summary string, changes []Change) {
		lines = slices.Concat(lines, gap, wrap("", summary), r.textChanges(changes))
	}
	var notes []string
	if o.Weights {
		section(r.weightsSummary(), r.Weights.Changes)
	}
	if o.Shape {
		section(r.shapeSummary(), r.Shape.Changes)
	}
	if o == (TextOptions{}) {
		listed := r.Changes[:min(len(r.Changes), mostListed)]
		section(r.summary(), listed)
		if more := len(r.result.Changes) - len(listed); more > 0 {
			notes = append(notes, fmt.Sprintf("%d more above noise: see --view weights and --view shape.", more))
		}
	}
	lines = slices.Concat(lines, gap, figure.Fill(append(notes, r.noiseNote())))
	for _, warning := range r.Warnings {
		lines = append(lines, wrap("Warning: ", warning.Message)...)
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

func (r *Report) textChanges(changes []Change) []string {
	if len(changes) == 0 {
		return nil
	}
	const nameWidth, indent = 48, "      "
	rows := [][]string{{"#", "Kind", "Function", "Change", "Overlap"}}
	for i, c := range changes {
		name := figure.Shorten(plaintext.Terminal(c.function()), nameWidth)
		rows = append(rows, []string{strconv.Itoa(i + 1), c.Kind, name, r.signed(c.Delta), figure.Percent(c.Overlap)})
	}
	table := figure.Table("rllrr", rows)
	lines := []string{"", table[0]}
	for i, c := range changes {
		lines = append(lines, table[i+1],
			indent+figure.Shorten(plaintext.Terminal(r.detail(c)), figure.Columns-len(indent)))
		if callers := c.callers(); len(callers) > 0 {
			lines = append(lines, indent+nearestCallers(callers, figure.Columns-len(indent)))
		}
	}
	return lines
}

// nearestCallers writes as much of a path as fits, from its inner end.
func nearestCallers(path []string, width int) string {
	const more = " < …"
	width -= figure.Width(more)
	text := figure.Shorten("from "+plaintext.Terminal(path[len(path)-1]), width)
	for _, name := range slices.Backward(path[:len(path)-1]) {
		longer := text + " < " + plaintext.Terminal(name)
		if figure.Width(longer) > width {
			return text + more
		}
		text = longer
	}
	return text
}

// WriteJSON writes the report as one JSON object.
func (r *Report) WriteJSON(w io.Writer) error { return plaintext.JSON(w).Encode(r) }
