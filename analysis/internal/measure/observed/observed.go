package observed

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"leadfoot/recording"
)

// A Run is one part of a run, with its events in memory. Its File is a view of that part.
type Run struct {
	Outline
	// The part owns the time from From to To, and the cycles that start in it. They also end in it. It
	// holds the events from HeldFrom to HeldTo. All four lie far outside the run at its two ends.
	From, To, HeldFrom, HeldTo recording.Time
	// Cycles is in order of their starts, and each one's stamps are in order. Those of
	// different processes can overlap.
	Cycles []recording.Cycle
	// SweepEnds is parallel to Cycles, with zero for not known.
	SweepEnds []recording.Time
	// ProcessOf is parallel to Cycles, and holds indices into Processes.
	ProcessOf []int
	// Frequencies and Limits begin with those that were in force at HeldFrom.
	Frequencies []recording.Frequency
	Limits      []recording.Limit
	Loads       []recording.Load

	// partIndex is parallel to Cycles for a selection, and nil otherwise.
	partIndex []int
}

// OnePart reports whether the run is short enough to be in memory all at once.
func (o *Outline) OnePart() bool { return len(o.parts) == 1 }

// Parts yields, in order, the parts that own some of the time from start to end, both included. The
// caller must not change them.
func (o *Outline) Parts(start, end recording.Time) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		first := sort.Search(len(o.parts)-1, func(i int) bool { return o.parts[i].to > start })
		for i := first; i == first || i < len(o.parts) && o.parts[i].from <= end; i++ {
			part, err := o.load(&o.parts[i])
			if !yield(part, err) || err != nil {
				return
			}
		}
	}
}

func (o *Outline) load(b *bounds) (*Run, error) {
	if o.loaded != nil && o.loaded.From == b.from {
		return o.loaded, nil
	}
	o.loaded = nil
	r := &Run{Outline: *o, From: b.from, To: b.to, HeldFrom: b.heldFrom, HeldTo: b.heldTo, Cycles: o.allCycles}
	r.File = o.File.Between(b.heldFrom, b.heldTo)
	r.Frequencies, r.Limits = slices.Clone(b.frequencies), slices.Clone(b.limits)
	var sweeps []recording.Sweep
	err := cmp.Or(
		appendHeld(r, &r.Frequencies, func(f recording.Frequency) recording.Time { return f.At }),
		appendHeld(r, &r.Limits, func(l recording.Limit) recording.Time { return l.Written }),
		appendHeld(r, &r.Loads, func(l recording.Load) recording.Time { return l.Start }),
		appendHeld(r, &sweeps, func(s recording.Sweep) recording.Time { return s.End }),
	)
	if o.allCycles == nil {
		r.Cycles = make([]recording.Cycle, 0, b.cycles+(2*heldMarks+1)*markCycles)
		err = cmp.Or(err, appendHeld(r, &r.Cycles, recording.Cycle.Start))
		for i, c := range r.Cycles {
			r.Cycles[i] = withOrderedStamps(c)
		}
		sortByStart(r.Cycles)
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.Frequencies, byInstant)
	r.matchSweeps(sweeps)
	r.ProcessOf = make([]int, len(r.Cycles))
	for i := range r.Cycles {
		r.ProcessOf[i] = o.processOf(&r.Cycles[i])
	}
	if o.endBy != recording.Latest {
		r = r.Select(Selection{0, recording.Latest, o.endBy})
		r.partIndex = nil
	}
	o.loaded = r
	return r, nil
}

func appendHeld[E recording.Event, P interface {
	*E
	recording.Event
}](r *Run, to *[]E, instant func(E) recording.Time) error {
	for e, err := range recording.Events[E, P](r.File) {
		if err != nil {
			return err
		}
		if at := instant(e); at >= r.HeldFrom && at < r.HeldTo {
			*to = append(*to, e)
		}
	}
	return nil
}

// Owns reports whether an instant is the part's own.
func (r *Run) Owns(t recording.Time) bool { return t >= r.From && t < r.To }

// Owned returns the indices between which the part's own cycles lie.
func (r *Run) Owned() (from, to int) { return r.firstFrom(r.From), r.firstFrom(r.To) }

func (r *Run) firstFrom(t recording.Time) int {
	return sort.Search(len(r.Cycles), func(i int) bool { return r.Cycles[i].Start() >= t })
}

// A Selection chooses the cycles that start from From to before To, and that end by EndBy.
type Selection struct{ From, To, EndBy recording.Time }

// AllCycles leaves out none.
var AllCycles = Selection{recording.Earliest, recording.Latest, recording.Latest}

