package mdl

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (c *checker) want(e *Expr, want Type, s scope) {
	if got := c.expr(e, s); got != want {
		c.fail(e.Pos, fmt.Sprintf("this has type %s, where %s is needed", got, want))
	}
}

func (c *checker) expr(e *Expr, s scope) Type {
	switch e.Form {
	case StringLiteral:
		return String
	case Identifier:
		return c.identifier(e, s)
	case Field:
		return c.field(e, s)
	case Index:
		return c.index(e, s)
	case Call:
		c.call(e, s)
	case Operation:
		// Strings can be compared. All else is for ints.
		operand := c.expr(e.Operands[0], s)
		if operand != Int && (operand != String || e.Text != "==" && e.Text != "!=") {
			return c.fail(e.Pos, fmt.Sprintf("%s does not apply to type %s", e.Text, operand))
		}
		for _, other := range e.Operands[1:] {
			c.want(other, operand, s)
		}
	}
	return Int
}

func (c *checker) identifier(e *Expr, s scope) Type {
	if t, ok := s.loops[e.Text]; ok {
		return t
	}
	if kind, ok := s.variables[e.Text]; ok {
		if kind != Counter {
			return c.fail(e.Pos, "only a counter can be read")
		}
		return c.live(e, s)
	}
	if l, ok := c.definitions.Lists[e.Text]; ok {
		return ListOf(l.Of)
	}
	if t, ok := builtins[e.Text]; ok {
		return t
	}
	switch e.Text {
	case "$return":
		return c.register(e, s)
	case "$arg", "$constraint":
		return c.fail(e.Pos, fmt.Sprintf("%s takes an index, as in %[1]s[0]", e.Text))
	}
	known := slices.Concat(slices.Collect(maps.Keys(s.loops)), slices.Collect(maps.Keys(s.variables)),
		slices.Collect(maps.Keys(c.definitions.Lists)), slices.Collect(maps.Keys(builtins)),
		[]string{"$arg", "$return", "$constraint"})
	return c.fail(e.Pos, e.Text+" is not defined"+Suggest(e.Text, slices.Values(known)))
}

// live checks an int that exists only while the program runs.
func (c *checker) live(e *Expr, s scope) Type {
	if s.request == nil {
		return c.fail(e.Pos, e.Text+" has a value only while the program runs, so it belongs in a snippet, "+
			"between (* and *)")
	}
	return Int
}

// register checks $arg or $return.
func (c *checker) register(e *Expr, s scope) Type {
	switch {
	case s.request == nil:
	case e.Text == "$arg" && s.point != Entry && (s.point != CallSite || s.request.Post):
		return c.fail(e.Pos, "arguments are in their registers only at an entry, and before a call")
	case e.Text == "$return" && s.point != Return && (s.point != CallSite || !s.request.Post):
		return c.fail(e.Pos, "results are in their registers only at a return, and after a call")
	}
	return c.live(e, s)
}

func (c *checker) field(e *Expr, s scope) Type {
	of := c.expr(e.Operands[0], s)
	if t, ok := fields[of][e.Text]; ok {
		return t
	}
	if _, isList := of.element(); isList {
		if e.Text == "size" {
			return Int
		}
		return c.fail(e.Pos, "a list has only a size; go through it with foreach")
	}
	message := fmt.Sprintf("type %s has no field %s", of, e.Text)
	if names := slices.Sorted(maps.Keys(fields[of])); names != nil {
		message += "; it has " + strings.Join(names, ", ")
	}
	return c.fail(e.Pos, message)
}

func (c *checker) index(e *Expr, s scope) Type {
	list, index := e.Operands[0], e.Operands[1]
	// An index is worked out before the program runs.
	beforehand := s
	beforehand.request = nil
	c.want(index, Int, beforehand)
	if list.Form == Identifier {
		switch list.Text {
		case "$arg", "$return":
			return c.register(list, s)
		case "$constraint":
			types := selected[s.path]
			if types == nil {
				return c.fail(list.Pos, "$constraint is the selected resource, and exists only within a constraint")
			}
			if index.Form != IntLiteral || index.Value < 0 || index.Value >= int64(len(types)) {
				return c.fail(index.Pos, fmt.Sprintf("under %s this must be a number from 0 to %d",
					s.path, len(types)-1))
			}
			return types[index.Value]
		}
	}
	of := c.expr(list, s)
	if element, ok := of.element(); ok {
		return element
	}
	return c.fail(e.Pos, fmt.Sprintf("only a list can be indexed, and this has type %s", of))
}

func (c *checker) call(e *Expr, s scope) {
	f, ok := functions[e.Text]
	switch {
	case !ok:
		c.fail(e.Pos, e.Text+" is not built in, and MDL cannot call into the program"+Suggest(e.Text,
			maps.Keys(functions)))
	case len(e.Operands) != len(f.parameters):
		c.fail(e.Pos, fmt.Sprintf("%s takes the arguments %v", e.Text, f.parameters))
	case f.live && s.point == Immediate:
		c.fail(e.Pos, "$start.entry runs outside the program, and cannot read its memory")
	default:
		if f.live {
			c.live(e, s)
		}
		for i, t := range f.parameters {
			c.want(e.Operands[i], t, s)
		}
	}
}
