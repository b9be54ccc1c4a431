package gclog

import (
	"math"
	"slices"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/recording"
)

// A Process is one run of one program.
type Process struct {
	// Source is the log's name for the writer, if it has one.
	Source string
	// FirstLine is the number of the log's line that holds Lines[0].
	FirstLine int
	// Lines have rising numbers. There is at least one.
	Lines []gctrace.Line
	// Started is when the runtime initialised, if Stamps is not zero.
	Started stamp.Stamp
	// Stamps counts the lines that bear a wall-clock time.
	Stamps int
	// ClockStep is how far the log's clock was set while the process ran. Started is on the clock as it was at the end.
	ClockStep time.Duration
	// The log saw the process from one time since its start to another.
	From, To time.Duration
	// Jump is the longest time between two stamps that was left out of that, since the clock may have been set.
	Jump time.Duration

	// For each stamped line, starts has its latestStart, and stampedAt the end of its cycle.
	starts    []stamp.Stamp
	stampedAt []time.Duration
	// origin is the process's start on the log's timeline, if hasOrigin. firstOrigin is the same by the clock as it
	// was at first.
	origin, firstOrigin time.Duration
	hasOrigin           bool
	// firstMark and lastMark are the places of its first and last cycles among the marks of its source.
	firstMark, lastMark int
}

// StartedError is the standard error of Started on the clock of the log. A line
// reaches its reader about a millisecond after the cycle.
func (p *Process) StartedError() time.Duration {
	return time.Millisecond + p.Started.Resolution/time.Duration(p.Stamps+1)
}

// Cycles places the process's collections on a clock at which it started at
// origin, and lists the numbers that are absent between them.
func (p *Process) Cycles(origin recording.Time) (cycles []recording.Cycle, missed []recording.Missed) {
	for i, l := range p.Lines {
		c := l.Cycle(origin)
		if i > 0 {
			before := cycles[i-1]
			// Truncation can make cycles that ran back to back appear to overlap.
			c = l.Cycle(origin.Add(max(0, before.End.Sub(c.Start()))))
			if absent := l.Number - before.Number - 1; absent > 0 {
				missed = append(missed, recording.Missed{First: before.Number + 1, Count: absent})
			}
		}
		cycles = append(cycles, c)
	}
	return cycles, missed
}

func end(l gctrace.Line) time.Duration { return l.At + l.Length() }

// latestStart is the last moment at which the process of a stamped entry can
// have started: a line is stamped after its cycle, by a clock that truncates.
func (e entry) latestStart() stamp.Stamp {
	s := e.stamp
	s.Clock += s.Resolution - end(e.Line)
	return s
}

func (p *Process) add(e entry) {
	p.Lines, p.lastMark = append(p.Lines, e.Line), e.marks
	if e.stamped {
		if p.Stamps == 0 || e.latestStart().Sub(p.Started, time.UTC) < 0 {
			p.Started = e.latestStart()
		}
		p.Stamps++
		p.starts, p.stampedAt = append(p.starts, e.latestStart()), append(p.stampedAt, end(e.Line))
	}
	// A line's own stamp is on the clock as it now is. That of a later line gives only a bound.
	if origin := e.logged - end(e.Line); e.isLogged && (e.stamped || !p.hasOrigin || origin < p.origin) {
		if !p.hasOrigin || !e.stamped {
			p.firstOrigin = origin
		}
		p.origin, p.hasOrigin = origin, true
	}
}

const (
	// maxCandidates bounds the processes of one source that a line is tried against.
	maxCandidates = 64
	// The parts of a mismatch, in rising order of how much they tell.
	notLatest   = 0.5
	otherProcs  = 5
	overlapping = 20
	skipsLines  = 100
)

