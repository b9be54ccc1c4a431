// Package doctor examines a machine for whatever would spoil a measurement. It
// changes no setting, and opens no device but the meter that the user named.
package doctor

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"leadfoot/internal/text/plaintext"
)

// A Level says how much a finding matters.
type Level string

// The levels, in rising order.
const (
	OK   Level = "ok"
	Note Level = "note"
	// Warn is for what limits a run or biases its figures.
	Warn Level = "warn"
	// Fail is for what would stop a run or void its figures.
	Fail Level = "FAIL"
)

// A Finding is the result of one check.
type Finding struct {
	Level       Level
	Topic, Text string
	// Fix says what to do, and Type holds lines to type or paste for it.
	Fix  string
	Type []string
}

const (
	lineWidth   = 80
	marginWidth = 18
)

// Print lays the finding out in 80 columns. Lines to type are never broken.
func (f Finding) Print(w io.Writer) error {
	lines := wrap(f.Text)
	if f.Fix != "" {
		lines = append(lines, wrap("Fix: "+f.Fix)...)
	}
	for _, line := range f.Type {
		lines = append(lines, "  "+plaintext.Terminal(line))
	}
	separator := "\n" + strings.Repeat(" ", marginWidth)
	_, err := fmt.Fprintf(w, "%-*s%s\n", marginWidth, fmt.Sprintf("%-4s  %s", f.Level, f.Topic), strings.Join(lines, separator))
	return err
}

func wrap(text string) []string {
	var lines []string
	for word := range strings.FieldsSeq(text) {
		word = plaintext.Terminal(word)
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < lineWidth-marginWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
