// Package plaintext keeps text from users and from measured programs inert in
// what Leadfoot writes.
package plaintext

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// Terminal spells out control characters, line breaks and the marks that
// reorder text, so that s prints as one line and cannot steer a terminal.
func Terminal(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Cell returns s as a CSV cell that a spreadsheet will not take for a formula.
// It is for text alone: a negative number is not to pass through it.
func Cell(s string) string {
	s = Terminal(s)
	if lead := strings.TrimLeft(s, " "); lead != "" && strings.ContainsRune("=+-@", rune(lead[0])) {
		return "'" + s
	}
	return s
}

// JSON returns an encoder that indents, and leaves <, > and & as they are.
func JSON(w io.Writer) *json.Encoder {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	e.SetEscapeHTML(false)
	return e
}

// Command joins a command's words on one line, quoted as a shell needs them.
func Command(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		if w == "" || strings.ContainsFunc(w, needsQuotes) {
			w = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
		quoted[i] = Terminal(w)
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=,+@%", r)
}
