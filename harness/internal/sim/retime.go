package sim

import (
	"math"
	"slices"

	"leadfoot/recording"
)

// A carried event is moved to the board's clock without being played.
type carried struct {
	// latest is the event's last instant, as observed.
	latest recording.Time
	// retimed returns the event with every instant passed through move, which
	// must not decrease.
	retimed func(move func(recording.Time) recording.Time) recording.Event
}

func carryMark(m recording.LoadMark) carried {
	return carried{m.At, func(move func(recording.Time) recording.Time) recording.Event {
		return recording.LoadMark{At: move(m.At), Ended: m.Ended, Timed: m.Timed}
	}}
}

func carrySettings(observed recording.Settings) carried {
	return carried{observed.At, func(move func(recording.Time) recording.Time) recording.Event {
		s := observed
		s.At = move(s.At)
		return s
	}}
}

func carryProcess(observed recording.Process) carried {
	return carried{observed.Start, func(move func(recording.Time) recording.Time) recording.Event {
		p := observed
		p.Start = move(p.Start)
		return p
	}}
}

// carryConcurrent stretches the threads' times with the time.
func carryConcurrent(observed recording.Concurrent) carried {
	return carried{observed.End, func(move func(recording.Time) recording.Time) recording.Event {
		c := observed
		c.Start, c.End = move(c.Start), move(c.End)
		stretch := float64(c.End-c.Start) / float64(max(1, observed.End-observed.Start))
		c.CPU, c.Waited = times(c.CPU, stretch), times(c.Waited, stretch)
		return c
	}}
}

// carryValue stretches a timer with the time.
func carryValue(observed recording.MetricValue) carried {
	return carried{observed.End, func(move func(recording.Time) recording.Time) recording.Event {
		v := observed
		v.Start, v.End = move(v.Start), move(v.End)
		if before := observed.End - observed.Start; v.Timer && before > 0 {
			v.Value = int64(math.Round(float64(v.Value) * float64(v.End-v.Start) / float64(before)))
		}
		return v
	}}
}

// carrySamples copies the batch, which its observer reuses. Each sample's CPU
// time stretches with the moments before it.
func carrySamples(batch recording.StackSamples) carried {
	var latest recording.Time
	observed := slices.Clone(batch)
	for i, s := range observed {
		latest, observed[i].Stack = s.At, slices.Clone(s.Stack)
	}
	return carried{latest, func(move func(recording.Time) recording.Time) recording.Event {
		samples := slices.Clone(observed)
		for i, s := range observed {
			from, at := move(s.At.Add(-s.Used)), move(s.At)
			samples[i].At, samples[i].Used = at, at.Sub(from)
		}
		return samples
	}}
}
