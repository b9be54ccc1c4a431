// Package plaintext keeps text from users and from measured programs inert in
// what Leadfoot writes.
package plaintext

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"
)

// isCode reports whether r is a control character, a line break or a mark that
// reorders text.
func isCode(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// replaceCodes spells each code in s, other than those in kept.
func replaceCodes(s, kept string, spell func(rune) string) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if isCode(r) && !strings.ContainsRune(kept, r) {
			b.WriteString(spell(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func spellAsGo(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// Terminal spells out control characters, line breaks and the marks that
// reorder text, so that s prints as one line and cannot steer a terminal.
func Terminal(s string) string { return replaceCodes(s, "", spellAsGo) }

// Document is [Terminal] for a whole page. It keeps new lines and tabs.
func Document(s string) string { return replaceCodes(s, "\n\t", spellAsGo) }

// EscapeJSON escapes the codes that package json leaves raw in its output. The
// values that a parser reads stay the same.
func EscapeJSON(encoded []byte) []byte {
	const del = 0x7f
	if !slices.ContainsFunc(encoded, func(b byte) bool { return b >= del }) {
		return encoded
	}
	return []byte(replaceCodes(string(encoded), "\n", func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
}

// A jsonEscaper relies on an encoder's writing each value in one call.
type jsonEscaper struct{ out io.Writer }

func (e jsonEscaper) Write(encoded []byte) (int, error) {
	if _, err := e.out.Write(EscapeJSON(encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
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

// JSON returns an encoder that indents, escapes all codes, and leaves <, > and & as they are.
func JSON(w io.Writer) *json.Encoder {
	e := json.NewEncoder(jsonEscaper{w})
	e.SetIndent("", "  ")
	e.SetEscapeHTML(false)
	return e
}

// Command joins a command's words on one line, quoted as a shell needs them.
func Command(words []string) string {
	return Terminal(shellquote.Join(words...))
}
