// Package doctor examines a machine for whatever would spoil a measurement. It puts back
// the settings that it changes, and opens no meter but the one that a run would use.
// Call [Run]. A new check is a method of checker that reports a [Finding].
package doctor

import (
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"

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
	// Fail is for what would stop a run or make its figures wrong.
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
	_, err := fmt.Fprintf(w, "%-*s%s\n", marginWidth, fmt.Sprintf("%-4s  %s", f.Level, f.Topic),
		strings.Join(lines, separator))
	return err
}

func wrap(text string) []string {
	oneLine := plaintext.Terminal(strings.Join(strings.Fields(text), " "))
	return strings.Split(wordwrap.WrapString(oneLine, lineWidth-marginWidth), "\n")
}
