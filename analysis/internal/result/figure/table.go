package figure

import (
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/rivo/uniseg"
)

// Columns is the width of the screen that text reports fit.
const Columns = 80

// Table lays out rows, two spaces apart. Each letter of align sets a column to
// the left (l) or right (r), or lines it up on its cells' "±" (i). A nil row is
// an empty line, and a column without text takes no room.
func Table(align string, rows [][]string) []string {
	widths := make([]int, len(align))
	for c := range align {
		if align[c] == 'i' {
			alignIntervals(rows, c)
		}
		for _, row := range rows {
			if c < len(row) {
				widths[c] = max(widths[c], Width(row[c]))
			}
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		var b strings.Builder
		for c, cell := range row {
			if widths[c] == 0 {
				continue
			}
			if pad := padding(cell, widths[c]); align[c] == 'l' {
				b.WriteString(cell + pad + "  ")
			} else {
				b.WriteString(pad + cell + "  ")
			}
		}
		lines[i] = strings.TrimRight(b.String(), " ")
	}
	return lines
}

func padding(s string, width int) string {
	return strings.Repeat(" ", max(0, width-Width(s)))
}

func alignIntervals(rows [][]string, c int) {
	tails, width := make([]string, len(rows)), 0
	for i, row := range rows {
		if c < len(row) {
			_, tails[i], _ = strings.Cut(row[c], "±")
			width = max(width, Width(tails[i]))
		}
	}
	for i, tail := range tails {
		if tail != "" {
			rows[i][c] += padding(tail, width)
		}
	}
}

// Wrap breaks text into lines that fit the screen, the first after lead and
// the others indented by two spaces. A word that is too long stays whole.
func Wrap(lead, text string) []string {
	line := lead + strings.Join(strings.Fields(text), " ")
	first, _, _ := strings.Cut(wordwrap.WrapString(line, Columns), "\n")
	lines := []string{first}
	for rest := range strings.Lines(wordwrap.WrapString(strings.TrimSpace(line[len(first):]), Columns-2)) {
		lines = append(lines, "  "+strings.TrimSpace(rest))
	}
	return lines
}

// Width returns the number of columns that s takes on a terminal.
func Width(s string) int { return uniseg.StringWidth(s) }

// Shorten cuts the middle out of s if it is longer than width.
func Shorten(s string, width int) string {
	r := []rune(s)
	if len(r) <= width {
		return s
	}
	head := width / 2
	return string(r[:head]) + "…" + string(r[len(r)-(width-head-1):])
}

// Fill puts sentences on as few lines as it can without breaking one that fits
// a line.
func Fill(sentences []string) (lines []string) {
	for _, s := range sentences {
		if last := len(lines) - 1; last >= 0 && Width(lines[last]+" "+s) <= Columns {
			lines[last] += " " + s
		} else {
			lines = append(lines, Wrap("", s)...)
		}
	}
	return lines
}
