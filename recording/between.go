package recording

import "math"

// Earliest and Latest lie before and after every event. Any length of a run can be added to them.
const (
	Earliest Time = math.MinInt64 / 4
	Latest   Time = math.MaxInt64 / 4
)

// Between returns a view of f in which [Events] leaves out most events that are far from a stretch of
// time. It still yields all that touch the stretch, and the nearest on either side. That holds for the
// kinds that come all through a run: cycles, sweeps, samples, slices, loads, concurrent work, frequencies,
// limits, stack samples and health. Other kinds are yielded in full.
//
// The index by time is not stored. It is built as blocks are read, and is shared by all views of a file.
// A view needs no closing, and works for as long as f is open.
func (f *File) Between(start, end Time) *File {
	view := *f
	view.closer, view.wanted = nil, reach{start, end}
	return &view
}

// A reach is the first and the last instant of some events.
type reach struct{ first, last Time }

var (
	// allTime also stands for a reach that is not known yet.
	allTime = reach{math.MinInt64, math.MaxInt64}
	noTime  = reach{math.MaxInt64, math.MinInt64}
)

func (r reach) with(o reach) reach { return reach{min(r.first, o.first), max(r.last, o.last)} }

// A timed event is one that the index by time covers.
type timed interface{ reach() reach }

func (c Cycle) reach() reach      { return reach{c.Start(), max(c.Start(), c.End)} }
func (s Sweep) reach() reach      { return reach{s.End, s.End} }
func (l Load) reach() reach       { return reach{l.Start, l.End} }
func (c Concurrent) reach() reach { return reach{c.Start, c.End} }
func (f Frequency) reach() reach  { return reach{f.At, f.At} }
func (l Limit) reach() reach      { return reach{l.Written, max(l.Written, l.Applied)} }
func (h Health) reach() reach     { return reach{h.At, h.At} }

func (s Samples) reach() reach {
	if len(s) == 0 {
		return noTime
	}
	return reach{s[0].End.Add(-s[0].Window), s[len(s)-1].End}
}

func (s StackSamples) reach() reach {
	if len(s) == 0 {
		return noTime
	}
	return reach{s[0].At, s[len(s)-1].At}
}

func (s Slices) reach() reach {
	r := noTime
	for i := range s {
		r = r.with(reach{s[i].Start, s[i].End})
	}
	return r
}

// wants reports whether the view needs extent i of a kind.
func (f *File) wants(all []extent, i int) bool {
	f.indexMu.Lock()
	defer f.indexMu.Unlock()
	// An extent also stands for the time up to its neighbours, in which its events are the nearest.
	r := allTime
	if i > 0 && all[i-1].reach != allTime {
		r.first = min(all[i].reach.first, all[i-1].reach.last)
	}
	if i+1 < len(all) && all[i+1].reach != allTime {
		r.last = max(all[i].reach.last, all[i+1].reach.first)
	}
	return r.first <= f.wanted.last && r.last >= f.wanted.first
}

func (f *File) noteReach(e *extent, r reach) {
	f.indexMu.Lock()
	defer f.indexMu.Unlock()
	e.reach = r
}
