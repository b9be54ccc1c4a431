package clocks

import (
	"slices"
	"time"

	"leadfoot/boards"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/recording"
)

// A Range is a floor and a ceiling in kHz.
type Range struct{ Min, Max int }

// admits allows for drivers that report what they measure, a little off the table.
func (r Range) admits(kHz int) bool { return kHz >= r.Min-r.Min/50 && kHz <= r.Max+r.Max/50 }

// A Change is a write to a domain. It holds no pointer.
type Change struct {
	recording.Limit
	// Began is just before the write, which the kernel may act on before it returns.
	Began recording.Time
	// Effective is what the kernel's limits should then be.
	Effective Range
	// Synchronous says that the write itself changes the clock, or that no write was needed.
	Synchronous bool
}

// A tally counts the times that a clock was held against a limit.
type tally struct{ checked, outside int }

func (t *tally) add(admitted bool) {
	t.checked++
	if !admitted {
		t.outside++
	}
}

// ignored takes a majority, since a busy kernel is sometimes merely late.
func (t tally) ignored() bool { return 2*t.outside > t.checked }

type domain struct {
	recording.Domain
	clock    *cpufreq.Attribute
	hardware *boards.Clock
	kHz      int

	// waiting holds the changes not yet recorded. heard holds the kernel's
	// recent reports, and probes the driver's recent readings.
	waiting         []Change
	reports, probes []report
	// kHzBefore is the frequency before the first of heard.
	kHzBefore          int
	byKernel, byDriver tally
	// asked counts all readings of the driver, usable or not.
	asked int
}

// nearest snaps a polled frequency to the table, so that a driver that measures
// does not seem to change it at every look.
func (d *domain) nearest(kHz int) int {
	if kHz == 0 || len(d.StepsKHz) == 0 {
		return kHz
	}
	return slices.MinFunc(d.StepsKHz, func(a, b int) int { return max(a-kHz, kHz-a) - max(b-kHz, kHz-b) })
}

// needsProbe reports whether the driver should be asked for the clock now.
func (d *domain) needsProbe() bool {
	limited := len(d.waiting) > 0 && d.waiting[0].MinKHz+d.waiting[0].MaxKHz != 0
	return limited && d.byDriver.checked+len(d.probes) < probes && d.asked < mostProbes
}

// settle returns a change's limit with the time at which it was applied, given
// that it stood until end. The clock gets grace to follow.
func (d *domain) settle(c Change, end recording.Time, grace time.Duration) recording.Limit {
	kHz := d.reportedBefore(end)
	c.Applied = d.appliedAt(c, end)
	if c.MinKHz != 0 || c.MaxKHz != 0 {
		if kHz != 0 && end.Sub(c.Written) >= grace {
			d.byKernel.add(c.Effective.admits(kHz))
		}
		for _, p := range d.probes {
			// The hardware cannot follow a limit that the kernel has yet to apply.
			told := d.reportedBefore(p.at.Add(-grace))
			if p.at < end && p.at.Sub(c.Written) >= grace && (told == 0 || c.Effective.admits(told)) {
				d.byDriver.add(c.Effective.admits(p.kHz))
			}
		}
	}
	// The kernel discards the driver's error, so only the clock shows success.
	if c.Synchronous && c.Effective.admits(kHz) {
		c.Applied = c.Written
	}
	return c.Limit
}

// appliedAt returns when the kernel had a change's limits and the clock was within them, or
// zero. The kernel reports new limits before it calls the driver, and a new clock after.
func (d *domain) appliedAt(c Change, end recording.Time) recording.Time {
	limited := false
	for _, r := range d.reports {
		if r.at < c.Began || r.at >= end {
			continue
		}
		limited = limited || r.limits == c.Effective
		if kHz := d.reportedBefore(r.at + 1); limited && (kHz == 0 || c.Effective.admits(kHz)) {
			return r.at
		}
	}
	return 0
}

// reportedBefore returns the kernel's last word on the clock, or zero.
func (d *domain) reportedBefore(at recording.Time) int {
	kHz := d.kHzBefore
	for _, r := range d.reports {
		if r.at < at && r.kHz != 0 {
			kHz = r.kHz
		}
	}
	return kHz
}

// forget drops the reports from before an instant.
func (d *domain) forget(before recording.Time) {
	old := func(r report) bool { return r.at < before }
	for _, r := range d.reports {
		if old(r) && r.kHz != 0 {
			d.kHzBefore = r.kHz
		}
	}
	d.reports, d.probes = slices.DeleteFunc(d.reports, old), slices.DeleteFunc(d.probes, old)
}
