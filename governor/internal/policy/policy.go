// Package policy holds the state machines behind each frequency policy. None
// of them reads a clock, touches a device or allocates after it is made.
package policy

import "leadfoot/recording"

// Home is the destination of a thread that gets its own affinity back.
const Home = -1

// Wish is what a machine wants. It is kept from step to step, and a machine
// changes only what it must. Slices are indexed like the board's domains.
type Wish struct {
	MinKHz, MaxKHz []int
	Cycle          int64
	Thread         int32
	MoveTo         int
	Tick           recording.Time
}

// A Machine turns edges into wishes. Edges come in order of time, beginning
// with a Tick. clockKHz is each domain's present frequency, or zero.
type Machine interface {
	Step(e recording.Edge, clockKHz []int, w *Wish)
}

// A Table lists a domain's frequencies in rising order. A nil Table stands for
// a domain that is left alone.
type Table []int

// Top returns the highest frequency.
func (t Table) Top() int { return t[len(t)-1] }

// Down returns the highest frequency not above kHz, or else the lowest.
func (t Table) Down(kHz int) int {
	for i := len(t) - 1; i > 0; i-- {
		if t[i] <= kHz {
			return t[i]
		}
	}
	return t[0]
}

// Up returns the lowest frequency not below kHz, or else the highest.
func (t Table) Up(kHz int) int {
	for _, step := range t {
		if step >= kHz {
			return step
		}
	}
	return t.Top()
}

// Stock wants nothing.
type Stock struct{}

// Step implements [Machine].
func (Stock) Step(recording.Edge, []int, *Wish) {}

// Always holds a ceiling from the first step on.
type Always struct{ KHz []int }

// Step implements [Machine].
func (a Always) Step(_ recording.Edge, _ []int, w *Wish) { copy(w.MaxKHz, a.KHz) }
