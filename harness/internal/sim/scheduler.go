package sim

import (
	"cmp"
	"math"
	"slices"
	"time"

	"leadfoot/recording"
)

const (
	never  = recording.Time(math.MaxInt64)
	noCore = -1
)

// A scheduler seats observed slices on the model's cores, and makes the slices
// that the board would have recorded.
type scheduler struct {
	chip *chip
	// queue and the ends in running are in observed time.
	queue   recording.Slices
	running []turn
	taken   []bool
	done    recording.Slices
	// moves holds each thread's recent changes of core, oldest first.
	moves map[int32][]move
}

type move struct {
	at   recording.Time
	core int
}

// memory is how long moves are kept: longer than stack samples wait to be played.
const memory = 5 * time.Second

// A turn is a slice under way, seated on core since the board's time since.
type turn struct {
	recording.Slice
	core  int
	since recording.Time
}

// update brings the seats up to the instant that is t as observed and v on the
// board, and returns the observed time of the next change.
func (s *scheduler) update(t, v recording.Time) (next recording.Time) {
	kept := s.running[:0]
	for _, r := range s.running {
		if r.End > t {
			kept = append(kept, r)
		} else {
			s.seat(&r, noCore, v)
		}
	}
	s.running = kept
	for ; len(s.queue) > 0 && s.queue[0].Start <= t; s.queue = s.queue[1:] {
		if s.queue[0].End > t {
			s.running = append(s.running, turn{Slice: s.queue[0], core: noCore})
		}
	}

	next = never
	if len(s.queue) > 0 {
		next = s.queue[0].Start
	}
	// New turns choose first, so that a turn that was merely cut in two gets
	// its core back.
	for i := range slices.Backward(s.running) {
		r := &s.running[i]
		next = min(next, r.End)
		if free := s.bestFree(r.CPU); free != noCore && (r.core == noCore || s.chip.rank(free) < s.chip.rank(r.core)) {
			s.seat(r, free, v)
		}
	}
	for cpu, taken := range s.taken {
		s.chip.cores[cpu].busy = 0
		if taken {
			s.chip.cores[cpu].busy = 1
		}
	}
	return next
}

// bestFree breaks ties by the host's CPU, so that a thread that stayed on one
// CPU there does so here.
func (s *scheduler) bestFree(hostCPU int32) int {
	best := noCore
	for _, cpu := range s.chip.ranked {
		switch size := len(s.chip.cores[cpu].cluster.CPUs); {
		case s.taken[cpu]:
		case best == noCore:
			best = cpu
		case s.chip.rank(cpu) > s.chip.rank(best):
			return best
		case cpu%size == int(hostCPU)%size:
			return cpu
		}
	}
	return best
}

func (s *scheduler) seat(r *turn, core int, v recording.Time) {
	if r.core != noCore {
		s.taken[r.core] = false
		if v > r.since {
			s.done = append(s.done, recording.Slice{Start: r.since, End: v, CPU: int32(r.core), Thread: r.Thread})
		}
	}
	if r.core, r.since = core, v; core == noCore {
		return
	}
	s.taken[core] = true
	if moves := s.moves[r.Thread]; len(moves) == 0 || moves[len(moves)-1].core != core {
		for len(moves) > 1 && v.Sub(moves[1].at) > memory {
			moves = moves[1:]
		}
		s.moves[r.Thread] = append(moves, move{v, core})
	}
}

// coreOf returns where a thread ran, or had last run, at a recent instant.
func (s *scheduler) coreOf(thread int32, v recording.Time) int {
	moves := s.moves[thread]
	if len(moves) == 0 {
		return s.chip.usual[0]
	}
	after, _ := slices.BinarySearchFunc(moves, v, func(m move, v recording.Time) int { return cmp.Compare(m.at, v) })
	return moves[max(after-1, 0)].core
}

// used returns the CPU time that was observed between now and a later instant.
func (s *scheduler) used(now, until recording.Time) (sum time.Duration) {
	for _, r := range s.running {
		sum += max(min(r.End, until).Sub(now), 0)
	}
	for _, q := range s.queue {
		if q.Start >= until {
			break
		}
		sum += max(min(q.End, until).Sub(max(q.Start, now)), 0)
	}
	return sum
}

// flush writes all slices up to v, cutting those under way.
func (s *scheduler) flush(out recording.Sink, v recording.Time) {
	for i := range s.running {
		s.seat(&s.running[i], s.running[i].core, v)
	}
	if len(s.done) > 0 {
		slices.SortFunc(s.done, func(a, b recording.Slice) int {
			return cmp.Or(cmp.Compare(a.Start, b.Start), int(a.CPU-b.CPU))
		})
		out.Write(s.done)
		s.done = s.done[:0]
	}
}
