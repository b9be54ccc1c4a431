package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

func writeLines(w io.Writer, lines []string) error {
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

// paragraphs joins those that have lines, with an empty line between them.
func paragraphs(all ...[]string) (lines []string) {
	for _, p := range all {
		if len(p) > 0 && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, p...)
	}
	return lines
}

func (r *Run) provenance() string { return provenance(r.Source, r.Board, r.Rail) }

// provenance says in a line whether the figures are measured, and of what.
func provenance(source recording.Source, board, rail *string) string {
	s := "Measured"
	switch source {
	case recording.NoSource:
		return "No meter (source: none): timing only, energy is not known"
	case recording.Simulated:
		s = "Simulated"
	}
	if board != nil {
		s += " on " + *board
	}
	return plaintext.Terminal(s + ", " + textOr(rail, "rail not named"))
}

// within writes an energy with its interval, marked if it is pooled.
func within(joules *float64, ci *result.Interval, resolved bool) string {
	switch {
	case joules == nil:
		return figure.Unknown
	case ci == nil:
		return figure.SI(*joules, "J")
	case resolved:
		return figure.Within(*joules, ci.Half(), "J")
	}
	return "~" + figure.Within(*joules, ci.Half(), "J")
}

// shareText writes a fraction, or nothing if it is not known.
func shareText(share *float64) string { return phrase("%s", share, figure.Percent) }

func watts(w float64) string { return figure.SI(w, "W") }

func kilohertz(kHz float64) string { return figure.Hertz(1e3 * kHz) }

func wrapSafely(lead, text string) []string { return figure.Wrap(lead, plaintext.Terminal(text)) }

func ifKnown(x *float64, write func(float64) string) string {
	if x == nil {
		return figure.Unknown
	}
	return write(*x)
}

func inUnit(unit string) func(float64) string {
	return func(x float64) string { return figure.SI(x, unit) }
}

// phrase puts a figure into a format, or returns nothing if it is not known.
func phrase(format string, x *float64, write func(float64) string) string {
	if x == nil {
		return ""
	}
	return fmt.Sprintf(format, write(*x))
}

// assignments lists settings as NAME=VALUE, in order of name.
func assignments(settings map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		list = append(list, name+"="+settings[name])
	}
	return list
}

func (e *Experiment) provenance() string { return provenance(e.Source, e.Board, e.Rail) }

func textOr(s *string, otherwise string) string { return *cmp.Or(s, &otherwise) }

func warningLines(warnings []recording.Warning) (lines []string) {
	for _, w := range warnings {
		lines = append(lines, wrapSafely("Warning: ", w.Message)...)
	}
	return lines
}

// clearUnknownColumns removes the text of each column in which nothing is known below the heading.
func clearUnknownColumns(rows [][]string) {
	for column := range rows[0] {
		known := func(row []string) bool { return row[column] != figure.Unknown && row[column] != "" }
		if !slices.ContainsFunc(rows[1:], known) {
			for _, row := range rows {
				row[column] = ""
			}
		}
	}
}

// commonestFrequencies names the three frequencies that have the largest shares of the time.
func commonestFrequencies(shares []result.FrequencyShare) string {
	shares = result.OverAllDomains(shares)
	slices.SortStableFunc(shares, func(a, b result.FrequencyShare) int { return cmp.Compare(b.Share, a.Share) })
	var parts []string
	for _, f := range shares[:min(3, len(shares))] {
		parts = append(parts, figure.Percent(f.Share)+" at "+figure.Hertz(1e3*float64(f.KHz)))
	}
	return strings.Join(parts, ", ")
}
