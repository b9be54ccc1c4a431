package track

import (
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// Steps makes a series from values in order of time, whose number is not known beforehand. It keeps
// them all, unless they turn out to be more than a limit.
type Steps struct {
	name    string
	most    int64
	builder Builder
	// waiting holds the values for as long as they are within the limit.
	waiting []step
	// latest is the value that Change gave last. Its start is zero if there is none.
	latest step
}

type step struct {
	start, end recording.Time
	value      float64
}

// NewSteps prepares a series of about most points from start to end.
func NewSteps(name string, start, end recording.Time, most int64) *Steps {
	return &Steps{name: name, most: most, builder: Builder{Whole: Span{Start: start, End: end}}}
}

// Add takes a value that held from start to end.
func (s *Steps) Add(start, end recording.Time, value float64) {
	whole := &s.builder.Whole
	switch {
	case end <= whole.Start || start >= whole.End:
	case whole.Width > 0:
		s.builder.Add(start, end, value)
	default:
		s.waiting = append(s.waiting, step{start, end, value})
		if whole.Width = Width(whole.End.Sub(whole.Start), int64(len(s.waiting)), s.most); whole.Width > 0 {
			s.addWaiting()
		}
	}
}

// Change takes a value that holds until the next change, or until Stop.
func (s *Steps) Change(at recording.Time, value float64) {
	s.Stop(at)
	s.latest = step{start: at, value: value}
}

// Stop ends the value that Change gave last.
func (s *Steps) Stop(at recording.Time) {
	if s.latest.start != 0 {
		s.Add(s.latest.start, at, s.latest.value)
	}
	s.latest = step{}
}

func (s *Steps) addWaiting() {
	for _, w := range s.waiting {
		s.builder.Add(w.start, w.end, w.value)
	}
	s.waiting = nil
}

// Drain is like [Builder.Drain].
func (s *Steps) Drain() result.Series {
	return result.Series{Name: s.name, Points: s.builder.Drain(), Bin: s.builder.Whole.Width}
}

// Series ends the series and returns it.
func (s *Steps) Series() result.Series {
	s.addWaiting()
	return result.Series{Name: s.name, Points: s.builder.Points(), Bin: s.builder.Whole.Width}
}
