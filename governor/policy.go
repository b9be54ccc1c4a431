package governor

import (
	"fmt"
	"slices"

	"leadfoot/governor/internal/policy"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// Home is the MoveTo of a [Decision] that gives a thread its own affinity back.
const Home = policy.Home

// A Decision is what a policy wants from now on. Its slices are indexed like
// the domains given to [NewPolicy], and are overwritten by the next step.
type Decision struct {
	// MinKHz and MaxKHz are each domain's floor and ceiling, from its table.
	// Zero is the board's own setting. With the userspace actuator a governed
	// domain runs at exactly MaxKHz, or at its top frequency for zero.
	MinKHz, MaxKHz []int
	// FloorKHz and CeilingKHz are what to write for them. They differ where ondemand
	// would otherwise move the clock because of the write. See [Policy.Under].
	FloorKHz, CeilingKHz []int
	// Cycle is the collection that the limits are for, or zero.
	Cycle int64
	// Thread, unless zero, is to run on the domain whose index is MoveTo, or
	// to go [Home].
	Thread int32
	MoveTo int
	// Tick, unless zero, is when the policy wants a Tick edge if no other edge
	// comes first. It is later than the edge just given.
	Tick recording.Time
}

// A Policy is the state machine of a [Spec] on one board. The same edges,
// clocks and seed give the same decisions.
type Policy struct {
	spec    Spec
	domains []recording.Domain
	tables  []policy.Table
	kHz     []int
	machine policy.Machine
	wish    policy.Wish
	unknown []int
	// bounds has nil for a domain that needs none.
	bounds           []*policy.Bound
	floors, ceilings []int

	now            recording.Time
	cycles         int64
	procs          int32
	limited, moved bool
}

// NewPolicy fits a policy to a board's domains. seed drives the random policy.
func NewPolicy(spec Spec, domains []recording.Domain, seed uint64) (*Policy, error) {
	tables, kHz, err := spec.fit(domains)
	if err != nil {
		return nil, spec.wrap(err)
	}
	n := len(domains)
	p := &Policy{
		spec: spec, domains: domains, tables: tables, kHz: kHz, unknown: make([]int, n),
		wish:   policy.Wish{MinKHz: make([]int, n), MaxKHz: make([]int, n)},
		bounds: make([]*policy.Bound, n), floors: make([]int, n), ceilings: make([]int, n),
	}
	perCycle := policy.PerCycle{KHz: kHz, Sweep: spec.sweep, Floor: spec.name == nameBoost}
	switch spec.Name() {
	case nameStock:
		p.machine = policy.Stock{}
	case nameCap, nameBoost:
		p.machine = &perCycle
	case nameMidpoint:
		perCycle.Halfway = tables
		p.machine = &perCycle
	case nameSteer:
		p.machine = &policy.Steer{PerCycle: perCycle, To: slices.IndexFunc(kHz, isSet)}
	case nameAdaptive:
		p.machine = policy.NewAdaptive(tables, spec.fraction)
	case nameAlways:
		p.machine = policy.Always{KHz: kHz}
	case nameRandom:
		p.machine = policy.NewRandom(tables, kHz, seed)
	}
	return p, nil
}

// Ondemand describes the kernel's governor of that name on one domain.
type Ondemand = policy.Ondemand

// Under tells the policy, before its first step, that ondemand picks the clock of the
// domain with this index. Caps then only ever lower that clock, and only while they last.
func (p *Policy) Under(index int, o Ondemand, idle policy.IdleReader) {
	if p.tables[index] != nil && p.spec.disturbsOndemand() {
		p.bounds[index] = policy.NewBound(o, p.tables[index], p.domains[index].CPUs, idle)
	}
}

func isSet(kHz int) bool { return kHz != 0 }

// Step takes the next edge. The first must be a Tick at the program's start.
// clockKHz holds each domain's frequency at that moment, as cpufreq reports
// it, and is nil where that is not known. Step does not allocate.
func (p *Policy) Step(e recording.Edge, clockKHz []int) Decision {
	if clockKHz == nil {
		clockKHz = p.unknown
	}
	// An edge can be stamped just before a Tick and read just after it.
	p.now = max(p.now, e.At)
	e.At = p.now
	p.wish.Thread, p.wish.MoveTo = 0, Home
	p.machine.Step(e, clockKHz, &p.wish)

	if e.Kind == recording.CycleStart {
		p.cycles++
	}
	p.procs = max(p.procs, e.Procs)
	p.moved = p.moved || p.wish.Thread != 0
	for i, table := range p.tables {
		if table != nil && (p.wish.MinKHz[i] > table[0] || p.wish.MaxKHz[i] != 0 && p.wish.MaxKHz[i] < table.Top()) {
			p.limited = true
		}
	}
	w := p.wish
	copy(p.floors, w.MinKHz)
	copy(p.ceilings, w.MaxKHz)
	for i, bound := range p.bounds {
		if bound != nil {
			var tick recording.Time
			p.floors[i], p.ceilings[i], tick = bound.Step(p.now, clockKHz[i], w.MaxKHz[i], w.Cycle != 0)
			w.Tick = policy.Earliest(w.Tick, tick)
		}
	}
	return Decision{MinKHz: w.MinKHz, MaxKHz: w.MaxKHz, FloorKHz: p.floors, CeilingKHz: p.ceilings,
		Cycle: w.Cycle, Thread: w.Thread, MoveTo: w.MoveTo, Tick: w.Tick}
}

// needsClocks says whether Step has a use for the clocks.
func (p *Policy) needsClocks() bool {
	bounded := slices.ContainsFunc(p.bounds, func(b *policy.Bound) bool { return b != nil })
	return bounded || p.spec.name == nameMidpoint || p.spec.name == nameAdaptive || p.spec.name == nameRandom
}

// Governed describes the policy as it applies to the board.
func (p *Policy) Governed() recording.Governed {
	g := recording.Governed{Policy: p.spec.Name(), Actuator: viaCeiling}
	if p.spec.userspace {
		g.Actuator = viaUserspace
	}
	for i, table := range p.tables {
		if table == nil {
			continue
		}
		if g.KHz == nil {
			g.KHz = map[int]int{}
		}
		g.KHz[p.domains[i].ID] = p.kHz[i]
	}
	return g
}

func (p *Policy) narrows() bool {
	for i, table := range p.tables {
		if table != nil && p.kHz[i] < table.Top() {
			return true
		}
	}
	return false
}

// Warnings says, after the last step, why the policy did nothing, if so.
func (p *Policy) Warnings() []recording.Warning {
	var why string
	switch name := p.spec.Name(); {
	case name == nameStock:
		return nil
	case p.spec.NeedsEdges() && p.cycles == 0:
		why = "saw no collection start, so it changed nothing; run the program for longer"
	case name == nameSteer && !p.moved && p.procs > 0 && p.procs < steerProcs:
		why = fmt.Sprintf("moved no thread, because at GOMAXPROCS=%d Go has no dedicated mark worker; it needs %d",
			p.procs, steerProcs)
	case name == nameSteer && !p.moved:
		why = fmt.Sprintf("moved no thread, because no dedicated mark worker ran; it needs a GOMAXPROCS of at least %d",
			steerProcs)
	case p.limited || p.moved:
		return nil
	case name == nameAdaptive:
		why = fmt.Sprintf("capped no cycle: they were too few, shorter than %v, or too costly for the budget",
			policy.ShortestCycle)
	case name == nameRandom && p.narrows():
		why = "had placed no cap when the program ended; run it for longer"
	default:
		why = "asked for no limit narrower than the board's own range; choose another frequency"
	}
	return []recording.Warning{warning.PolicyIdle.With(fmt.Sprintf("policy %s %s", p.spec, why))}
}
