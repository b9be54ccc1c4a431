package relay

import (
	"bytes"
	"slices"
)

// The runtime prints a gctrace line with one write for each number and each
// piece of fixed text. A token is the class of one such write.
type token uint8

const (
	other token = iota // not part of any gctrace line
	number
	opening // "gc "
	atSign
	seconds
	percent
	note // " (checking for goroutine leaks)" or " (forced)"
	colon
	percentColon
	joiner // "+" or "/"
	msClock
	msCPU
	arrow
	megabytes // " MB, ", " MB goal, " and the like
	procs
	newline
)

func classify(packet []byte) token {
	const longest = 48
	if len(packet) == 0 || len(packet) > longest {
		return other
	}
	if t, ok := fixedText[string(packet)]; ok {
		return t
	}
	switch {
	case packet[0] != '.' && len(bytes.TrimLeft(packet, "0123456789.")) == 0:
		return number
	case bytes.HasPrefix(packet, []byte(" MB")) && bytes.HasSuffix(packet, []byte(", ")):
		return megabytes
	case bytes.HasPrefix(packet, []byte(" (")) && bytes.HasSuffix(packet, []byte(")")):
		return note
	}
	return other
}

var fixedText = map[string]token{
	"gc ": opening, " @": atSign, "s ": seconds, "%": percent, ": ": colon, "%: ": percentColon,
	"+": joiner, "/": joiner, " ms clock, ": msClock, " ms cpu, ": msCPU, "->": arrow, " P": procs, "\n": newline,
}

// follows lists the pieces of text that may come after each one, and whether a
// number stands between them.
var follows = [newline]struct {
	number bool
	next   []token
}{
	opening:      {true, []token{atSign}},
	atSign:       {true, []token{seconds}},
	seconds:      {true, []token{percent, percentColon}},
	percent:      {false, []token{note, colon}},
	note:         {false, []token{colon, newline}},
	colon:        {true, []token{joiner}},
	percentColon: {true, []token{joiner}},
	joiner:       {true, []token{joiner, msClock, msCPU}},
	msClock:      {true, []token{joiner}},
	msCPU:        {true, []token{arrow}},
	arrow:        {true, []token{arrow, megabytes}},
	megabytes:    {true, []token{megabytes, procs}},
	procs:        {false, []token{note, newline}},
}

// A position is how far a line has come.
type position struct {
	text      token
	hasNumber bool
}

// advance takes the next token, or reports false if it cannot come here.
func (p *position) advance(t token) bool {
	rule := follows[p.text]
	if rule.number && !p.hasNumber {
		p.hasNumber = t == number
		return p.hasNumber
	}
	if !slices.Contains(rule.next, t) {
		return false
	}
	*p = position{text: t}
	return true
}
