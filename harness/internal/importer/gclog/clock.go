package gclog

import (
	"slices"
	"time"

	"leadfoot/harness/internal/importer/stamp"
)

// A log's stamps say when a process started, and for how long the log saw it.

// settleStart finds when the process started, from the latest start that each stamped line allows. A line reaches
// the log late but never early, so the earliest is the truest, unless the clock was set in between. The clock as it
// was at the end is then the one to believe.
func (p *Process) settleStart() {
	n := len(p.starts)
	if n < 3 {
		return
	}
	tolerance := p.Started.Resolution + 200*time.Millisecond
	offsets := make([]time.Duration, n)
	for i, s := range p.starts {
		offsets[i] = s.Sub(p.Started, time.UTC)
	}
	// level returns the least offset of some lines, if two that are well apart have it. Lines that were held back
	// and came together have offsets that differ by the time between their cycles.
	level := func(from, to int) (least time.Duration, steady bool) {
		least = slices.Min(offsets[from:to])
		var near []time.Duration
		for i := from; i < to; i++ {
			if offsets[i]-least <= p.Started.Resolution+50*time.Millisecond {
				near = append(near, p.stampedAt[i])
			}
		}
		return least, near[len(near)-1]-near[0] > tolerance
	}
	var first, last time.Duration
	var hasFirst, hasLast bool
	for count := 2; count < 2*n; count *= 2 {
		if !hasFirst {
			first, hasFirst = level(0, min(count, n))
		}
		if !hasLast {
			last, hasLast = level(max(0, n-count), n)
		}
	}
	switch {
	case hasLast && last > tolerance:
		p.ClockStep = last
		for i := n - 1; i >= 0 && offsets[i] > p.ClockStep-tolerance; i-- {
			last = min(last, offsets[i])
		}
		p.Started.Clock += last
	case hasFirst && first > tolerance:
		p.ClockStep = -first
	}
}

// A timeline puts all stamps of a log on one scale, which goes on across midnight.
type timeline struct {
	latest  stamp.Stamp
	now     time.Duration
	started bool
	// marks holds, by source, times at which a line was written, in the log's order.
	marks map[string][]time.Duration
	// waiting holds, by source, the entries that have no stamp of their own and none after them yet.
	waiting map[string][]int
}

// mark notes a stamped line.
func (rd *reader) mark(e envelope) {
	t := &rd.timeline
	if t.started {
		t.now += e.stamp.Sub(t.latest, time.UTC)
	}
	t.latest, t.started = e.stamp, true
	t.marks[e.source] = append(t.marks[e.source], t.now)
	for _, i := range t.waiting[e.source] {
		rd.entries[i].logged, rd.entries[i].isLogged = t.now, true
	}
	delete(t.waiting, e.source)
}

// keep adds an entry. Without a stamp of its own, it was written no later than the next stamped line.
func (rd *reader) keep(e entry) {
	if e.logged, e.isLogged = rd.timeline.now, e.stamped; !e.stamped && rd.timeline.started {
		rd.timeline.waiting[e.source] = append(rd.timeline.waiting[e.source], len(rd.entries))
	}
	e.marks = len(rd.timeline.marks[e.source])
	rd.entries = append(rd.entries, e)
	rd.tail.restart(e.source)
}

// cover sets the stretch for which the log saw each process. The other lines of its source count, as far as the
// next process of that source. Each is held against the nearest cycle, since the clock may be set between cycles.
func (t *timeline) cover(all []*Process, newestFirst bool) {
	later := map[string]*Process{}
	for _, p := range slices.Backward(all) {
		first, marks, next := p.Lines[0], t.marks[p.Source], later[p.Source]
		later[p.Source], p.To = p, end(p.Lines[len(p.Lines)-1])
		if first.Number > 1 {
			p.From = first.At
		}
		if !p.hasOrigin || len(marks) == 0 || next != nil && !next.hasOrigin {
			continue
		}
		oldest, earlier, until := marks[0], marks[:p.firstMark], len(marks)
		if newestFirst {
			oldest, earlier, until = marks[len(marks)-1], marks[p.firstMark:], 0
		}
		if next != nil {
			until = next.firstMark
		}
		// A program's own first line comes after its start.
		if p == all[0] && first.Number == 1 && p.Stamps == 0 {
			p.origin = min(p.origin, oldest)
		}
		var before, after []time.Duration
		for _, at := range marks[min(p.lastMark, until):max(p.lastMark, until)] {
			if next == nil || at < next.firstOrigin {
				after = append(after, at-p.origin-p.To)
			}
		}
		p.To += p.reach(after, t.latest.Resolution)
		if p == all[0] && p.From > 0 {
			for _, at := range earlier {
				before = append(before, p.From-(at-p.firstOrigin))
			}
			p.From = max(0, p.From-p.reach(before, t.latest.Resolution))
		}
	}
}

// longestRest is the longest time between two cycles, unless GOGC is off. The runtime forces a cycle after two
// minutes, and at rest it looks at the time once a minute.
const longestRest = 3 * time.Minute

// reach returns how far a log goes beyond the cycle at one of its ends, given how far its other lines are from that
// cycle. If they go further than a program rests, and a jump between two of them explains it, the log ends there.
func (p *Process) reach(lines []time.Duration, resolution time.Duration) time.Duration {
	slack := resolution + 100*time.Millisecond
	lines = append(slices.DeleteFunc(lines, func(d time.Duration) bool { return d <= slack }), 0)
	slices.Sort(lines)
	// longest is the line that ends the longest jump so far.
	jump := func(i int) time.Duration { return lines[i] - lines[max(0, i-1)] }
	longest := 0
	for i := range lines {
		if jump(i) > jump(longest) {
			longest = i
		}
		if jump(i) > longestRest+slack {
			break
		}
	}
	furthest := lines[len(lines)-1]
	explains := jump(longest) > longestRest || furthest-jump(longest) <= longestRest
	if furthest <= longestRest+slack || !explains {
		return furthest
	}
	p.Jump = max(p.Jump, jump(longest))
	return lines[longest-1]
}
