package mdl

import (
	"fmt"
	"slices"
	"strings"
)

// Parse reads the definitions of a source. [Check] then checks them.
func Parse(source Source) (*File, error) {
	tokens, err := lex(&source)
	if err != nil {
		return nil, err
	}
	p, f := parser{tokens: tokens}, &File{}
	for p.peek().kind != tokenEnd {
		switch p.choose("metric", "constraint", "resourceList") {
		case "metric":
			f.Metrics = append(f.Metrics, p.metric())
		case "constraint":
			f.Constraints = append(f.Constraints, p.constraint())
		case "resourceList":
			f.Lists = append(f.Lists, p.resourceList())
		}
		p.accept(";")
	}
	if p.err != nil {
		return nil, p.err
	}
	return f, nil
}

func (p *parser) resourceList() *ResourceList {
	l := &ResourceList{ID: p.name()}
	p.expect("is")
	if p.at("float") {
		p.fail(p.peek().pos, "the kernel cannot compute with floats; scale the values and use int")
	}
	l.Of = Type(p.choose(string(Procedure), string(Module), string(String), string(Int)))
	for p.expect("{"); p.until("}"); p.accept(";") {
		switch p.choose("items", "flavor", "library") {
		case "items":
			p.set(func() { l.Items = append(l.Items, p.item(l.Of)) })
		case "flavor":
			p.set(func() { p.name() })
		case "library":
			l.Optional = p.choose("true", "false") == "true"
		}
	}
	return l
}

func (p *parser) item(of Type) *Expr {
	if of != Int {
		t := p.take(tokenString, "a name in double quotes")
		return &Expr{Pos: t.pos, Form: StringLiteral, Text: t.text}
	}
	negative := p.accept("-")
	t := p.take(tokenInt, "a number")
	if negative {
		t.value = -t.value
	}
	return &Expr{Pos: t.pos, Form: IntLiteral, Value: t.value}
}

// set reads a list in braces. Its last comma is optional.
func (p *parser) set(item func()) {
	for p.expect("{"); p.until("}"); {
		if item(); !p.at("}") {
			p.expect(",")
		}
	}
}

func (p *parser) metric() *Metric {
	m := &Metric{ID: p.name(), Aggregate: "sum"}
	m.Display = m.ID.Text
	var seen []string
	for p.expect("{"); p.until("}"); {
		at := p.peek().pos
		clause := p.choose("name", "units", "unitsType", "aggregateOperator", "style", "flavor", "mode", "counter",
			"constraint", "base")
		if slices.Contains(seen, clause) && clause != "counter" && clause != "constraint" {
			p.fail(at, fmt.Sprintf("%s already has a %s clause; keep one", m.ID.Text, clause))
		}
		seen = append(seen, clause)
		if braced := p.clause(m, clause); !p.accept(";") && !braced {
			p.expect(";")
		}
	}
	if m.Kind == "" {
		p.fail(m.ID.Pos, m.ID.Text+" has no base; add one, as in: base is counter { … }")
	}
	return m
}

// clause reads what follows a clause's keyword, and reports whether it ended in a brace.
func (p *parser) clause(m *Metric, keyword string) (braced bool) {
	switch keyword {
	case "name":
		m.Display = p.take(tokenString, "a name in double quotes").text
	case "units":
		if p.peek().kind == tokenString {
			m.Units = p.next().text
		} else {
			m.Units = p.name().Text
		}
	case "unitsType":
		m.PerSecond = p.choose("normalized", "unnormalized", "sampled") == "normalized"
	case "aggregateOperator":
		m.Aggregate = p.choose("sum", "avg", "min", "max")
	case "style":
		m.Sampled = p.choose("EventCounter", "SampledFunction") == "SampledFunction"
	case "mode":
		m.Hidden = p.choose("normal", "developer") == "developer"
	case "flavor":
		p.set(func() { p.name() })
		return true
	case "counter":
		m.Counters = append(m.Counters, p.name())
	case "constraint":
		id := p.name()
		if p.at(";") {
			m.Uses = append(m.Uses, id)
			return false
		}
		c := &Constraint{ID: id, Path: p.path()}
		p.expect("replace")
		c.Kind = Kind(p.choose(string(Counter), string(WallTimer), string(ProcessTimer), string(EnergyTimer)))
		c.Body = p.block()
		m.Replacements = append(m.Replacements, c)
		return true
	case "base":
		p.expect("is")
		m.Kind = Kind(p.choose(string(Counter), string(WallTimer), string(ProcessTimer), string(EnergyTimer),
			string(Void)))
		m.Body = p.block()
		return true
	}
	return false
}

func (p *parser) constraint() *Constraint {
	c := &Constraint{ID: p.name(), Path: p.path(), Kind: Counter}
	if p.at("replace") {
		p.fail(p.peek().pos, "a replacing constraint belongs inside the metric whose base it replaces")
	}
	if c.Default = p.choose(string(Counter), "default") == "default"; !c.Default {
		c.Body = p.block()
	}
	return c
}

// path reads a constraint's path and the "is" after it.
func (p *parser) path() Path {
	t := p.take(tokenPath, "a path such as /Code/*")
	for _, path := range []Path{PackagePath, FunctionPath, PhasePath} {
		if strings.EqualFold(t.text, string(path)) {
			p.expect("is")
			return path
		}
	}
	p.fail(t.pos, "there are no such resources; a path is /Code (a package), /Code/* (a function) or /GC (a phase)")
	return ""
}

func (p *parser) block() (body []Statement) {
	for p.expect("{"); p.until("}"); {
		body = append(body, p.statements()...)
	}
	return body
}

// statements reads one statement, or a block of them.
func (p *parser) statements() []Statement {
	defer p.nest()()
	if p.at("{") {
		return p.block()
	}
	at := p.peek().pos
	switch keyword := p.choose("foreach", "if", "append", "prepend"); keyword {
	case "foreach":
		s := &Foreach{Variable: p.name()}
		p.expect("in")
		s.List = p.expr()
		s.Body = p.body()
		return []Statement{s}
	case "if":
		s := &If{Condition: p.expr()}
		s.Body = p.body()
		return []Statement{s}
	default:
		s := &Request{Pos: at, Prepend: keyword == "prepend", Post: p.choose("preInsn", "postInsn") == "postInsn"}
		s.Point = p.postfix()
		s.Constrained = p.accept("constrained")
		for p.expect("(*"); p.until("*)"); {
			s.Snippet = append(s.Snippet, p.action())
		}
		p.accept(";")
		return []Statement{s}
	}
}

// body is like statements, but braces add no level of nesting.
func (p *parser) body() []Statement {
	if p.at("{") {
		return p.block()
	}
	return p.statements()
}
