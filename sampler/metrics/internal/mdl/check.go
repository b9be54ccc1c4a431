package mdl

import (
	"fmt"
	"maps"
	"slices"
)

// Definitions are checked definitions by their identifiers.
type Definitions struct {
	Metrics     map[string]*Metric
	Constraints map[string]*Constraint
	Lists       map[string]*ResourceList
}

// Check checks the user's files, which see each other's definitions and the
// library's. They may take a name that the library has for a metric.
func Check(library *File, files ...*File) (*Definitions, error) {
	d := &Definitions{map[string]*Metric{}, map[string]*Constraint{}, map[string]*ResourceList{}}
	c := checker{definitions: d}
	declared := map[string]Pos{}
	declare := func(what string, id Name) {
		if first, twice := declared[what+id.Text]; twice {
			c.fail(id.Pos, fmt.Sprintf("the %s %s is already defined at %s; rename one", what, id.Text, first))
		}
		declared[what+id.Text] = id.Pos
	}
	files = append([]*File{library}, files...)
	for _, f := range files {
		for _, l := range f.Lists {
			declare("list", l.ID)
			d.Lists[l.ID.Text] = l
		}
		for _, k := range f.Constraints {
			declare("constraint", k.ID)
			d.Constraints[k.ID.Text] = k
		}
		for _, m := range f.Metrics {
			if d.Metrics[m.ID.Text] = m; f != library {
				declare("metric", m.ID)
			}
		}
	}
	for _, f := range files {
		for _, k := range f.Constraints {
			c.body(k.Body, scope{variables: map[string]Kind{k.ID.Text: Counter}, path: k.Path, inFlag: true})
		}
		for _, m := range f.Metrics {
			c.metric(m)
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	return d, nil
}

// A checker keeps the first error.
type checker struct {
	definitions *Definitions
	err         error
}

func (c *checker) fail(at Pos, message string) Type {
	if c.err == nil {
		c.err = at.Error(message)
	}
	return invalid
}

// A scope says what names mean, and what the place allows.
type scope struct {
	variables map[string]Kind
	loops     map[string]Type
	// path is that of the constraint whose body this is, if any.
	path   Path
	inFlag bool
	// request and point are set within a snippet.
	request *Request
	point   Type
}

func (c *checker) metric(m *Metric) {
	variables := func(kind Kind) map[string]Kind {
		v := map[string]Kind{m.ID.Text: kind}
		for _, counter := range m.Counters {
			if _, twice := v[counter.Text]; twice {
				c.fail(counter.Pos, m.ID.Text+" already has a variable of this name")
			}
			v[counter.Text] = Counter
		}
		return v
	}
	if m.Sampled && m.Kind != Counter {
		c.fail(m.ID.Pos, "only a counter can have the style SampledFunction")
	}
	paths := map[Path]bool{}
	claim := func(id Name, path Path) {
		if paths[path] {
			c.fail(id.Pos, fmt.Sprintf("%s already has a constraint for %s; keep one", m.ID.Text, path))
		}
		paths[path] = true
	}
	for _, use := range m.Uses {
		if k, ok := c.definitions.Constraints[use.Text]; ok {
			claim(use, k.Path)
		} else {
			c.fail(use.Pos, "there is no constraint "+use.Text+Suggest(use.Text, maps.Keys(c.definitions.Constraints)))
		}
	}
	for _, k := range m.Replacements {
		claim(k.ID, k.Path)
		c.body(k.Body, scope{variables: variables(k.Kind), path: k.Path})
	}
	c.body(m.Body, scope{variables: variables(m.Kind)})
}

func (c *checker) body(statements []Statement, s scope) {
	for _, statement := range statements {
		switch statement := statement.(type) {
		case *Foreach:
			list := c.expr(statement.List, s)
			element, ok := list.element()
			if !ok {
				c.fail(statement.List.Pos, fmt.Sprintf("foreach needs a list, and this has type %s", list))
			}
			if _, taken := s.variables[statement.Variable.Text]; taken {
				c.fail(statement.Variable.Pos, "a counter or timer has this name; choose another")
			}
			inner := s
			inner.loops = map[string]Type{}
			maps.Copy(inner.loops, s.loops)
			inner.loops[statement.Variable.Text] = element
			c.body(statement.Body, inner)
		case *If:
			c.want(statement.Condition, Int, s)
			c.body(statement.Body, s)
		case *Request:
			c.request(statement, s)
		}
	}
}

func (c *checker) request(r *Request, s scope) {
	point := c.expr(r.Point, s)
	switch {
	case point == ListOf(CallSite):
		point = CallSite
	case point == Procedure:
		c.fail(r.Point.Pos, "a procedure is not a point; add .entry, .return or .calls")
	case !slices.Contains([]Type{Entry, Return, CallSite, Immediate}, point):
		c.fail(r.Point.Pos, fmt.Sprintf("a snippet goes at a point such as f.entry, and this has type %s", point))
	case point == Return && r.Post:
		c.fail(r.Pos, "after its return instruction the function is gone; use preInsn, or postInsn at a call site")
	}
	if r.Constrained && (s.inFlag || point == Immediate) {
		c.fail(r.Pos, "only a metric's snippet in the running program can be constrained")
	}
	s.request, s.point = r, point
	for _, a := range r.Snippet {
		c.action(a, s)
	}
}

func (c *checker) action(a Action, s scope) {
	name := a.Variable.Text
	switch kind, ok := s.variables[name]; {
	case !ok:
		c.fail(a.Variable.Pos, fmt.Sprintf("there is no %s %s; a metric's own variable has the metric's name%s",
			a.Kind, name, Suggest(name, maps.Keys(s.variables))))
	case kind != a.Kind:
		c.fail(a.Variable.Pos, fmt.Sprintf("this action is for a %s, and %s is declared as %s", a.Kind, name, kind))
	case s.point == Immediate && (kind != Counter || s.inFlag && s.path != PhasePath):
		c.fail(a.Variable.Pos, name+" belongs to a goroutine, and $start.entry runs on none; "+
			"use the entry of main.main")
	}
	for _, e := range []*Expr{a.Condition, a.Value} {
		if e != nil {
			c.want(e, Int, s)
		}
	}
}
