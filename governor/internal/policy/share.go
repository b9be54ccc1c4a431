package policy

import (
	"time"

	"leadfoot/recording"
)

const (
	// Until cycles show otherwise, this share of all work is taken to slow down with
	// the clock. The rest waits on memory.
	usualScaling = 0.85
	// doubt is how far off the loss that follows from usualScaling may be, as a share of it.
	doubt = 0.15
)

// A cappedShare estimates the share of the time that would be capped if each cycle
// were, from a run whose caps fall elsewhere. A capped cycle lasts longer than those
// that it sees, and a gap between cycles is shorter without caps.
//
// Its unknown is the loss: the part of capped time that a cap wastes. It learns that
// from the cycles that caps happen to cover.
type cappedShare struct {
	now recording.Time
	// present is the cycle or gap under way, and cpu the program's CPU time at its start.
	present, lastCycle span
	cpu                time.Duration

	inCycles, inGaps span
	cycles           float64
	// ratios sums the uncapped clock over the cap, at so many looks.
	ratios, looks float64

	// These are sums over successive cycles. x and y are the relative changes of
	// capped time and of length, and z is the change of the capped part. Unlike x,
	// z does not depend on how much work a cycle had.
	zx, zy, xx, xy, yy float64
}

// A span is a length of time, and the parts of it that were capped and in which the
// program was busy, in nanoseconds.
type span struct{ length, capped, busy float64 }

func (s *span) add(t span) { *s = span{s.length + t.length, s.capped + t.capped, s.busy + t.busy} }

// usualLoss returns the loss under a cap that divides the clock by ratio. A cap stretches
// only the busy part of the time, which caps have already stretched where they fell.
func (s span) usualLoss(ratio float64) float64 {
	ofWork, ofAll := 1+usualScaling*(ratio-1), 1.0
	for range 8 { // Each turn comes closer.
		busy := min(s.busy/max(s.length-s.capped+s.capped*ofWork/ofAll, 1), 1)
		ofAll = 1 + busy*(ofWork-1)
	}
	return 1 - 1/ofAll
}

// pass counts the time until now.
func (c *cappedShare) pass(now recording.Time, capped bool) {
	if passed := float64(now.Sub(c.now)); c.now != 0 && capped {
		c.present.add(span{length: passed, capped: passed})
	} else if c.now != 0 {
		c.present.length += passed
	}
	c.now = now
}

func (c *cappedShare) seeClock(overCap float64) { c.ratios, c.looks = c.ratios+overCap, c.looks+1 }

// end returns the present span and starts the next. cpu is the program's CPU time so far.
func (c *cappedShare) end(cpu time.Duration) span {
	s := c.present
	s.busy = min(max(float64(cpu-c.cpu), 0), s.length)
	c.present, c.cpu = span{}, cpu
	return s
}

func (c *cappedShare) endGap(cpu time.Duration) { c.inGaps.add(c.end(cpu)) }

func (c *cappedShare) endCycle(cpu time.Duration) {
	this, last := c.end(cpu), c.lastCycle
	if mean := (this.length + last.length) / 2; this.length > 0 && last.length > 0 {
		x, y := (this.capped-last.capped)/mean, (this.length-last.length)/mean
		z := this.capped/this.length - last.capped/last.length
		c.zx, c.zy, c.xx, c.xy, c.yy = c.zx+z*x, c.zy+z*y, c.xx+x*x, c.xy+x*y, c.yy+y*y
	}
	c.inCycles.add(this)
	c.lastCycle = this
	c.cycles++
}

// lossOfCycles moves away from the usual loss as far as the cycles are many and alike.
func (c *cappedShare) lossOfCycles(ratio float64) float64 {
	usual := c.inCycles.usualLoss(ratio)
	if usual == 0 || c.zx <= 0 {
		return usual
	}
	noise := max(c.yy-2*usual*c.xy+usual*usual*c.xx, 0) / c.cycles
	weight := noise / (doubt * usual * doubt * usual)
	return min(max((c.zy+weight*usual)/(c.zx+weight), 0), 1-1/ratio)
}

func (c *cappedShare) estimate() float64 {
	ratio := max(c.ratios/max(c.looks, 1), 1)
	loss := c.lossOfCycles(ratio)
	capped := (c.inCycles.length - loss*c.inCycles.capped) / (1 - loss)
	uncapped := c.inGaps.length - c.inGaps.usualLoss(ratio)*c.inGaps.capped
	return capped / max(capped+uncapped, 1)
}
