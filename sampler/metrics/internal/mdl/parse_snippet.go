package mdl

import (
	"maps"
	"slices"
	"strings"
)

// calledActions are the actions that are written as calls.
var calledActions = map[string]Action{
	"setCounter": {Verb: Set, Kind: Counter}, "addCounter": {Verb: Add, Kind: Counter},
	"subCounter":     {Verb: Add, Kind: Counter},
	"startWallTimer": {Verb: Start, Kind: WallTimer}, "stopWallTimer": {Verb: Stop, Kind: WallTimer},
	"startProcessTimer": {Verb: Start, Kind: ProcessTimer}, "stopProcessTimer": {Verb: Stop, Kind: ProcessTimer},
	"startEnergyTimer": {Verb: Start, Kind: EnergyTimer}, "stopEnergyTimer": {Verb: Stop, Kind: EnergyTimer},
}

func (p *parser) action() (a Action) {
	var condition *Expr
	if p.accept("if") {
		p.expect("(")
		condition = p.expr()
		p.expect(")")
	}
	if slices.ContainsFunc([]string{"if", "else", "for", "foreach", "while", "{"}, p.at) {
		p.fail(p.peek().pos, "a snippet has no loops, blocks or else: each action stands behind at most one if")
	}
	if name := p.name(); p.accept("(") {
		a = p.calledAction(name)
	} else {
		a = p.assignment(name)
	}
	if a.Condition = condition; !p.at("*)") {
		p.expect(";")
	}
	return a
}

func (p *parser) calledAction(name Name) Action {
	a, ok := calledActions[name.Text]
	if !ok {
		p.fail(name.Pos, name.Text+" is not an action, and a snippet cannot call into the program"+Suggest(name.Text,
			maps.Keys(calledActions)))
	}
	if a.Variable = p.name(); a.Kind == Counter {
		p.expect(",")
		a.Value = p.expr()
	}
	if name.Text == "subCounter" {
		a.Value = p.node(Operation, a.Value.Pos, "-", a.Value)
	}
	p.expect(")")
	return a
}

func (p *parser) assignment(name Name) Action {
	a := Action{Verb: Add, Kind: Counter, Variable: name, Value: &Expr{Pos: name.Pos, Value: 1}}
	operator := p.choose("++", "--", "=", "+=", "-=")
	if strings.HasSuffix(operator, "=") {
		a.Value = p.expr()
	}
	if operator == "=" {
		a.Verb = Set
	} else if strings.HasPrefix(operator, "-") {
		a.Value = p.node(Operation, a.Value.Pos, "-", a.Value)
	}
	return a
}

// precedence is Go's, loosest first.
var precedence = [][]string{
	{"||"}, {"&&"}, {"==", "!=", "<", "<=", ">", ">="}, {"+", "-", "|", "^"}, {"*", "/", "%", "<<", ">>", "&"},
}

func (p *parser) expr() *Expr { return p.binary(0) }

func (p *parser) binary(level int) *Expr {
	if level == len(precedence) {
		return p.unary()
	}
	e := p.binary(level + 1)
	for slices.ContainsFunc(precedence[level], p.at) {
		operator := p.next()
		e = p.node(Operation, operator.pos, operator.text, e, p.binary(level+1))
	}
	return e
}

func (p *parser) unary() *Expr {
	defer p.nest()()
	if p.at("-") || p.at("!") {
		operator := p.next()
		return p.node(Operation, operator.pos, operator.text, p.unary())
	}
	return p.postfix()
}

func (p *parser) postfix() *Expr {
	for e := p.primary(); ; {
		switch at := p.peek().pos; {
		case p.accept("."):
			field := p.name()
			e = p.node(Field, field.Pos, field.Text, e)
		case p.accept("["):
			e = p.node(Index, at, "", e, p.expr())
			p.expect("]")
		default:
			return e
		}
	}
}

func (p *parser) primary() *Expr {
	if p.accept("(") {
		defer p.expect(")")
		return p.expr()
	}
	switch t := p.peek(); t.kind {
	case tokenInt:
		return &Expr{Pos: t.pos, Value: p.next().value}
	case tokenString:
		return p.node(StringLiteral, t.pos, p.next().text)
	case tokenWord:
		if p.next(); !p.accept("(") {
			return p.node(Identifier, t.pos, t.text)
		}
		var arguments []*Expr
		for p.until(")") {
			if arguments = append(arguments, p.expr()); !p.at(")") {
				p.expect(",")
			}
		}
		return p.node(Call, t.pos, t.text, arguments...)
	default:
		p.expected("a value")
		return &Expr{Pos: t.pos}
	}
}

func (p *parser) node(form Form, at Pos, text string, operands ...*Expr) *Expr {
	e := &Expr{Pos: at, Form: form, Text: text, Operands: operands}
	for _, o := range operands {
		e.depth = max(e.depth, o.depth+1)
	}
	if e.depth > MaxNesting {
		p.tooDeep(at)
	}
	return e
}
