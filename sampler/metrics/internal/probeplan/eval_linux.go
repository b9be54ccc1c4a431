package probeplan

import (
	"cmp"
	"fmt"
	"strings"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/sampler/metrics/internal/mdl"
)

// A value is the result of an expression. The checker has made sure which of
// its fields is asked for.
type value struct {
	// number is a constant, or what a snippet must compute.
	number    Expr
	text      string
	procedure *procedure
	module    *module
	places    []place
	list      []value
}

// A place is one instruction of a point.
type place struct {
	kind mdl.Type
	// owner is the function, or nil for a point of the runtime.
	owner *procedure
	where string
	site  gobin.Site
	// after is where a call returns to.
	after gobin.Site
	// loop is set for an entry that is also the head of a loop.
	loop *gobin.Sites
}

func constant(n int64) value { return value{number: Expr{Value: n}} }

// An environment gives names their values within one body.
type environment struct {
	variables map[string]Variable
	loops     map[string]value
	selected  []value
	// gates are the flags that a constrained snippet tests.
	gates []Expr
}

// pseudoPoints are the runtime's functions behind $gc and $exit.
var pseudoPoints = map[string]string{
	"$gc.entry": "runtime.gcBgMarkStartWorkers", "$gc.return": "runtime.gcMarkTermination",
	"$exit.entry": "runtime.exit",
}

func (x *expansion) eval(e *mdl.Expr, env *environment) value {
	if x.work++; x.work > maxWork {
		x.fail(e.Pos, fmt.Errorf("expanding this takes more than %d steps; narrow its loops", maxWork))
	}
	if x.err != nil {
		return value{}
	}
	switch e.Form {
	case mdl.IntLiteral:
		return constant(e.Value)
	case mdl.StringLiteral:
		return value{text: e.Text}
	case mdl.Identifier:
		return x.identifier(e, env)
	case mdl.Index:
		return x.index(e, env)
	}
	var operands []value
	for _, o := range e.Operands {
		operands = append(operands, x.eval(o, env))
	}
	switch {
	case x.err != nil:
		return value{}
	case e.Form == mdl.Field:
		return x.field(e, operands[0])
	}
	return x.apply(e, operands)
}

func procedureValues(procedures []*procedure) (v value) {
	for _, p := range procedures {
		v.list = append(v.list, value{procedure: p})
	}
	return v
}

func (x *expansion) identifier(e *mdl.Expr, env *environment) (v value) {
	if v, ok := env.loops[e.Text]; ok {
		return v
	}
	if variable, ok := env.variables[e.Text]; ok {
		return value{number: Expr{Form: Load, Variable: variable}}
	}
	if l, ok := x.definitions.Lists[e.Text]; ok {
		return x.resourceList(l)
	}
	switch e.Text {
	case "$procedures":
		return procedureValues(x.program.procedures)
	case "$allocators":
		allocators, err := x.program.allocators()
		x.fail(e.Pos, err)
		return procedureValues(allocators)
	case "$modules":
		for _, m := range x.program.modules {
			v.list = append(v.list, value{module: m})
		}
		return v
	case "$machine":
		return value{text: x.program.file.Arch}
	case "$return":
		return value{number: Expr{Form: Register}}
	}
	return value{text: e.Text} // $start, $exit or $gc, for its field to look at
}

func (x *expansion) resourceList(l *mdl.ResourceList) (v value) {
	seen := map[*procedure]bool{}
	for _, item := range l.Items {
		element := value{number: Expr{Value: item.Value}, text: item.Text}
		var err error
		switch l.Of {
		case mdl.Procedure:
			element.procedure, err = x.program.procedure(item.Text)
		case mdl.Module:
			element.module, err = x.program.module(item.Text)
		}
		switch {
		case err != nil && !l.Optional:
			x.fail(item.Pos, err)
		case err == nil && (element.procedure == nil || !seen[element.procedure]):
			v.list, seen[element.procedure] = append(v.list, element), true
		}
	}
	return v
}

