package compare

import (
	"math"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/warning"
)

// programOf returns the builder that keeps the runs of one of the plan's arms, and that arm's index in it.
func (e *builder) programOf(planned int) (*builder, int) {
	return e.members()[planned/len(e.Arms)], planned % len(e.Arms)
}

// members returns the builders that keep runs: those of a suite's programs, or else this one.
func (e *builder) members() []*builder {
	if len(e.programs) > 0 {
		return e.programs
	}
	return []*builder{e}
}

// firstReason returns the first reason that a member gives, in a suite with the name of its program.
func (e *builder) firstReason(why func(*builder) string) string {
	for _, p := range e.members() {
		switch reason := why(p); {
		case reason == "":
		case p == e:
			return reason
		default:
			return "for " + p.name + ", " + reason
		}
	}
	return ""
}

// finishPrograms completes each program of a suite, and gives the suite's arms the geometric means of theirs.
func (e *builder) finishPrograms() {
	for _, p := range e.programs {
		p.Complete, p.IdlePowerW = e.Complete, e.IdlePowerW
		p.conclude()
		e.Programs = append(e.Programs, result.Program{
			Name: p.name, Command: p.Command, Basis: p.Basis, GCCost: p.GCCost, Best: p.Best, Arms: p.Arms})
		if e.Basis != result.PerOperation {
			e.Basis = p.Basis
		}
		for i := range e.Trials {
			if t := &e.Trials[i]; p.mixedWork && t.Program == p.name {
				t.Operations, t.EnergyPerOperationJ = nil, nil
			}
		}
	}
	for arm := range e.Arms {
		for i, field := range e.Arms[arm].All() {
			*field = e.geometricMean(func(p *builder) *float64 { return *p.Arms[arm].All()[i] })
		}
	}
}

// geometricMean is over the members, and is nil unless each has the figure. It is also nil if only some have zero,
// which would hide the others.
func (e *builder) geometricMean(of func(*builder) *float64) *float64 {
	product, positive := 1.0, false
	for _, p := range e.members() {
		x := of(p)
		if x == nil || *x < 0 {
			return nil
		}
		positive = positive || *x > 0
		product *= math.Pow(*x, 1/float64(len(e.members())))
	}
	if product == 0 && positive {
		return nil
	}
	return &product
}

// warnOfPrograms passes on the warnings that the suite's own figures do not show.
func (e *builder) warnOfPrograms(add func(warning.Code, string)) {
	for _, p := range e.programs {
		for _, w := range p.Warnings {
			if warning.SettingIgnored.Is(w) || warning.BenchmarksMixed.Is(w) {
				add(warning.Code(w.Code), "for "+p.name+", "+w.Message)
			}
		}
		if p.neverCollected() && !e.neverCollected() {
			add(warning.NoCycles, "no garbage collection was seen in any run of "+p.name+
				", so it pulls the geometric means towards no change; give it more work")
		}
	}
}
