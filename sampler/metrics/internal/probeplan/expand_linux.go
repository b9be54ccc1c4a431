package probeplan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"leadfoot/sampler/metrics/internal/mdl"
)

const (
	// MaxPoints bounds the instructions that one run probes.
	MaxPoints = 4000
	// MaxSteps bounds the actions at one instruction, for the kernel's verifier.
	MaxSteps = 128
	// maxWork bounds the expressions that an expansion evaluates.
	maxWork = 5_000_000
)

// An expansion unrolls one metric for one focus. It keeps its first error.
type expansion struct {
	program     *Program
	definitions *mdl.Definitions
	instance    *Instance
	// uses holds the requested steps in their order at each instruction.
	uses map[uint64][]use
	// constrained is set once a snippet has asked for the flags.
	constrained bool
	work        int
	err         error
}

// A use is one step at one place.
type use struct {
	place
	post bool
	step Step
}

// order sorts the uses of one instruction. It may be where a call returns to,
// and also another call or a return; a function's first may be its last.
func (u use) order() int {
	switch {
	case u.kind == mdl.CallSite && u.post:
		return 0
	case u.kind == mdl.Entry:
		return 1 + int(truth(u.post))
	}
	return 3
}

func (x *expansion) fail(at mdl.Pos, err error) {
	if x.err == nil && err != nil {
		x.err = at.Error(err.Error())
	}
}

// Expand returns the instance of a metric for a focus.
func (p *Program) Expand(d *mdl.Definitions, m *mdl.Metric, f Focus) (*Instance, error) {
	match, err := f.Match(d, m)
	if err != nil {
		return nil, err
	}
	selected, err := p.resources(f)
	if err != nil {
		return nil, fmt.Errorf("the focus %s: %w", f, err)
	}
	in := &Instance{Metric: m, Focus: f, Kind: m.Kind, Counters: 1}
	x := &expansion{program: p, definitions: d, instance: in, uses: map[uint64][]use{}}
	env, body := &environment{variables: map[string]Variable{m.ID.Text: {}}}, m.Body
	if k := match.Replacement; k != nil {
		in.Kind, body, env.selected = k.Kind, k.Body, selected[k.Path]
	}
	if in.Kind != mdl.Counter && in.Kind != mdl.Void {
		env.variables[m.ID.Text] = in.newSlot(Slot{Timer: true})
	}
	for _, counter := range m.Counters {
		env.variables[counter.Text] = in.newCounter()
	}
	// The metric goes first, so that a constraint which prepends at an entry and
	// appends at a return encloses it.
	flags := make([]Variable, len(match.Flags))
	for i, k := range match.Flags {
		if k.Path == mdl.PhasePath {
			flags[i] = in.newCounter()
		} else {
			flags[i] = in.newSlot(Slot{})
		}
		env.gates = append(env.gates, Expr{Form: Load, Variable: flags[i]})
	}
	x.body(body, env)
	if x.err == nil && len(x.uses)+len(in.Initial) == 0 {
		return nil, m.ID.Pos.Error(nothingToProbe(m, f))
	}
	if x.err == nil && len(flags) > 0 && !x.constrained {
		return nil, m.ID.Pos.Error(fmt.Sprintf(`the focus %s would have no effect, `+
			`since no snippet of %s is marked "constrained"; write that before a snippet's (*`, f, m.ID.Text))
	}
	for i, k := range match.Flags {
		x.body(k.Body, &environment{variables: map[string]Variable{k.ID.Text: flags[i]}, selected: selected[k.Path]})
	}
	x.finish()
	if x.err != nil {
		return nil, x.err
	}
	return in, nil
}

func nothingToProbe(m *mdl.Metric, f Focus) string {
	if len(m.Body) == 0 && len(m.Replacements) > 0 {
		return m.ID.Text + " measures a part of the program; " +
			"name it, as in --focus function=main.parse or --focus package=encoding/json"
	}
	return fmt.Sprintf("%s probes nothing in this program for the focus %s; check its lists and conditions",
		m.ID.Text, f)
}

func (in *Instance) newCounter() Variable {
	in.Counters++
	return Variable{Index: in.Counters - 1}
}

func (in *Instance) newSlot(s Slot) Variable {
	in.Slots = append(in.Slots, s)
	return Variable{InSlot: true, Index: len(in.Slots) - 1}
}

