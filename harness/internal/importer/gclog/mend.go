package gclog

import (
	"regexp"
	"strings"
)

// The runtime writes a line in some forty pieces, and another writer's whole
// lines can land between any two. Each line of the log then holds the next few
// pieces, or none, followed by the other writer's text.

// piecesSoFar matches the longest run of pieces with which a line can begin.
var piecesSoFar = func() *regexp.Regexp {
	const (
		n  = `\d+`
		ms = `(?:0\.0\d\d|0\.[1-9]\d|[1-9]\.\d|[1-9]\d+|0)`
	)
	pieces := []string{
		n, ` @`, `\d+\.\d{3}`, `s `, n, `%`, `(?: \([^()]*\))?`, `: `,
		ms, `\+`, ms, `\+`, ms, ` ms clock, `, ms, `\+`, ms, `/`, ms, `/`, ms, `\+`, ms, ` ms cpu, `,
		n, `->`, n, `->`, n, ` MB, `, n, ` MB goal, `, n, ` P| MB stacks, `, n, ` MB globals, `, n, ` P`,
	}
	return regexp.MustCompile(`^gc (?:` + strings.Join(pieces, `(?:`) + strings.Repeat(`)?`, len(pieces)))
}()

// foreignStamp finds where a line of another writer starts with a date or time,
// whose digits would otherwise lengthen a number before it.
var foreignStamp = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d`)

// patience is how many lines may pass without a further piece.
const patience = 1000

// A fragment is the beginning of a gctrace line that waits for its rest.
type fragment struct {
	first  envelope
	number int
	text   string
	// exposed is set when a number stood next to another writer's text.
	exposed bool
	waited  int
}

// extend takes the pieces with which message begins, and returns what follows.
func (f *fragment) extend(message string) (rest string) {
	own := message
	if at := foreignStamp.FindStringIndex(message); at != nil {
		own = message[:at[0]]
	}
	longer := piecesSoFar.FindString(f.text + own)
	if len(longer) <= len(f.text) {
		f.waited++
		return message
	}
	taken := longer[len(f.text):]
	f.exposed = f.exposed || startsWithDigit(taken) || startsWithDigit(taken[len(taken)-1:])
	f.text, f.waited = longer, 0
	return message[len(taken):]
}

func (f *fragment) whole() bool { return strings.HasSuffix(f.text, " P") }

func startsWithDigit(s string) bool { return s != "" && s[0]-'0' <= 9 }

// mistakable reports whether another writer's line could pass for a number.
func mistakable(message string) bool {
	at := foreignStamp.FindStringIndex(message)
	return startsWithDigit(message) && (at == nil || at[0] > 0)
}