// mismatch rates e as the process's next collection, from zero up.
func (p *Process) mismatch(e entry) (mismatch float64, possible bool) {
	last := p.Lines[len(p.Lines)-1]
	overlaps := e.At+2*time.Millisecond < end(last)
	if e.Number <= last.Number || e.At < last.At || overlaps && e.Number > last.Number+1 {
		return 0, false
	}
	if overlaps {
		mismatch += overlapping // Previews of Go 1.5 printed such times.
	}
	var apart time.Duration
	if e.stamped && p.Stamps > 0 {
		apart = max(0, e.latestStart().Sub(p.Started, time.UTC).Abs()-e.stamp.Resolution)
		mismatch += math.Log1p(float64(apart) / float64(10*time.Millisecond))
	}
	if e.Number > last.Number+1 {
		if apart > 5*time.Second+e.At/1000 {
			return 0, false
		}
		mismatch += skipsLines + math.Log(float64(e.Number-last.Number))
	}
	if e.Procs != last.Procs {
		mismatch += otherProcs
	}
	// By default the goal is twice what was live, and at least 4 MB.
	goal := max(4<<20, 2*float64(last.Heap.LiveBytes)+1<<20)
	return mismatch + math.Abs(math.Log(max(4<<20, float64(e.Heap.GoalBytes))/goal)), true
}

// A sorter deals entries out to processes.
type sorter struct {
	all    []*Process
	recent map[string][]*Process // by source, the latest writer first
	// guesses counts entries that fitted two processes about as well, which
	// matters only if a process ever wrote again after another had.
	guesses     int
	interleaved bool
	repeats     int
}

func sortEntries(entries []entry) *sorter {
	s := &sorter{recent: map[string][]*Process{}}
	for _, e := range entries {
		s.add(e)
	}
	return s
}

// isNewestFirst reports whether entries make fewer processes, with more cycles
// in a row, when read from the end. forward holds them as they stand.
func isNewestFirst(entries []entry, forward *sorter) bool {
	if len(forward.all) < 2 {
		return false
	}
	a, b := entries[0], entries[len(entries)-1]
	sameClock := a.stamp.Dated && b.stamp.Dated && a.source == b.source
	if sameClock && b.stamp.Sub(a.stamp, time.UTC) > 0 {
		return false
	}
	reversed := slices.Clone(entries)
	slices.Reverse(reversed)
	backward := sortEntries(reversed)
	return len(backward.all) < len(forward.all) && backward.inARow() > forward.inARow()
}

// inARow counts the cycles that directly follow another.
func (s *sorter) inARow() (count int) {
	for _, p := range s.all {
		for i, l := range p.Lines[1:] {
			if l.Number == p.Lines[i].Number+1 {
				count++
			}
		}
	}
	return count
}

func (s *sorter) add(e entry) {
	recent := s.recent[e.source]
	best, least, second := -1, math.Inf(1), math.Inf(1)
	for i, p := range recent {
		if p.holds(e.Line) {
			s.repeats++
			return
		}
		mismatch, possible := p.mismatch(e)
		if i > 0 {
			mismatch += notLatest
		}
		switch {
		case possible && mismatch < least:
			best, least, second = i, mismatch, least
		case possible:
			second = min(second, mismatch)
		}
	}
	var p *Process
	if best < 0 {
		p = &Process{Source: e.source, FirstLine: e.number, firstMark: e.marks}
		s.all = append(s.all, p)
	} else {
		p = recent[best]
		recent = slices.Delete(recent, best, best+1)
		s.interleaved = s.interleaved || best > 0
		if second-least < otherProcs/2 {
			s.guesses++
		}
	}
	p.add(e)
	s.recent[e.source] = slices.Insert(recent[:min(len(recent), maxCandidates-1)], 0, p)
}

func (p *Process) holds(l gctrace.Line) bool {
	i, found := slices.BinarySearchFunc(p.Lines, l,
		func(a, b gctrace.Line) int { return int(max(-1, min(1, a.Number-b.Number))) })
	return found && p.Lines[i] == l
}