// resources returns $constraint for each path.
func (p *Program) resources(f Focus) (map[mdl.Path][]value, error) {
	selected := map[mdl.Path][]value{mdl.PhasePath: {{text: f.Phase}}}
	if f.Package != "" {
		m, err := p.module(f.Package)
		if err != nil {
			return nil, err
		}
		selected[mdl.PackagePath] = []value{{module: m}}
	}
	if f.Function != "" {
		proc, err := p.procedure(f.Function)
		if err != nil {
			return nil, err
		}
		selected[mdl.FunctionPath] = []value{{procedure: proc}, {module: proc.module}}
	}
	return selected, nil
}

func (x *expansion) body(statements []mdl.Statement, env *environment) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *mdl.Foreach:
			inner := *env
			inner.loops = map[string]value{}
			maps.Copy(inner.loops, env.loops)
			for _, item := range x.eval(s.List, env).list {
				x.work++
				inner.loops[s.Variable.Text] = item
				x.body(s.Body, &inner)
			}
		case *mdl.If:
			if x.eval(s.Condition, env).number.Value != 0 {
				x.body(s.Body, env)
			}
		case *mdl.Request:
			x.request(s, env)
		}
	}
}

var ops = map[mdl.Verb]Op{mdl.Set: Set, mdl.Add: Add, mdl.Start: Enter, mdl.Stop: Leave}

func (x *expansion) snippet(r *mdl.Request, env *environment) (steps []Step) {
	for _, a := range r.Snippet {
		s := Step{Op: ops[a.Verb], Variable: env.variables[a.Variable.Text]}
		if r.Constrained {
			s.Guards, x.constrained = slices.Clone(env.gates), true
		}
		if a.Value != nil {
			s.Value = x.eval(a.Value, env).number
		}
		if a.Condition != nil {
			if guard := x.eval(a.Condition, env).number; guard.Form != Constant {
				s.Guards = append(s.Guards, guard)
			} else if guard.Value == 0 {
				continue
			}
		}
		steps = append(steps, s)
	}
	return steps
}

func (x *expansion) request(r *mdl.Request, env *environment) {
	places, steps := x.eval(r.Point, env).places, x.snippet(r, env)
	for _, p := range places {
		switch {
		case x.err != nil || len(steps) == 0:
			return
		case p.kind == mdl.Immediate && r.Prepend:
			x.instance.Initial = slices.Concat(steps, x.instance.Initial)
		case p.kind == mdl.Immediate:
			x.instance.Initial = slices.Concat(x.instance.Initial, steps)
		default:
			x.place(r, p, steps)
		}
	}
}

func (x *expansion) place(r *mdl.Request, p place, steps []Step) {
	addr := p.site.Addr
	if p.kind == mdl.CallSite && r.Post {
		addr = p.after.Addr
	}
	var uses []use
	for _, s := range steps {
		s.AtCall = p.kind == mdl.CallSite
		uses = append(uses, use{p, r.Post, s})
	}
	if r.Prepend {
		x.uses[addr] = slices.Concat(uses, x.uses[addr])
	} else {
		x.uses[addr] = append(x.uses[addr], uses...)
	}
	if len(x.uses) > MaxPoints {
		x.fail(r.Pos, fmt.Errorf("this needs more than %d probes; "+
			"narrow it to fewer functions, or to a smaller package", MaxPoints))
	}
	if len(x.uses[addr]) > MaxSteps {
		x.fail(r.Pos, fmt.Errorf("this puts more than %d actions at %s; split it over several metrics",
			MaxSteps, p.where))
	}
}

// finish turns the uses into points.
func (x *expansion) finish() {
	in := x.instance
	for i := range in.Slots {
		x.scope(i)
	}
	points, inlined := pointSet{}, map[string]bool{}
	for _, addr := range slices.Sorted(maps.Keys(x.uses)) {
		uses := x.uses[addr]
		slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(a.order(), b.order()) })
		points.addUses(uses)
		for _, u := range uses {
			if u.owner != nil && x.program.inlined[u.owner.name] != "" {
				inlined[u.owner.name] = true
			}
		}
	}
	x.fail(in.Metric.ID.Pos, x.addUpkeep(points))
	for _, addr := range slices.Sorted(maps.Keys(points)) {
		in.Points = append(in.Points, *points[addr])
	}
	in.Inlined = slices.Sorted(maps.Keys(inlined))
}
