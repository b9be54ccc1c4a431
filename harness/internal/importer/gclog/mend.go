package gclog

import (
	"regexp"
	"strings"

	"leadfoot/internal/goruntime/gctrace"
)

// The runtime writes a line in some forty pieces, and another writer's whole
// lines can land between any two. Each line of the log then holds the next few
// pieces, or none, followed by the other writer's text.

// foreignStamp finds where a line of another writer starts with a date or time,
// whose digits would otherwise lengthen a number before it.
var foreignStamp = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d`)

// maxLinesBetween is how many lines may pass without a further piece.
const maxLinesBetween = 1000

// A fragment is the beginning of a gctrace line that waits for its rest.
type fragment struct {
	first  envelope
	number int
	text   string
	// numberAtBreak is set when a number stood next to another writer's text.
	numberAtBreak bool
	waited        int
}

// extend takes the pieces with which message begins, and returns what follows.
func (f *fragment) extend(message string) (rest string) {
	own := message
	if at := foreignStamp.FindStringIndex(message); at != nil {
		own = message[:at[0]]
	}
	longer := gctrace.Prefix(f.text + own)
	if len(longer) <= len(f.text) {
		f.waited++
		return message
	}
	taken := longer[len(f.text):]
	f.numberAtBreak = f.numberAtBreak || startsWithDigit(taken) || startsWithDigit(taken[len(taken)-1:])
	f.text, f.waited = longer, 0
	return message[len(taken):]
}

func (f *fragment) whole() bool { return strings.HasSuffix(f.text, gctrace.AfterProcs) }

func startsWithDigit(s string) bool { return s != "" && s[0]-'0' <= 9 }

// mistakable reports whether another writer's line could pass for a number.
func mistakable(message string) bool {
	at := foreignStamp.FindStringIndex(message)
	return startsWithDigit(message) && (at == nil || at[0] > 0)
}
