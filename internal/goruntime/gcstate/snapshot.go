//go:build linux

package gcstate

import (
	"time"

	"leadfoot/recording"
)

// Indexes of [Snapshot.Stamps].
const (
	SweepTermination = iota
	Mark
	MarkTermination
	End
)

// A Snapshot is the collector's variables at one instant. Each cycle overwrites
// them one by one, so some may still be the previous cycle's. What the [Layout]
// lacks is zero. BPF programs fill this struct by offset.
type Snapshot struct {
	// At is no later than the reading.
	At     recording.Time
	Stamps [4]recording.Time
	// Pause is zeroed just before a cycle's first stamp.
	Pause time.Duration
	// Heap holds the bytes in use at the start and the end, and those marked.
	Heap [3]int64
	Goal int64

	Assist, Dedicated, Fractional, Idle time.Duration
	// MarkStart becomes the cycle's first stamp when those four are reset.
	MarkStart recording.Time

	// Cycles goes up during sweep termination.
	Cycles uint32
	_      int32
	Procs  int32
	Forced uint8
	// Halves is set for a program that stores a stamp in two halves.
	Halves bool
	_      [2]byte
}

// Finished reports whether all stamps are those of one whole cycle, or no cycle
// has started yet. A 32-bit program writes a stamp's low half first, and until
// the high half follows the stamp is right or 4 s too early, so a torn last
// stamp is out of order too.
func (s *Snapshot) Finished() bool { return Ordered(s.Stamps) && !s.Starting() }

// MayBeTorn reports whether a stamp could be half of a later one. That takes a
// change of the high half since the time that it shows.
func (s *Snapshot) MayBeTorn(stamp int) bool { return s.Halves && s.Stamps[stamp]>>32 != s.At>>32 }

// Ordered reports whether stamps could be those of one cycle.
func Ordered(t [4]recording.Time) bool { return t[0] <= t[1] && t[1] <= t[2] && t[2] <= t[3] }

// Starting reports whether the latest cycle is in sweep termination.
func (s *Snapshot) Starting() bool {
	start := s.Stamps[SweepTermination]
	// Half of a new first stamp can fall before the old second one.
	return s.Stamps[Mark] < start || s.Halves && s.MarkStart != 0 && s.MarkStart != start
}

// counted reports whether the latest cycle has raised Cycles and reset the times.
func (s *Snapshot) counted() bool {
	return !s.Starting() || s.MarkStart == s.Stamps[SweepTermination]
}

// Number returns the number of the latest cycle, finished or not. While that is
// Starting it can be one too high for a few instructions, unless [Memory.Read]
// saw the cycle before it.
func (s *Snapshot) Number() int64 {
	if s.counted() {
		return int64(s.Cycles)
	}
	return int64(s.Cycles) + 1
}

// Done returns how many cycles have finished, with the doubt of Number.
func (s *Snapshot) Done() int64 {
	if s.Finished() {
		return s.Number()
	}
	return s.Number() - 1
}

// Work returns the marking done in the latest cycle so far.
func (s *Snapshot) Work() recording.MarkWork {
	if !s.counted() {
		return recording.MarkWork{}
	}
	return recording.MarkWork{Assist: s.Assist, Background: s.Dedicated + s.Fractional, Idle: s.Idle}
}

// Shift moves the runtime's instants to our clock, given how far its own is
// ahead.
func (s *Snapshot) Shift(ahead time.Duration) {
	for _, t := range [...]*recording.Time{&s.Stamps[0], &s.Stamps[1], &s.Stamps[2], &s.Stamps[3], &s.MarkStart} {
		if *t != 0 {
			*t = t.Add(-ahead)
		}
	}
}
