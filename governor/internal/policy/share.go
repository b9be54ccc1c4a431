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
	cycles, gapCPU   float64
	// ratios sums the uncapped clock over the cap, at so many looks.
	ratios, looks float64

	// These are sums over successive cycles. x and y are the relative changes of
	// capped time and of length, and z is the change of the capped part. Unlike x,
	// z does not depend on how much work a cycle had.
	zx, zy, xx, xy, yy float64
}

// A span is a length of time and the capped part of it, in nanoseconds.
type span struct{ length, capped float64 }

func (s *span) add(t span) { s.length, s.capped = s.length+t.length, s.capped+t.capped }

// pass counts the time until now.
func (c *cappedShare) pass(now recording.Time, capped bool) {
	if passed := float64(now.Sub(c.now)); c.now != 0 && capped {
		c.present.add(span{passed, passed})
	} else if c.now != 0 {
		c.present.length += passed
	}
	c.now = now
}

func (c *cappedShare) seeClock(overCap float64) { c.ratios, c.looks = c.ratios+overCap, c.looks+1 }

func (c *cappedShare) endGap(cpu time.Duration) {
	c.inGaps.add(c.present)
	c.gapCPU += min(max(float64(cpu-c.cpu), 0), c.present.length)
	c.present = span{}
}

func (c *cappedShare) endCycle(cpu time.Duration) {
	this, last := c.present, c.lastCycle
	if mean := (this.length + last.length) / 2; this.length > 0 && last.length > 0 {
		x, y := (this.capped-last.capped)/mean, (this.length-last.length)/mean
		z := this.capped/this.length - last.capped/last.length
		c.zx, c.zy, c.xx, c.xy, c.yy = c.zx+z*x, c.zy+z*y, c.xx+x*x, c.xy+x*y, c.yy+y*y
	}
	c.inCycles.add(this)
	c.present, c.lastCycle, c.cpu = span{}, this, cpu
	c.cycles++
}

// losses returns the usual loss at this cap, and that of cycles. The second moves away
// from the first as far as the cycles are many and alike.
func (c *cappedShare) losses() (usual, ofCycles float64) {
	ratio := max(c.ratios/max(c.looks, 1), 1)
	usual = 1 - 1/(1+usualScaling*(ratio-1))
	if usual == 0 || c.zx <= 0 {
		return usual, usual
	}
	noise := max(c.yy-2*usual*c.xy+usual*usual*c.xx, 0) / c.cycles
	weight := noise / (doubt * usual * doubt * usual)
	return usual, min(max((c.zy+weight*usual)/(c.zx+weight), 0), 1-1/ratio)
}

func (c *cappedShare) estimate() float64 {
	usual, loss := c.losses()
	capped := (c.inCycles.length - loss*c.inCycles.capped) / (1 - loss)
	// A cap does not make sleep longer.
	busy := c.gapCPU / max(c.inGaps.length, 1)
	uncapped := c.inGaps.length - busy*usual*c.inGaps.capped
	return capped / max(capped+uncapped, 1)
}
