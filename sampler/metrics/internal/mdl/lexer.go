package mdl

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenInt
	tokenString
	tokenPath
	tokenMark
)

type token struct {
	kind tokenKind
	// text is a string's value, and otherwise what was written.
	text  string
	value int64
	pos   Pos
}

func (t token) String() string {
	if t.kind == tokenEnd {
		return "the end of the file"
	}
	return strconv.Quote(t.text)
}

// Longer marks come first.
var marks = strings.Fields("(* *) ++ -- += -= == != <= >= && || << >> { } ( ) [ ] ; , . = + - * / % < > ! & | ^")

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// span returns the start of s up to the first rune that fails the test.
func span(s string, keep func(rune) bool) string {
	return s[:len(s)-len(strings.TrimLeftFunc(s, keep))]
}

// lex returns the tokens of a source, the last of which is its end.
func lex(source *Source) ([]token, error) {
	var tokens []token
	for rest := source.Text; ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		pos := Pos{source, len(source.Text) - len(rest)}
		switch {
		case rest == "":
			pos.offset = len(strings.TrimRightFunc(source.Text, unicode.IsSpace))
			return append(tokens, token{pos: pos}), nil
		case strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		case strings.HasPrefix(rest, "/*"):
			var closed bool
			if _, rest, closed = strings.Cut(rest[2:], "*/"); !closed {
				return nil, pos.Error("this comment is never closed; end it with */")
			}
			continue
		}
		// A path can hold "/*", and stands only after "constraint NAME".
		n := len(tokens)
		wantPath := n >= 2 && tokens[n-2].kind == tokenWord && strings.EqualFold(tokens[n-2].text, "constraint")
		t, length, err := lexToken(rest, pos, wantPath)
		if err != nil {
			return nil, err
		}
		t.pos = pos
		tokens, rest = append(tokens, t), rest[length:]
	}
}

func lexToken(s string, pos Pos, wantPath bool) (t token, length int, err error) {
	first, size := utf8.DecodeRuneInString(s)
	switch {
	case first == '/' && wantPath:
		t.kind, t.text = tokenPath, span(s, func(r rune) bool { return isWordRune(r) || r == '/' || r == '*' })
	case first == '"':
		quoted, err := strconv.QuotedPrefix(s)
		if err == nil {
			t.text, err = strconv.Unquote(quoted)
		}
		if err != nil {
			return t, 0, pos.Error("this string is not closed on its line, or has a stray backslash")
		}
		t.kind = tokenString
		return t, len(quoted), nil
	case first >= '0' && first <= '9':
		t.kind, t.text = tokenInt, span(s, func(r rune) bool { return isWordRune(r) || r == '.' })
		if t.value, err = parseInt(t.text); err != nil {
			return t, 0, pos.Error(t.text + " is not a whole number of 64 bits, " +
				"the only kind that the kernel can compute with")
		}
	case first == '$' || isWordRune(first):
		t.kind, t.text = tokenWord, s[:size]+span(s[size:], isWordRune)
	default:
		for _, mark := range marks {
			if strings.HasPrefix(s, mark) {
				return token{kind: tokenMark, text: mark}, len(mark), nil
			}
		}
		return t, 0, pos.Error(strayMessage(first))
	}
	return t, len(t.text), nil
}

// parseInt reads decimal, in which a leading zero means nothing, or 0x and hex.
func parseInt(text string) (int64, error) {
	if hex, ok := strings.CutPrefix(strings.ToLower(text), "0x"); ok {
		n, err := strconv.ParseUint(hex, 16, 64)
		return int64(n), err
	}
	return strconv.ParseInt(text, 10, 64)
}

func strayMessage(r rune) string {
	switch {
	case strings.ContainsRune("“”„‘’'`", r):
		return `strings take straight double quotes, as in "main.parse"`
	case r == '#':
		return "comments start with //"
	case r == utf8.RuneError || r == 0:
		return "this is not text in UTF-8; save the file as UTF-8"
	}
	return fmt.Sprintf("%q has no meaning here", r)
}
