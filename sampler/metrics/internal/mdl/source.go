// Package mdl parses and checks the Metric Description Language. It knows
// nothing of any program; package probeplan expands its definitions against one.
package mdl

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Source is a file's name and its text in UTF-8.
type Source struct {
	Name, Text string
}

// A Pos is a place in a source.
type Pos struct {
	source *Source
	offset int
}

// An Error is a mistake at a place. It prints as FILE:LINE:COLUMN and a
// message, the line, and a caret.
type Error struct {
	Pos     Pos
	Message string
}

// Error returns an error at p.
func (p Pos) Error(message string) error { return &Error{p, message} }

func (p Pos) split() (line int, before, after string) {
	before, after = p.source.Text[:p.offset], p.source.Text[p.offset:]
	line = 1 + strings.Count(before, "\n")
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	return line, before, after
}

func (p Pos) String() string {
	line, before, _ := p.split()
	return fmt.Sprintf("%s:%d:%d", p.source.Name, line, 1+utf8.RuneCountInString(before))
}

func (e *Error) Error() string {
	const context = 60
	_, before, after := e.Pos.split()
	shown := func(s string) []rune { return []rune(strings.ReplaceAll(s, "\t", "    ")) }
	left, right := shown(before), shown(strings.TrimRight(after, " \t\r"))
	left, right = left[max(0, len(left)-context):], right[:min(len(right), context)]
	return fmt.Sprintf("%s: %s\n  %s%s\n  %s^",
		e.Pos, e.Message, string(left), string(right), strings.Repeat(" ", len(left)))
}
