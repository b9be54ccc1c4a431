package selftest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A check is a finding, with the parts of it that go into the file.
type check struct {
	doctor.Finding
	// code names the outcome for programs, and figures holds what was measured.
	code    string
	figures figures
}

// figures are numbers by name. A name ends in its unit.
type figures map[string]float64

// The codes that are no fault.
const (
	codePassed     = "passed"
	codeNotChecked = "not_checked"
)

func passed(topic, text string, f figures) check {
	return check{doctor.Finding{Level: doctor.OK, Topic: topic, Text: text}, codePassed, f}
}

func notChecked(topic, text string) check {
	return check{Finding: doctor.Finding{Level: doctor.Note, Topic: topic, Text: text}, code: codeNotChecked}
}

// fail makes c a fault. text goes before what c says already.
func (c check) fail(code, text, fix string, toType ...string) check {
	c.Level, c.code, c.Text, c.Fix, c.Type = doctor.Fail, code, text+" "+c.Text, fix, toType
	return c
}

// warn is like fail, for what only biases the figures.
func (c check) warn(code, text, fix string) check {
	c = c.fail(code, text, fix)
	c.Level = doctor.Warn
	return c
}

func failed(topic, code, text, fix string) check { return passed(topic, "", nil).fail(code, text, fix) }

func isFault(c check) bool { return c.Level == doctor.Fail }

const reportIt = "this may be a fault of Leadfoot's. Please report it, and attach the file."

// checks goes through the layers, from the program to the report.
func (e *evidence) checks() (all []check) {
	if e.failure != nil {
		all = append(all, failed("run", "run_failed", "The test could not finish: "+e.failure.Error(),
			`"leadfoot doctor" checks the board, the permissions and the meter one by one.`))
	}
	if e.loaded != nil {
		all = slices.Concat(all, []check{e.loaded.checkCycles()}, e.checkPower(), e.checkCap(), e.checkHealth())
	}
	if e.noCap != "" {
		return all
	}
	c := passed("settings", "The frequency settings are as they were before.", nil)
	if slices.Sort(e.changed); len(e.changed) > 0 {
		c.Text = strings.Join(e.changed, "; ") + "."
		c = c.fail("settings_changed", "The frequency settings are not as they were before:",
			"if heat or another program has not changed them, put them back with", "sudo leadfoot restore")
	}
	return append(all, c)
}

// checkCycles compares the recorded cycles with the program's own account of them.
func (o *observation) checkCycles() check {
	const topic = "cycles"
	// A cycle whose stamp the reader missed has the time of the reader's wake-up.
	const slack = time.Millisecond
	r := o.report
	c := passed(topic, fmt.Sprintf("The runtime counted %d collections, and %s saw %d.", o.log.NumGC, r.Events,
		len(r.Cycles)), figures{"counted": float64(o.log.NumGC), "seen": float64(len(r.Cycles))})
	if len(r.Cycles) != o.log.NumGC {
		return c.fail("cycles_missed", "Collections are miscounted.",
			"stop other work, and use sudo, which allows a better source of events. If that does not help, "+reportIt)
	}
	for _, call := range o.log.Collections {
		from, to := r.Origin.Window.Seconds(call.Start.Add(-slack)), r.Origin.Window.Seconds(call.End.Add(slack))
		inside := false
		for _, cycle := range r.Cycles {
			inside = inside || cycle.StartS >= from && cycle.StartS <= to &&
				(cycle.Late || cycle.StartS+cycle.DurationS <= to)
		}
		if !inside {
			return c.fail("cycles_misplaced", "A collection is not at the time when the program forced it.", reportIt)
		}
	}
	c.Text += " Each lies inside the call that forced it."
	return c
}

func (e *evidence) checkHealth() []check {
	h := e.loaded.report.Health
	if h == nil {
		return nil
	}
	c := passed("health", "", figures{})
	if h.PeakTemperatureC != nil {
		c.Text, c.figures["peak_c"] = fmt.Sprintf("It reached %.0f °C.", *h.PeakTemperatureC), *h.PeakTemperatureC
	}
	switch {
	case h.UnderVoltage:
		c = c.fail("under_voltage", "The supply voltage fell too low under load.",
			"use a stronger supply and shorter, thicker leads. A shunt should be about 10 mΩ, not 0.1 Ω.")
	case h.Throttled:
		c = c.fail("throttled", "The board slowed its clock by itself under load.",
			"let it cool, and fit a heat sink.")
	default:
		c.Text = "No throttling or under-voltage under load. " + c.Text
	}
	return []check{c}
}

// find returns the first warning with one of the codes.
func find(warnings []recording.Warning, codes ...warning.Code) (recording.Warning, bool) {
	for _, w := range warnings {
		if slices.Contains(codes, warning.Code(w.Code)) {
			return w, true
		}
	}
	return recording.Warning{}, false
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", 1e3*d.Seconds()) }
