package gctrace

import (
	"regexp"
	"slices"
	"strings"
)

// The fixed text that other packages look for.
const (
	Opening     = "gc "
	AfterClock  = " ms clock, "
	AfterCPU    = " ms cpu, "
	AfterProcs  = " P"
	ForcedNote  = " (forced)"
	afterNumber = " @"
)

// A Spelling is how the runtime writes a number.
type Spelling uint8

// The spellings.
const (
	NoNumber Spelling = iota
	integer
	// seconds have three decimals.
	seconds
	// millis have two significant digits below 10 ms, and no decimals from there on.
	millis
)

// A field is what a number means.
type field uint8

const (
	unused field = iota
	cycleNumber
	startTime
	firstPause
	markTime
	markTime2
	markTime3
	lastPause
	scanWork
	assistWork
	backgroundWork
	idleWork
	heapStart
	heapEnd
	heapLive
	heapGoal
	procs
	fieldCount
)

// A presence says which lines have a piece.
type presence uint8

const (
	always presence = iota
	optional
	// onlyGo15 pieces are read only in whole lines.
	onlyGo15
	// future pieces may come in a later Go. The relay takes them out of the
	// program's output, but they are never read.
	future
)

// A piece is a number, if it has one, and then fixed text. The runtime prints
// each of the two with a write of its own.
type piece struct {
	// oldPrefix stands before the number in some lines of old releases.
	oldPrefix string
	number    Spelling
	field     field
	// maxDigits keeps every sum within an int64 of nanoseconds or bytes.
	maxDigits int
	text      string
	// If closing is set, any words may stand between text and closing.
	closing  string
	presence presence
}

// pieces is the one description of a line after its Opening. [Parse], [Prefix]
// and [Place] all follow it. The runtime prints the line in gcMarkTermination.
var pieces = [...]piece{
	{oldPrefix: "#", number: integer, field: cycleNumber, maxDigits: 10, text: afterNumber},
	{number: seconds, field: startTime, maxDigits: 9, text: "s "},
	{oldPrefix: "-", number: integer, text: "%"},
	{text: " (", closing: ")", presence: optional},
	{text: ": "},

	{number: millis, field: firstPause, maxDigits: 11, text: "+"},
	{number: millis, field: markTime, maxDigits: 11, text: "+"},
	{number: millis, field: markTime2, maxDigits: 11, text: "+", presence: onlyGo15},
	{number: millis, field: markTime3, maxDigits: 11, text: "+", presence: onlyGo15},
	{number: millis, field: lastPause, maxDigits: 11, text: AfterClock},

	{number: millis, maxDigits: 11, text: "+"},
	{number: millis, field: scanWork, maxDigits: 11, text: "+", presence: onlyGo15},
	{number: millis, maxDigits: 11, text: "+", presence: onlyGo15},
	{number: millis, field: assistWork, maxDigits: 11, text: "/"},
	{number: millis, field: backgroundWork, maxDigits: 11, text: "/"},
	{number: millis, field: idleWork, maxDigits: 11, text: "+"},
	{number: millis, text: AfterCPU},

	{number: integer, field: heapStart, maxDigits: 14, text: "->"},
	{number: integer, field: heapEnd, maxDigits: 14, text: "->"},
	{number: integer, field: heapLive, maxDigits: 14, text: " MB, "},
	{number: integer, field: heapGoal, maxDigits: 14, text: " MB goal, ", presence: optional},
	{number: integer, text: " MB stacks, ", presence: optional},
	{number: integer, text: " MB globals, ", presence: optional},
	{number: integer, text: " MB ", closing: ", ", presence: future},
	{number: integer, field: procs, maxDigits: 6, text: AfterProcs},

	{text: " (", closing: ")", presence: optional},
	{text: "\n"},
}

// figures are the pieces down to AfterProcs.
var figures = pieces[:len(pieces)-2]

