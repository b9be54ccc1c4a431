package observed

import (
	"cmp"
	"maps"
	"slices"

	"leadfoot/recording"
)

// bounds says where a part lies.
type bounds struct {
	// The part owns the time from from to to. It also holds the events around that, from heldFrom to
	// heldTo, because the figures of a cycle depend on its neighbours.
	from, to, heldFrom, heldTo recording.Time
	// cycles counts its own.
	cycles int
	// frequencies and limits are those in force at heldFrom.
	frequencies []recording.Frequency
	limits      []recording.Limit
}

const (
	// A part holds the cycles up to heldMarks marks beyond its ends, and marks are markCycles apart.
	markCycles, heldMarks = 64, 2
	// eventsPerCycle is how many small events, such as changes of frequency, take the room of a cycle.
	eventsPerCycle = 3
)

// A divider chooses where parts end. That is never during a cycle.
type divider struct {
	partCycles int
	// due has, in order, the instants at which a part must end for its number of other events.
	due []recording.Time

	marks []mark
	// busyUntil is the latest end of a cycle.
	busyUntil           recording.Time
	sinceMark, sinceCut int
}

// A mark is an instant outside all cycles. A part ends there if cut is set.
type mark struct {
	at  recording.Time
	cut bool
	// cycles counts those since the last cut.
	cycles int
}

// readOthers reads the events other than cycles that a part holds in memory.
func (d *divider) readOthers(f *recording.File) error {
	err := cmp.Or(
		addDue(d, f, func(e recording.Frequency) recording.Time { return e.At }),
		addDue(d, f, func(e recording.Limit) recording.Time { return e.Written }),
		addDue(d, f, func(e recording.Load) recording.Time { return e.Start }),
	)
	slices.Sort(d.due)
	return err
}

func addDue[E recording.Event, P interface {
	*E
	recording.Event
}](d *divider, f *recording.File, at func(E) recording.Time) error {
	n := 0
	for e, err := range recording.Events[E, P](f) {
		if err != nil {
			return err
		}
		if n++; n%(eventsPerCycle*d.partCycles) == 0 {
			d.due = append(d.due, at(e))
		}
	}
	return nil
}

// add takes the cycles in order of their starts.
func (d *divider) add(c *recording.Cycle) {
	if start := c.Start(); start >= d.busyUntil {
		d.cutWhereDue(start)
		if d.sinceMark >= markCycles {
			d.mark(start, d.sinceCut >= d.partCycles)
		}
	}
	d.busyUntil, d.sinceMark, d.sinceCut = max(d.busyUntil, c.End, c.Start()+1), d.sinceMark+1, d.sinceCut+1
}

func (d *divider) cutWhereDue(before recording.Time) {
	for ; len(d.due) > 0 && d.due[0] <= before; d.due = d.due[1:] {
		d.mark(max(d.due[0], d.busyUntil), true)
	}
}

func (d *divider) mark(at recording.Time, cut bool) {
	if n := len(d.marks); at <= 0 || at >= recording.Latest || n > 0 && at <= d.marks[n-1].at {
		return
	}
	if d.marks, d.sinceMark = append(d.marks, mark{at, cut, d.sinceCut}), 0; cut {
		d.sinceCut = 0
	}
}

// parts ends the division.
func (d *divider) parts() (all []bounds) {
	d.cutWhereDue(recording.Latest)
	marks := slices.Concat([]mark{{recording.Earliest, true, 0}}, d.marks,
		[]mark{{recording.Latest, true, d.sinceCut}})
	first := 0
	for i := 1; i < len(marks); i++ {
		if marks[i].cut {
			all = append(all, bounds{
				from: marks[first].at, heldFrom: marks[max(0, first-heldMarks)].at,
				to: marks[i].at, heldTo: marks[min(len(marks)-1, i+heldMarks)].at, cycles: marks[i].cycles,
			})
			first = i
		}
	}
	return all
}

// findInForce gives each part the frequency and the limit that each domain had before it.
func (o *Outline) findInForce() error {
	return cmp.Or(
		inForce(o, func(f recording.Frequency) (recording.Time, int) { return f.At, f.Domain },
			func(b *bounds, latest []recording.Frequency) { b.frequencies = latest }),
		inForce(o, func(l recording.Limit) (recording.Time, int) { return l.Written, l.Domain },
			func(b *bounds, latest []recording.Limit) { b.limits = latest }),
	)
}

func inForce[E recording.Event, P interface {
	*E
	recording.Event
}](o *Outline, describe func(E) (at recording.Time, domain int), give func(*bounds, []E)) error {
	latest, waiting := map[int]E{}, o.parts
	giveUpTo := func(at recording.Time) {
		for ; len(waiting) > 0 && waiting[0].heldFrom <= at; waiting = waiting[1:] {
			give(&waiting[0], slices.Collect(maps.Values(latest)))
		}
	}
	for e, err := range recording.Events[E, P](o.File) {
		if err != nil {
			return err
		}
		at, domain := describe(e)
		giveUpTo(at)
		latest[domain] = e
	}
	giveUpTo(recording.Latest)
	return nil
}
