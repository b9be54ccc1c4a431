package powersensor

import (
	"slices"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/timeline"
)

// A stream places frames in time. Their stamps wrap every 1.024 ms and they have
// no sequence number, so after a break only our own clock can tell how many
// wraps went by. Frames from a break on are held until it has.
type stream struct {
	timeline timeline.Map
	// period is the usual step between frames, or zero until it is known.
	period time.Duration

	tick    uint16
	elapsed time.Duration
	queue   []frame
	// firstBreak and lastBreak index the frames in queue that follow a break, if
	// broken is set.
	broken                bool
	firstBreak, lastBreak int
	// Since the last break, or the last read that was on time, there have been so
	// many late reads, and the least late of them was so late.
	lateReads int
	leastLate time.Duration
}

type frame struct {
	// elapsed is the device's time, if no wrap has been missed.
	elapsed, step time.Duration
	amps, volts   uint16
}

const (
	// jitter is how far a step may be from the period without being a break.
	jitter = 5 * time.Microsecond
	// onTime is the most that a read may lag if no wrap has been missed.
	onTime = wrap * 2 / 3
	// After a break, so many late reads settle the number of wraps. Without a
	// visible one, it takes more to show that there was a break at all.
	readsToSettle, readsToSuspect = 8, 128
	maxHeld                       = 1 << 14
)

func (s *stream) restart() {
	s.queue, s.broken, s.lateReads = s.queue[:0], false, 0
	s.timeline.Reset()
}

func (s *stream) take(tick, amps, volts uint16) {
	step := time.Duration((tick-s.tick)&topLevel) * time.Microsecond
	s.tick, s.elapsed = tick, s.elapsed+step
	if s.period != 0 && (step-s.period).Abs() > jitter {
		if s.lastBreak, s.lateReads = len(s.queue), 0; !s.broken {
			s.broken, s.firstBreak = true, s.lastBreak
		}
	}
	s.queue = append(s.queue, frame{s.elapsed, step, amps, volts})
}

// arrived places the frames that have been taken, as far as it can.
func (s *stream) arrived(now recording.Time, out device.Output) {
	switch {
	case len(s.queue) == 0:
	case s.period == 0:
		s.learnPeriod()
	case !s.timeline.Ready():
		// One or two frames may go missing at any time. More could hide a wrap.
		outOfStep := func(f frame) bool { return f.step > 3*s.period+jitter || f.step < s.period/2 }
		if s.broken && slices.ContainsFunc(s.queue, outOfStep) {
			s.timeline.Reset()
		}
		s.timeline.Observe(s.elapsed, now)
		s.queue, s.broken = s.queue[:0], false
	case len(s.queue) > maxHeld && s.broken:
		s.lose(out)
		s.restart()
	case s.settle(now.Sub(s.timeline.At(s.elapsed)), out):
		if s.lateReads == 0 { // A late read may yet prove to follow a hidden break.
			s.timeline.Observe(s.elapsed, now)
		}
		s.release(s.queue, out)
		s.queue, s.broken = s.queue[:0], false
	}
}

func (s *stream) learnPeriod() {
	if len(s.queue) >= 64 {
		slices.SortFunc(s.queue, func(a, b frame) int { return int(a.step - b.step) })
		s.period, s.queue = s.queue[len(s.queue)/2].step, s.queue[:0]
	}
}

// settle corrects the queue for missed wraps, given how late its last frame
// seems. It reports false if it cannot tell yet.
func (s *stream) settle(late time.Duration, out device.Output) bool {
	if late < onTime {
		// No frame is early, so one that seems so shows that a slow link was
		// taken for missed wraps.
		s.shift(min((late-onTime+time.Nanosecond)/wrap, 0) * wrap)
		s.lateReads = 0
		return true
	}
	if s.lateReads++; s.lateReads == 1 || late < s.leastLate {
		s.leastLate = late
	}
	missed := (s.leastLate - onTime + wrap) / wrap * wrap
	switch {
	case s.broken && s.lateReads < readsToSettle:
		return false
	case s.broken:
		// Between two breaks, there is no telling on which side the wraps went by.
		s.release(s.queue[:s.firstBreak], out)
		s.queue = slices.Delete(s.queue, 0, s.lastBreak)
	case s.lateReads < readsToSuspect:
		return true
	default:
		out.Warn(warning.MeterTiming, "frames from the PowerSensor3 were lost, and this was noticed late; "+
			"the last second of readings before one of its gaps is placed too early")
	}
	s.shift(missed)
	s.queue[0].step += missed
	s.lateReads = 0
	return true
}

func (s *stream) shift(by time.Duration) {
	if by == 0 {
		return
	}
	s.elapsed += by
	for i := range s.queue {
		s.queue[i].elapsed += by
	}
}

func (s *stream) lose(out device.Output) {
	out.Lose("frames from the meter are missing")
	out.Warn(warning.MeterOverrun, "frames from the PowerSensor3 were lost, and are marked as gaps; "+
		"run with sudo, so that it is read at real-time priority, and give it a USB port of its own")
}

func (s *stream) release(frames []frame, out device.Output) {
	for _, f := range frames {
		step, follows := f.step, f.step > s.period/2 && f.step < s.period*3/2
		if !follows {
			step = s.period
			s.lose(out)
		}
		end, window := s.timeline.Place(f.elapsed, step, follows)
		out.Sample(recording.Sample{
			End: end, Window: window, Raw: int64(f.amps), Aux: int64(f.volts),
			Clipped: f.amps == 0 || f.amps == topLevel || f.volts == topLevel,
		})
	}
}