// Patterns that find a line among other text. The group of Ending holds as much
// of ForcedNote as is there.
var (
	Beginning = regexp.MustCompile(Opening + `#?\d+` + afterNumber)
	Ending    = regexp.MustCompile(`, \d+` + AfterProcs + `( \(f[orced)]*)?`)
	// Legacy finds a line of Go 1.4 or earlier.
	Legacy = regexp.MustCompile(`gc\d+\(\d+\): \d+(?:\+\d+)+ [mu]s,`)
)

// cutText returns what follows the piece's text at the start of s.
func (p *piece) cutText(s string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(s, p.text); ok && p.closing != "" {
		words, after, closed := strings.Cut(rest, p.closing)
		return after, closed && !strings.Contains(words, "(")
	}
	return rest, ok
}

func (p *piece) hasText(s string) bool {
	rest, ok := p.cutText(s)
	return ok && rest == ""
}

func countDigits(s string) (n int) {
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// exactly matches a number as the runtime of today writes it. Only that shows
// where it ends when another writer's digits follow.
var exactly = [...]*regexp.Regexp{
	NoNumber: regexp.MustCompile(`^`),
	integer:  regexp.MustCompile(`^\d+`),
	seconds:  regexp.MustCompile(`^\d+\.\d{3}`),
	millis:   regexp.MustCompile(`^(?:0\.0\d\d|0\.[1-9]\d|[1-9]\.\d|[1-9]\d+|0)`),
}

// Fits reports whether the runtime could have written the number so.
func (s Spelling) Fits(number string) bool { return exactly[s].FindString(number) == number }

// numberLength returns the length of the number with which text begins, or zero.
// It allows milliseconds one to three decimals at any size.
func (s Spelling) numberLength(text string) int {
	units := countDigits(text)
	fraction, hasPoint := strings.CutPrefix(text[units:], ".")
	switch decimals := countDigits(fraction); {
	case s == NoNumber || units == 0:
		return 0
	case hasPoint && (s == seconds && decimals == 3 || s == millis && decimals >= 1 && decimals <= 3):
		return units + len(".") + decimals
	case s == seconds:
		return 0
	}
	return units
}

// Prefix returns the longest start of text that is a run of the runtime's whole
// writes, from Opening to AfterProcs at most.
func Prefix(text string) string {
	rest, ok := strings.CutPrefix(text, Opening)
	if !ok {
		return ""
	}
	for i := range figures {
		p := &figures[i]
		if p.presence > optional {
			continue
		}
		n := len(exactly[p.number].FindString(rest))
		if after, ok := p.cutText(rest[n:]); ok && (n > 0) == (p.number != NoNumber) {
			rest = after
		} else if p.presence == always {
			rest = rest[n:]
			break
		}
	}
	return text[:len(text)-len(rest)]
}

// A Place is how far a line has come, for a reader that sees each write apart.
// The zero Place is just after Opening.
type Place int

// The places before and after a line's newline.
const (
	BeforeNewline = End - 1
	End           = Place(len(pieces))
)

// percentAndColon is one write before Go 1.26, and two from then on.
const percentAndColon = "%: "

// Number returns the spelling of the number that comes next.
func (at Place) Number() Spelling { return pieces[at].number }

// After returns the place that a write of fixed text leads to, or false if that
// text cannot come next.
func (at Place) After(write string) (Place, bool) {
	if write == percentAndColon {
		next, ok := at.After("%")
		if !ok {
			return at, false
		}
		return next.After(": ")
	}
	for ; ; at++ {
		switch p := &pieces[at]; {
		case p.presence == always:
			return at + 1, p.hasText(write)
		case p.presence != onlyGo15 && p.hasText(write):
			return at, true // It may come again.
		}
	}
}

// IsText reports whether a write is fixed text that a line has after Opening.
func IsText(write string) bool {
	return write == percentAndColon || slices.ContainsFunc(pieces[:], func(p piece) bool { return p.hasText(write) })
}

// IsNote reports whether a write is a remark in brackets, such as ForcedNote.
func IsNote(write string) bool { return pieces[BeforeNewline-1].hasText(write) }
