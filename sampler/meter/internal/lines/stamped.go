package lines

import (
	"math/bits"
	"slices"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/timeline"
)

// stamped places readings by the device's own clock. That clock may wrap or
// restart, and noise may change a stamp, so a stamp that is out of step is
// believed only when the next line bears it out.
type stamped struct {
	period time.Duration
	// unit is one tick of the clock, in nanoseconds.
	unit float64
	// tick is the step to which stamps are rounded.
	tick     time.Duration
	timeline timeline.Map

	// last is the stamp of the last reading that was believed, as printed, and
	// elapsed the same without wraps. They are valid if running is set.
	last, elapsed time.Duration
	running       bool
	doubted       record
	doubting      bool
	// longSteps has a bit for each of the last lines, set if its step was long
	// though nothing was damaged. damaged is set from a refused line to the next.
	longSteps uint64
	damaged   bool
	// tied gathers the readings that repeat the last stamp.
	tied device.Mean
	// queue holds the readings of the present read, with elapsed as their stamp.
	queue []queued
	// lateSince is when readings began to arrive far behind their stamps, or zero.
	lateSince recording.Time
}

type queued struct {
	stamp time.Duration
	lines device.Mean
	// step is the time since the reading before, or zero if some are missing.
	step time.Duration
}

// periodAndTick returns the usual time between stamps, and the power of ten, up to
// their unit, to which they are rounded.
func periodAndTick(stamps []time.Duration, unit time.Duration) (period, tick time.Duration) {
	tick = unit
	var steps []time.Duration
	for i, stamp := range stamps[1:] {
		step := stamp - stamps[i]
		for steps = append(steps, step); step%tick != 0; {
			tick /= 10
		}
	}
	slices.Sort(steps)
	median := steps[len(steps)/2]
	// Rounding moves a step by a tick either way, which only a mean undoes.
	var sum, count time.Duration
	for _, step := range steps {
		if (step - median).Abs() <= tick {
			sum, count = sum+step, count+1
		}
	}
	return sum / count, tick
}

func (s *stamped) restart() {
	s.running, s.doubting, s.queue, s.lateSince = false, false, s.queue[:0], 0
	s.tied = device.Mean{}
	s.timeline.Reset()
}

// since returns the time between two stamps. A counter is taken to wrap at the
// power of two above from, if that makes the step a small one. A signed one
// goes on from as far below zero.
func (s *stamped) since(from, to time.Duration) time.Duration {
	if to >= from || from <= 0 {
		return to - from
	}
	width := bits.Len64(uint64(float64(from) / s.unit))
	if to < 0 {
		width++
	}
	if width >= 16 && width <= 48 {
		wrap := time.Duration(float64(uint64(1)<<width) * s.unit)
		if step := to - from + wrap; step > 0 && step < 20*s.period {
			return step
		}
	}
	return to - from
}

// longestStep is the most periods that a line of an uneven device speaks for.
const longestStep = 5

func (s *stamped) usual(step time.Duration) bool {
	return step < s.period*7/4 || step <= s.period+s.tick && !s.damaged
}

// inStep reports whether a line is the one after the last. From a steady device
// a long step is a lost line, but one that often takes longer means it.
func (s *stamped) inStep(step time.Duration) bool {
	uneven := !s.damaged && bits.OnesCount64(s.longSteps) >= 3
	return step > 0 && (s.usual(step) || uneven && step < longestStep*s.period)
}

func (s *stamped) take(rec record, out device.Output) {
	step := s.since(s.last, rec.stamp)
	if s.running && !s.doubting && step == 0 && s.period < 2*s.tick {
		// Lines come faster than the clock ticks, so this one joins the next.
		s.tied.Add(rec.raw, rec.aux)
		return
	}
	if s.doubting {
		s.doubting = false
		next := s.since(s.doubted.stamp, rec.stamp)
		switch jump := s.since(s.last, s.doubted.stamp); {
		case s.running && jump > 0 && next > 0 && next < 20*s.period:
			out.Lose("lines from the meter are missing")
			s.accept(s.doubted, jump, false)
			step = next
		case s.inStep(next) && (!s.running || step <= 0 && jump < -longestStep*s.period):
			if s.running {
				s.lostTrack(out)
			}
			s.running, s.elapsed = true, s.doubted.stamp
			s.accept(s.doubted, 0, false)
			step = next
		case s.running:
			warnOfNoise(out)
		}
	}
	if s.longSteps <<= 1; s.running && !s.damaged && !s.usual(step) && step < longestStep*s.period {
		s.longSteps |= 1
	}
	if s.running && s.inStep(step) {
		s.accept(rec, step, true)
	} else {
		s.doubted, s.doubting = rec, true
	}
	s.damaged = false
}

func (s *stamped) accept(rec record, step time.Duration, follows bool) {
	s.last, s.elapsed = rec.stamp, s.elapsed+step
	if !follows {
		step, s.tied = 0, device.Mean{}
	}
	s.tied.Add(rec.raw, rec.aux)
	s.queue = append(s.queue, queued{s.elapsed, s.tied, step})
	s.tied = device.Mean{}
}

func (s *stamped) lostTrack(out device.Output) {
	out.Lose("the meter's clock restarted")
	out.Warn(warning.MeterRestarted, "the serial meter's clock restarted or jumped, "+
		"and the time taken to match it again is marked as a gap; check the device's power and its watchdog")
	s.restart()
}

// arrived places the readings of one read.
func (s *stamped) arrived(now recording.Time, out device.Output) {
	if len(s.queue) == 0 {
		return
	}
	newest := s.queue[len(s.queue)-1]
	if s.timeline.Ready() {
		// A stamp from the future has jumped. Stamps that stay behind have
		// stopped for a time, or the device prints more than the line can carry.
		behind := now.Sub(s.timeline.At(newest.stamp))
		if behind < 50*time.Millisecond {
			s.lateSince = 0
		} else if s.lateSince == 0 {
			s.lateSince = now
		}
		tooEarly := behind < -50*time.Millisecond-s.period/16
		lateForLong := s.lateSince != 0 && now.Sub(s.lateSince) > time.Second+s.period
		if tooEarly || lateForLong {
			s.lostTrack(out)
			return
		}
	}
	if newest.step > 0 {
		// A stamp that noise has raised a little must not pull the map forward.
		s.timeline.Observe(newest.stamp-max(newest.step-s.period, 0), now)
	}
	if s.timeline.Ready() {
		for _, q := range s.queue {
			step := q.step
			if step == 0 {
				step = s.period
			}
			end, window := s.timeline.Place(q.stamp, step, q.step != 0)
			out.Mean(end, window, q.lines)
		}
	}
	s.queue = s.queue[:0]
}