// Inside chooses the cycles that lie wholly between start and end.
func Inside(start, end recording.Time) Selection { return Selection{start, end + 1, end} }

// Select returns the part with only some of its cycles, and without the sweeps that end too late.
// It never changes r.
func (r *Run) Select(s Selection) *Run {
	if s == AllCycles {
		return r
	}
	some := *r
	some.Cycles, some.SweepEnds, some.ProcessOf, some.partIndex = nil, nil, nil, nil
	for i, end := r.firstFrom(s.From), r.firstFrom(s.To); i < end; i++ {
		swept := r.SweepEnds[i]
		if swept > s.EndBy {
			swept = 0
		}
		if c := r.Cycles[i]; c.End <= s.EndBy {
			some.Cycles, some.SweepEnds = append(some.Cycles, c), append(some.SweepEnds, swept)
			some.ProcessOf, some.partIndex = append(some.ProcessOf, r.ProcessOf[i]), append(some.partIndex, i)
		}
	}
	return &some
}

// Own returns the part with only its own cycles. Start and End then bound its own share of the
// time from start to end, which can be empty.
func (r *Run) Own(start, end recording.Time) *Run {
	own := *r
	from, to := r.Owned()
	own.Cycles, own.SweepEnds, own.ProcessOf = r.Cycles[from:to], r.SweepEnds[from:to], r.ProcessOf[from:to]
	own.partIndex = make([]int, to-from)
	for i := range own.partIndex {
		own.partIndex[i] = r.PartIndex(from + i)
	}
	own.Start = max(start, r.From)
	own.End = max(own.Start, min(end, r.To))
	return &own
}

// PartIndex returns the index that one of the cycles has among all that the part holds.
func (r *Run) PartIndex(cycle int) int {
	if r.partIndex == nil {
		return cycle
	}
	return r.partIndex[cycle]
}

// A Group is a stretch in which some process is always in a cycle. It is one cycle, unless
// those of several processes overlap.
type Group struct {
	Start, End recording.Time
	// The group's cycles are Cycles[From:To], and Cycles[Last] ends it.
	From, To, Last int
}

// Groups yields the groups in order of time.
func (r *Run) Groups() iter.Seq[Group] {
	return func(yield func(Group) bool) {
		for i := 0; i < len(r.Cycles); {
			g := Group{Start: r.Cycles[i].Start(), End: r.Cycles[i].End, From: i, Last: i}
			for i++; i < len(r.Cycles) && r.Cycles[i].Start() < g.End; i++ {
				if r.Cycles[i].End > g.End {
					g.End, g.Last = r.Cycles[i].End, i
				}
			}
			if g.To = i; !yield(g) {
				return
			}
		}
	}
}

// Edges returns the start of each phase of a cycle, the end of the cycle, and the end of its
// sweep, which is zero when not known. A cycle that is one pause has the later phases empty.
func (r *Run) Edges(cycle int) (edges [5]recording.Time) {
	c := &r.Cycles[cycle]
	edges = [5]recording.Time{c.End, c.End, c.End, c.End, r.SweepEnds[cycle]}
	for i, phase := range c.Phases() {
		edges[i] = phase.Start
	}
	return edges
}

func (r *Run) matchSweeps(sweeps []recording.Sweep) {
	slices.SortStableFunc(sweeps, func(a, b recording.Sweep) int { return cmp.Compare(a.End, b.End) })
	if r.SweepEnds = make([]recording.Time, len(r.Cycles)); len(sweeps) == 0 {
		return
	}
	// Numbers start again when a program replaces itself, so a sweep belongs to the latest cycle
	// of its process that has ended, and the number confirms it.
	latest := map[int]int{}
	byPID := map[int][]int{}
	for i, c := range r.Cycles {
		byPID[c.PID] = append(byPID[c.PID], i)
	}
	for _, s := range sweeps {
		own, n := byPID[s.PID], latest[s.PID]
		for n < len(own) && r.Cycles[own[n]].End <= s.End {
			n++
		}
		if latest[s.PID] = n; n > 0 && r.Cycles[own[n-1]].Number == s.Number {
			r.SweepEnds[own[n-1]] = s.End
		}
	}
}

// Working returns the phase in which the collector does most of its work.
func Working(c recording.Cycle) recording.Phase {
	if c.Kind != "" {
		return c.Phases()[0]
	}
	return Marking(c)
}

// Marking returns the phase in which the collector works beside the program.
func Marking(c recording.Cycle) recording.Phase {
	for _, phase := range c.Phases() {
		if !phase.Stopped {
			return phase
		}
	}
	return recording.Phase{Start: c.End, End: c.End}
}
