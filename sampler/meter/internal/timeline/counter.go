package timeline

import (
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Readings are missing if so many reads in a row, over so long a time, are late and do not catch up.
const (
	lateReadsOfLoss = 5
	lateTimeOfLoss  = 400 * time.Millisecond
)

// A Counter places the samples of a device that sends them at a fixed rate and without time stamps. Their number is
// the device's clock, so a loss shows only in that all later samples seem late. Late samples are therefore held until
// the link has caught up, and are left out if it does not.
type Counter struct {
	Map
	// Period is the time between samples, and Tolerance how late a read may be that is still on time.
	Period, Tolerance time.Duration
	// OnLoss is called where samples are missing.
	OnLoss func(device.Output)

	elapsed time.Duration
	held    []counted
	// broken is set if samples are missing before the next, and fresh if one was added since the last read.
	broken, fresh bool
	// There have been lateReads since lateSince, and the least late of them was leastLate.
	lateReads int
	lateSince recording.Time
	leastLate time.Duration
}

type counted struct {
	recording.Sample
	elapsed time.Duration
	follows bool
}

// Restart forgets a stream that has ended.
func (c *Counter) Restart() {
	c.Reset()
	c.held, c.broken, c.fresh, c.lateReads = c.held[:0], false, false, 0
}

// Add takes the next sample, without its time.
func (c *Counter) Add(s recording.Sample) {
	c.elapsed += c.Period
	c.held = append(c.held, counted{s, c.elapsed, !c.broken})
	c.broken, c.fresh = false, true
}

// Skip says that at least so much time is missing before the next sample.
func (c *Counter) Skip(missing time.Duration) {
	if !c.Ready() {
		c.Restart() // There is no map yet that could show how much more is missing.
		return
	}
	c.elapsed, c.broken = c.elapsed+missing, true
}

// Arrived passes on the samples that were added by now, as far as their times are known.
func (c *Counter) Arrived(now recording.Time, out device.Output) {
	if !c.fresh {
		return
	}
	c.fresh = false
	if !c.Ready() {
		c.Observe(c.elapsed, now)
		c.held = c.held[:0]
		return
	}
	if late := now.Sub(c.At(c.elapsed)); late > c.Tolerance {
		c.judgeLateRead(now, late)
		return
	}
	c.Observe(c.elapsed, now)
	for _, s := range c.held {
		if !s.follows {
			c.OnLoss(out)
		}
		s.End, s.Window = c.Place(s.elapsed, c.Period, s.follows)
		out.Sample(s.Sample)
	}
	c.held, c.lateReads = c.held[:0], 0
}

func (c *Counter) judgeLateRead(now recording.Time, late time.Duration) {
	if catchingUp := late < c.leastLate-c.Tolerance; c.lateReads == 0 || catchingUp {
		c.lateReads, c.lateSince, c.leastLate = 0, now, late
	}
	c.lateReads, c.leastLate = c.lateReads+1, min(c.leastLate, late)
	if c.lateReads >= lateReadsOfLoss && now.Sub(c.lateSince) >= lateTimeOfLoss {
		c.held, c.lateReads = c.held[:0], 0
		c.Skip(c.leastLate)
	}
}
