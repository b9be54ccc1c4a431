package relay

import (
	"math"
	"strconv"
	"strings"

	"leadfoot/internal/goruntime/gctrace"
)

// The runtime prints a gctrace line with one write for each number and each
// piece of fixed text. A token is the class of one such write.
type token uint8

const (
	other token = iota // not part of any gctrace line
	number
	opening
	note // " (checking for goroutine leaks)" or " (forced)"
	newline
	fixedText // any other text of a line
)

const longestToken = 48

func classify(packet []byte) token {
	if len(packet) == 0 || len(packet) > longestToken {
		return other
	}
	switch text := string(packet); {
	case text[0] != '.' && strings.Trim(text, ".0123456789") == "":
		return number
	case text == gctrace.Opening:
		return opening
	case text == "\n":
		return newline
	case gctrace.IsNote(text):
		return note
	case gctrace.IsText(text):
		return fixedText
	}
	return other
}

// misspelt outweighs any difference in size.
const misspelt = 1000

// mismatch says how poorly a write suits a number of the given spelling whose
// value in the previous line was last.
func mismatch(text []byte, s gctrace.Spelling, last float64) float64 {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !s.Fits(string(text)) {
		return misspelt
	}
	return math.Abs(math.Log((value + 1) / (last + 1)))
}
