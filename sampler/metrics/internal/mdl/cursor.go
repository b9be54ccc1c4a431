package mdl

import (
	"fmt"
	"slices"
	"strings"
)

// A parser walks the tokens. After the first error it stands at the end, so
// that every loop stops and no caller needs to check.
type parser struct {
	tokens []token
	depth  int
	err    error
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) fail(at Pos, message string) {
	if p.err == nil {
		p.err, p.tokens = at.Error(message), p.tokens[len(p.tokens)-1:]
	}
}

func (p *parser) expected(what string) {
	p.fail(p.peek().pos, fmt.Sprintf("expected %s, found %s", what, p.peek()))
}

// at reports whether the next token is a keyword, in any letter case, or a mark.
func (p *parser) at(text string) bool {
	t := p.peek()
	return (t.kind == tokenWord || t.kind == tokenMark) && strings.EqualFold(t.text, text)
}

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(fmt.Sprintf("%q", text))
	}
}

// until reports whether a list goes on, and takes its closing mark if not.
func (p *parser) until(closing string) bool {
	if p.peek().kind == tokenEnd {
		p.expect(closing)
		return false
	}
	return !p.accept(closing)
}

// choose takes one of the keywords, and returns it as it is spelt here.
func (p *parser) choose(words ...string) string {
	if i := slices.IndexFunc(words, p.at); i >= 0 {
		p.next()
		return words[i]
	}
	last := len(words) - 1
	p.expected(strings.Join(words[:last], ", ") + " or " + words[last])
	return ""
}

func (p *parser) take(kind tokenKind, what string) token {
	if p.peek().kind != kind {
		p.expected(what)
	}
	return p.next()
}

func (p *parser) name() Name {
	if strings.HasPrefix(p.peek().text, "$") {
		p.expected("a name without $")
	}
	t := p.take(tokenWord, "a name")
	return Name{t.text, t.pos}
}

// nest counts a level until the returned function is called.
func (p *parser) nest() (leave func()) {
	if p.depth++; p.depth > MaxNesting {
		p.tooDeep(p.peek().pos)
	}
	return func() { p.depth-- }
}

func (p *parser) tooDeep(at Pos) {
	p.fail(at, fmt.Sprintf("this is nested more than %d deep; flatten it, or split it over scratch counters",
		MaxNesting))
}
