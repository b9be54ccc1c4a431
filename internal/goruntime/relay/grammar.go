package relay

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// The runtime prints a gctrace line with one write for each number and each
// piece of fixed text. A token is the class of one such write.
type token uint8

const (
	other token = iota // not part of any gctrace line
	number
	opening
	atSign
	seconds
	percent
	note // " (checking for goroutine leaks)" or " (forced)"
	colon
	percentColon
	plus
	slash
	msClock
	msCPU
	arrow
	megabytes // " MB, ", " MB goal, " and the like
	procs
	newline
)

const (
	openingText  = "gc "
	longestToken = 48
)

func classify(packet []byte) token {
	if len(packet) == 0 || len(packet) > longestToken {
		return other
	}
	if packet[0] != '.' && !slices.ContainsFunc(packet, func(c byte) bool { return c != '.' && (c < '0' || c > '9') }) {
		return number
	}
	if t, ok := fixedText[string(packet)]; ok {
		return t
	}
	switch {
	case bytes.HasPrefix(packet, []byte(" MB")) && bytes.HasSuffix(packet, []byte(", ")):
		return megabytes
	case bytes.HasPrefix(packet, []byte(" (")) && bytes.HasSuffix(packet, []byte(")")):
		return note
	}
	return other
}

var fixedText = map[string]token{
	openingText: opening, " @": atSign, "s ": seconds, "%": percent, ": ": colon, "%: ": percentColon, "+": plus, "/": slash,
	" ms clock, ": msClock, " ms cpu, ": msCPU, "->": arrow, " P": procs, "\n": newline,
}

// A spelling is how the runtime writes a number.
type spelling uint8

const (
	noNumber spelling = iota
	integer
	threeDecimals
	// twoDigits has decimals below 10, except for zero.
	twoDigits
)

// A place is a point in a line: a number, if one comes here, and then one of two
// pieces of text, each of which skips so many places.
type place struct {
	number spelling
	text   token
	or     token
	skip   int
}

// places is a line after its opening.
var places = []place{
	{number: integer, text: atSign}, {number: threeDecimals, text: seconds},
	{number: integer, text: percent, or: percentColon, skip: 2}, {text: colon, or: note},
	{number: twoDigits, text: plus}, {number: twoDigits, text: plus}, {number: twoDigits, text: msClock},
	{number: twoDigits, text: plus}, {number: twoDigits, text: slash}, {number: twoDigits, text: slash},
	{number: twoDigits, text: plus}, {number: twoDigits, text: msCPU},
	{number: integer, text: arrow}, {number: integer, text: arrow},
	{number: integer, text: procs, or: megabytes}, {text: newline, or: note},
}

// after returns the place that a piece of text leads to, or false if it cannot
// come at the given one.
func after(at int, t token) (int, bool) {
	if p := places[at]; t != other && t == p.or {
		return at + p.skip, true
	}
	return at + 1, t == places[at].text
}

// misspelt outweighs any difference in size.
const misspelt = 1000

// unlikeness says how poorly a write suits a number of the given spelling that
// was last seen at a value.
func unlikeness(text []byte, s spelling, last float64) float64 {
	value, err := strconv.ParseFloat(string(text), 64)
	_, decimals, _ := bytes.Cut(text, []byte("."))
	if err != nil || s == integer && len(decimals) > 0 || s == threeDecimals && len(decimals) != 3 ||
		s == twoDigits && (len(decimals) > 0) != (value > 0 && value < 10) {
		return misspelt
	}
	return math.Abs(math.Log((value + 1) / (last + 1)))
}
