package selftest

import (
	"fmt"
	"math"

	"leadfoot/boards"
	"leadfoot/internal/warning"
)

const (
	capTopic   = "cap"
	capIgnored = "cap_ignored"
	ignoredFix = "stop any other program that sets the frequency, and look for errors in dmesg. " +
		"On a Pi, take force_turbo and arm_freq_min out of config.txt. Until then, no policy can save energy."
)

// checkCap follows a cap from the collection to the kernel, the firmware and the speed of the cores.
func (e *evidence) checkCap() []check {
	if e.noCap != "" {
		return []check{notChecked(capTopic, "No cap was tried, because "+e.noCap+".")}
	}
	all := []check{e.loaded.checkKernel()}
	if e.capped == nil || e.capped.report.Governor == nil || e.loaded.report.Governor == nil {
		return append(all, notChecked(capTopic, "Whether the cores obey a cap is not checked."))
	}
	for _, d := range e.capped.report.Governor.Domains {
		if d.PolicyKHz == nil || len(d.CPUs) == 0 {
			continue
		}
		if d.ID == 0 { // Only a Pi has a measured clock, and it has one domain.
			all = append(all, e.capped.checkFirmware(*d.PolicyKHz)...)
		}
		all = append(all, e.checkSpeed(d.ID, d.CPUs[0], *d.PolicyKHz))
	}
	return all
}

// checkKernel checks that each collection led to a limit, and that the kernel followed it.
func (o *observation) checkKernel() check {
	g := o.report.Governor
	if w, ok := find(o.report.Warnings, warning.LimitIgnored, warning.LimitTaken, warning.GovernorDied); ok {
		return failed(capTopic, capIgnored, "The cap is ignored: "+w.Message+".", ignoredFix)
	}
	if w, ok := find(o.report.Warnings, warning.AlreadyLimited); ok {
		return notChecked(capTopic, "The cap had nothing to lower: "+w.Message+".")
	}
	if g == nil || g.Requests == 0 {
		return failed(capTopic, "cap_not_set", "No collection led to a cap.",
			"stop other work, and use sudo. If that does not help, "+reportIt)
	}
	c := passed(capTopic, fmt.Sprintf("%d collections led to %d limits.", len(o.report.Cycles), g.Requests),
		figures{"limits": float64(g.Requests)})
	if g.ApplyDelay != nil {
		c.figures["applied_after_s"] = g.ApplyDelay.MedianS
		c.Text += fmt.Sprintf(" The kernel took them up after %.2f ms.", 1e3*g.ApplyDelay.MedianS)
	}
	if g.MarkCappedShare == nil {
		return c
	}
	c.figures["mark_capped_share"] = *g.MarkCappedShare
	c.Text += fmt.Sprintf(" They held for %.0f%% of marking.", 100**g.MarkCappedShare)
	if _, ok := find(o.report.Warnings, warning.PolicyLate, warning.PolicyIdle); ok {
		return c.warn("cap_late", "Caps come too late for short collections.", "stop other work, and test again.")
	}
	return c
}

// checkFirmware compares the cap with the clock that the firmware measured under it, if it did.
func (o *observation) checkFirmware(capKHz int) []check {
	var measuredKHz int
	for _, h := range o.health {
		if h.KernelKHz == capKHz {
			measuredKHz = max(measuredKHz, h.MeasuredKHz)
		}
	}
	if measuredKHz == 0 {
		return nil
	}
	c := passed(capTopic, fmt.Sprintf("Under a cap of %d MHz, the firmware measured %d MHz.", capKHz/1000,
		measuredKHz/1000), figures{"cap_khz": float64(capKHz), "measured_khz": float64(measuredKHz)})
	if measuredKHz > capKHz && !boards.SameClock(measuredKHz, capKHz) {
		c = c.fail(capIgnored, "The firmware ignores the cap.", ignoredFix)
	}
	return []check{c}
}

// checkSpeed compares how much a cap slowed the same work with what the kernel's clocks predict.
// It rests on nothing that the kernel or the firmware say of the cap.
func (e *evidence) checkSpeed(domain, cpu, capKHz int) check {
	var topKHz int
	for _, d := range e.loaded.report.Governor.Domains {
		if d.ID == domain && len(d.Frequencies) > 0 {
			topKHz = d.Frequencies[len(d.Frequencies)-1].KHz
		}
	}
	free, capped := e.free.log.WorkTime[cpu], e.capped.log.WorkTime[cpu]
	want := float64(topKHz) / float64(capKHz)
	if free == 0 || capped == 0 || want < 1.15 {
		return notChecked(capTopic, fmt.Sprintf("The speed of CPU %d is not checked: it could not be used, "+
			"or did not run much faster than %d MHz without the cap.", cpu, capKHz/1000))
	}
	got := float64(capped) / float64(free)
	c := passed(capTopic, fmt.Sprintf("Capped from %d to %d MHz, CPU %d should take %.2f times as long, and took %.2f.",
		topKHz/1000, capKHz/1000, cpu, want, got), figures{
		"cpu": float64(cpu), "top_khz": float64(topKHz), "cap_khz": float64(capKHz), "slowdown": got,
	})
	switch {
	case got < 1+(want-1)/3:
		return c.fail(capIgnored, "The cap is ignored: the core does not slow down.", ignoredFix)
	case math.Abs(got/want-1) > 2*agreement:
		return c.warn("speed_differs", "The core's speed is not what the kernel says.",
			"stop other work, let the board cool, and test again.")
	}
	return c
}
