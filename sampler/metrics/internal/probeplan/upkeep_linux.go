package probeplan

import (
	"slices"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/sampler/metrics/internal/mdl"
)

// A pointSet gathers points by address.
type pointSet map[uint64]*Point

func (ps pointSet) add(site gobin.Site, where string, internal bool, steps ...Step) {
	p := ps[site.Addr]
	if p == nil {
		p = &Point{Addr: site.Addr, Where: where, Emulated: site.Emulated, Internal: true}
		ps[site.Addr] = p
	}
	p.Internal, p.Steps = p.Internal && internal, append(p.Steps, steps...)
}

// addUses adds the sorted uses of one instruction. A branch may also lead to the
// instruction after a call, so steps there first check that the call was made.
func (ps pointSet) addUses(uses []use) {
	n := slices.IndexFunc(uses, func(u use) bool { return u.order() > 0 })
	if n < 0 {
		n = len(uses)
	}
	if n > 0 {
		call := uses[0]
		ps.add(call.site, call.where, true, Step{Op: MarkCall, AtCall: true})
		for _, u := range uses[:n] {
			u.step.Guards = append([]Expr{{Form: Called}}, u.step.Guards...)
			ps.add(call.after, call.where+", after", false, u.step)
		}
		ps.add(call.after, call.where, true, Step{Op: EndCall, AtCall: true})
	}
	var looping *use
	for _, u := range uses[n:] {
		if u.loop != nil {
			first := Expr{Form: Apply, Operator: "!", Operands: []Expr{{Form: Called, Variable: calleesNote}}}
			looping, u.step.Guards = &u, append([]Expr{first}, u.step.Guards...)
		}
		ps.add(u.site, u.where, false, u.step)
	}
	// An entry that is also the head of a loop acts only on its first turn.
	if looping != nil {
		ps.add(looping.site, looping.where, true, Step{Op: MarkCall, Variable: calleesNote})
		for _, site := range looping.loop.Returns {
			ps.add(site, looping.owner.name+" return", true, Step{Op: EndCall, Variable: calleesNote})
		}
	}
}

var calleesNote = Variable{Index: 1}

// direction says whether a step turns its slot on (1) or off (-1), or does
// something else (0).
func direction(s Step) int64 {
	switch {
	case s.Op == Enter:
		return 1
	case s.Op == Leave:
		return -1
	case s.Value.Form != Constant:
		return 0
	case s.Op == Set && s.Value.Value == 0:
		return -1
	case s.Value.Value == 1 || s.Op == Add && s.Value.Value == -1:
		return s.Value.Value
	}
	return 0
}

// scope makes a slot scoped if it is turned on only at entries and before calls,
// and off only at the returns of those functions and after those calls.
func (x *expansion) scope(slot int) {
	type frame struct {
		function *procedure
		call     uint64
	}
	on, off := map[frame]bool{}, map[frame]bool{}
	var steps []*Step
	for _, uses := range x.uses {
		for i, u := range uses {
			if u.step.Variable != (Variable{InSlot: true, Index: slot}) {
				continue
			}
			f, opening := frame{function: u.owner}, u.kind == mdl.Entry
			if u.kind == mdl.CallSite {
				f.call, opening = u.site.Addr, !u.post
			}
			switch d := direction(u.step); {
			case d > 0 && opening && u.owner != nil:
				on[f] = true
			case d < 0 && !opening:
				off[f] = true
			default:
				return
			}
			steps = append(steps, &uses[i].step)
		}
	}
	for f := range off {
		if !on[f] {
			return
		}
	}
	for f := range on {
		returns := func(s gobin.Sites) bool { return len(s.Returns) > 0 }
		neverReturns := f.call == 0 && !slices.ContainsFunc(f.function.sites, returns)
		if !off[f] && !neverReturns {
			return
		}
	}
	x.instance.Slots[slot].Scoped = true
	for _, s := range steps {
		if direction(*s) > 0 {
			s.Op = Enter
		} else {
			s.Op = Leave
		}
		s.Value = Expr{}
	}
}

// addUpkeep adds the probes in the runtime that keep slots right.
func (x *expansion) addUpkeep(points pointSet) error {
	steps := map[string][]Step{}
	for i, slot := range x.instance.Slots {
		add := func(function string, op Op) {
			steps[function] = append(steps[function], Step{Op: op, Variable: Variable{InSlot: true, Index: i}})
		}
		if slot.Scoped {
			// A frame that recovers from a panic goes on by calling deferreturn, so
			// whatever began at that depth or below is gone.
			add("runtime.deferreturn", Leave)
			add("runtime.Goexit", Drop)
		} else {
			// The runtime uses a goroutine's record again for another.
			add("runtime.goexit1", Drop)
		}
		if slot.Timer && x.instance.Kind != mdl.WallTimer {
			add("runtime.schedule", Suspend)
			add("runtime.execute", Resume)
		}
	}
	for function, at := range steps {
		mayBeAbsent := function == "runtime.Goexit" || function == "runtime.deferreturn"
		if _, linked := x.program.file.Func(function); !linked && mayBeAbsent {
			continue
		}
		site, err := x.program.runtimeEntry(function)
		if err != nil {
			return err
		}
		points.add(site, function+" entry", true, at...)
	}
	return nil
}