func (x *expansion) index(e *mdl.Expr, env *environment) value {
	list, i := e.Operands[0], x.eval(e.Operands[1], env).number.Value
	if list.Form == mdl.Identifier && (list.Text == "$arg" || list.Text == "$return") {
		if n := registers[x.program.file.Arch]; i < 0 || i >= n {
			x.fail(e.Operands[1].Pos, fmt.Errorf("on %s only words 0 to %d are in registers", x.program.file.Arch, n-1))
		}
		return value{number: Expr{Form: Register, Value: i}}
	}
	items := env.selected
	if list.Form != mdl.Identifier || list.Text != "$constraint" {
		items = x.eval(list, env).list
	}
	if i < 0 || i >= int64(len(items)) {
		x.fail(e.Pos, fmt.Errorf("the index %d is outside a list of %d", i, len(items)))
		return value{}
	}
	return items[i]
}

func (x *expansion) field(e *mdl.Expr, of value) value {
	switch {
	case e.Text == "size":
		return constant(int64(len(of.list)))
	case e.Text == "callee":
		return value{text: of.text}
	case e.Text == "funcs":
		return procedureValues(of.module.procedures)
	case of.module != nil:
		return value{text: of.module.name}
	case e.Text == "name":
		return value{text: of.procedure.name}
	case e.Text == "module":
		return value{module: of.procedure.module}
	case of.procedure != nil:
		return x.point(e, of.procedure)
	case of.text == "$start":
		return value{places: []place{{kind: mdl.Immediate}}}
	}
	where := of.text + "." + e.Text
	site, err := x.program.runtimeEntry(pseudoPoints[where])
	x.fail(e.Pos, err)
	return value{places: []place{{kind: mdl.Entry, where: where, site: site}}}
}

// point returns a procedure's entry, return or calls.
func (x *expansion) point(e *mdl.Expr, proc *procedure) (v value) {
	bodies, err := x.program.sitesOf(proc)
	x.fail(e.Pos, err)
	for _, body := range bodies {
		switch e.Text {
		case "entry":
			p := place{kind: mdl.Entry, owner: proc, where: proc.name + " entry", site: body.Entry}
			if body.Loops {
				p.loop = &body
			}
			v.places = append(v.places, p)
		case "return":
			for _, site := range body.Returns {
				v.places = append(v.places, place{
					kind: mdl.Return, owner: proc, where: proc.name + " return", site: site,
				})
			}
		default:
			for _, c := range body.Calls {
				callee := sourceName(c.Callee)
				p := place{mdl.CallSite, proc, proc.name + " calling " + cmp.Or(callee,
					"a function value"), c.Before, c.After, nil}
				v.places, v.list = append(v.places, p), append(v.list, value{text: callee, places: []place{p}})
			}
		}
	}
	return v
}

var stringTests = map[string]func(s, part string) bool{
	"hasPrefix": strings.HasPrefix, "hasSuffix": strings.HasSuffix, "contains": strings.Contains,
}

// apply works out an operator or a function, as far as its operands are known.
func (x *expansion) apply(e *mdl.Expr, operands []value) value {
	first := operands[0]
	if test, ok := stringTests[e.Text]; ok {
		return constant(truth(test(first.text, operands[1].text)))
	}
	switch {
	case e.Text == "readAddress":
		return value{number: Expr{Form: Memory, Operands: []Expr{first.number}}}
	case e.Text == "readSymbol":
		addr, err := x.program.symbol(first.text)
		x.fail(e.Operands[0].Pos, err)
		return value{number: Expr{Form: Memory, Operands: []Expr{{Form: Address, Value: int64(addr)}}}}
	// Equal strings fall through, as two zeros.
	case len(operands) == 2 && first.text != operands[1].text:
		return constant(truth(e.Text == "!="))
	}
	result := Expr{Form: Apply, Operator: e.Text}
	var known []int64
	for _, o := range operands {
		if result.Operands = append(result.Operands, o.number); o.number.Form == Constant {
			known = append(known, o.number.Value)
		}
	}
	if len(known) == len(operands) {
		return constant(Compute(e.Text, known...))
	}
	return value{number: result}
}
