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
func (o *Outline) loadSpan(hasProgram bool) error {
	exit, hasExit, err := recording.Last[recording.Exit](o.File)
	if err != nil {
		return err
	}
	o.Start, o.End = max(o.Program.Start, o.Program.SeenFrom), exit.At
	if hasExit && hasProgram {
		o.Exit = &exit
	}
	if o.Exit == nil || o.Start == 0 {
		held, err := o.findHeld()
		if err != nil {
			return err
		}
		if !hasExit {
			if err := o.endAt(o.lastComplete(held)); err != nil {
				return err
			}
		}
		if o.Start == 0 {
			o.Start = held.running.first
		}
	}
	if o.Start == 0 {
		o.Start = o.End
	}
	o.End = max(o.End, o.Start)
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

func (o *Outline) findHeld() (h held, err error) {
	h.cycles, h.running = o.cycleReach, o.cycleReach
	for load, err := range recording.Events[recording.Load](o.File) {
		if err != nil {
			return h, err
		}
		h.running.add(load.Start, load.End)
	}
	for batch, err := range recording.Events[recording.Slices](o.File) {
		if err != nil {
			return h, err
		}
		for _, s := range batch {
			h.slices.add(s.Start, s.End)
			h.running.add(s.Start, s.End)
		}
	}
	for batch, err := range recording.Events[recording.Samples](o.File) {
		if err != nil {
			return h, err
		}
		if n := len(batch); n > 0 {
			h.samples.add(batch[0].End, batch[n-1].End)
		}
	}
	if m := o.File.Header.Meter; m != nil && h.samples.last != 0 {
		h.samples.last = h.samples.last.Add(-m.Lag)
	}
	return h, nil
}

// lastComplete returns, for a recording without an Exit, the last instant up to
// which the program ran and the recording holds every kind of event.
func (o *Outline) lastComplete(h held) recording.Time {
	end := h.running.last
	after := slices.IndexFunc(o.Idle, func(idle recording.Idle) bool { return idle.Start > h.running.first })
	if after >= 0 {
		// The idle time after the program is stored after all of its cycles.
		end = min(end, o.Idle[after].Start)
	} else if o.Program.Events != "none" {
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
func (o *Outline) endAt(end recording.Time) error {
	for part, err := range o.Parts(end, recording.Latest) {
		if err != nil {
			return err
		}
		own := part.Own(recording.Earliest, recording.Latest)
		for g := range own.Groups() {
			if g.End > end {
				end = min(end, g.Start)
				break
			}
		}
		for i, c := range own.Cycles {
			if c.End > end {
				o.CycleCount, o.CycleTime = o.CycleCount-1, o.CycleTime-c.End.Sub(c.Start())
				o.Processes[own.ProcessOf[i]].Seen--
			}
		}
	}
	o.End, o.endBy, o.loaded = end, end, nil
	return nil
}
