package secret

import (
	"regexp"
	"strings"
)

var (
	quotedValue = regexp.MustCompile(`^(?:"((?:\\[^\x00]|[^"\\\x00])*)"|'((?:'\\''|[^'\x00])*)'|\\"([^\x00]*?)\\")`)
	shellWord   = regexp.MustCompile(`^(?:\\[^\x00]|` + wordChar + `)*`)
	// The argument of sh -c is a command, and not one value.
	opensScript = regexp.MustCompile(`sh[ \x00]-\w*c(?:\x00| ["'])$`)
	// nextParameter ends a value in a query or a connection string.
	nextParameter = regexp.MustCompile(`[&;][\w. -]+=`)
)

// quoted returns what stands between the quotes that open at start, if any do.
func quoted(text string, start int) (span, bool) {
	m := quotedValue.FindStringSubmatchIndex(text[start:])
	for i := 2; i < len(m); i += 2 {
		if m[i] >= 0 {
			return span{start + m[i], start + m[i+1]}, true
		}
	}
	return span{}, false
}

// A place says where a credential's name starts, and where its value does.
type place struct{ name, value int }

// values returns the value at each place. It passes over places deep inside an
// earlier value, so that a long text takes no more than linear time.
func values(text string, places []place) (found []span) {
	const deep = 256
	end := 0
	for _, at := range places {
		if at.value+deep > end {
			s := value(text, at.name, at.value)
			found, end = append(found, s), max(end, s.end)
		}
	}
	return found
}

// value returns the value that starts at start. What stands before its name,
// which starts at name, tells where the value ends. In doubt it takes too much.
func value(text string, name, start int) span {
	before, rest := text[max(name-1, 0):name], text[start:]
	if opensScript.MatchString(text[max(name-len("sh -euxc '"), 0):name]) {
		before = " "
	}
	if before == argumentEnd {
		whole, _, _ := strings.Cut(rest, argumentEnd)
		return span{start, start + len(whole)}
	}
	if before == `"` || before == "'" {
		if s, ok := quoted(text, name-1); ok && s.end > start {
			return span{start, s.end}
		}
	}
	if s, ok := quoted(text, start); ok {
		return s
	}
	word := shellWord.FindString(rest)
	const longestName = 64
	nearby := rest[:min(len(rest), len(word)+longestName)]
	if next := nextParameter.FindStringIndex(nearby); next != nil && strings.ContainsAny(before, "?&;") {
		word = word[:min(next[0], len(word))]
	}
	// The word may close a quotation or a command that began before it.
	return span{start, start + len(strings.TrimRight(word, `"';`))}
}
