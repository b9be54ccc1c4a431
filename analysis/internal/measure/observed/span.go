package observed

import (
	"slices"
	"time"

	"leadfoot/recording"
)

// mostBehind is how far one kind of event can be behind another where a
// recording is cut: observers hold events back, and each kind has its own blocks.
const mostBehind = time.Second

// loadSpan finds the run's start and end.
func (r *Run) loadSpan(hasProgram bool) error {
	exit, hasExit, err := recording.Last[recording.Exit](r.File)
	if err != nil {
		return err
	}
	r.Start, r.End = r.Program.Start, exit.At
	if hasExit && hasProgram {
		r.Exit = &exit
	}
	if r.Exit == nil || r.Start == 0 {
		held, err := r.findHeld()
		if err != nil {
			return err
		}
		if !hasExit {
			r.endAt(r.lastComplete(held))
		}
		if r.Start == 0 {
			r.Start = held.running.first
		}
	}
	if r.Start == 0 {
		r.Start = r.End
	}
	r.End = max(r.End, r.Start)
	return nil
}

// A reach is the time that some events cover. It is zero without any.
type reach struct{ first, last recording.Time }

func (r *reach) add(start, end recording.Time) {
	if r.first == 0 || start < r.first {
		r.first = start
	}
	r.last = max(r.last, end)
}

// held says how far each kind of event reaches.
type held struct {
	// running covers all that shows the program running. The meter's samples do
	// not show that, because the meter also runs before and after the program.
	running                 reach
	cycles, slices, samples reach
}

func (r *Run) findHeld() (h held, err error) {
	for _, c := range r.Cycles {
		h.cycles.add(c.Start(), c.End)
	}
	h.running = h.cycles
	for load, err := range recording.Events[recording.Load](r.File) {
		if err != nil {
			return h, err
		}
		h.running.add(load.Start, load.End)
	}
	for batch, err := range recording.Events[recording.Slices](r.File) {
		if err != nil {
			return h, err
		}
		for _, s := range batch {
			h.slices.add(s.Start, s.End)
			h.running.add(s.Start, s.End)
		}
	}
	for batch, err := range recording.Events[recording.Samples](r.File) {
		if err != nil {
			return h, err
		}
		if n := len(batch); n > 0 {
			h.samples.add(batch[0].End, batch[n-1].End)
		}
	}
	if m := r.File.Header.Meter; m != nil && h.samples.last != 0 {
		h.samples.last = h.samples.last.Add(-m.Lag)
	}
	return h, nil
}

// lastComplete returns, for a recording without an Exit, the last instant up to
// which the program ran and the recording holds every kind of event.
func (r *Run) lastComplete(h held) recording.Time {
	end := h.running.last
	after := slices.IndexFunc(r.Idle, func(idle recording.Idle) bool { return idle.Start > h.running.first })
	if after >= 0 {
		// The idle time after the program is stored after all of its cycles.
		end = min(end, r.Idle[after].Start)
	} else if r.Program.Events != "none" {
		// Nothing tells a time without cycles from one whose cycles were cut off.
		end = max(h.cycles.last, end.Add(-mostBehind))
	}
	// A kind that is further behind stopped for a reason of its own: the meter
	// failed, or the program slept.
	for _, last := range []recording.Time{h.slices.last, h.samples.last} {
		if last != 0 && end.Sub(last) <= mostBehind {
			end = min(end, last)
		}
	}
	return end
}

// endAt ends the run at an instant, or before the cycles that are under way then.
func (r *Run) endAt(end recording.Time) {
	for g := range r.Groups() {
		if g.End > end {
			end = min(end, g.Start)
			break
		}
	}
	r.keepCycles(0, end)
	r.End, r.wholeIndex = end, nil
}
