package selftest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	// fewestReadings is the least from which a level and its noise are worked out.
	fewestReadings = 3
	// A difference counts if it is this many standard errors.
	sureAt = 5
	// leastStepW is far below what any CPU adds.
	leastStepW = 0.02
	// agreement is how far two sound figures may differ, as a share, beyond their stated errors.
	agreement = 0.05
)

// A level is the mean of some readings in watts, its standard error, and their number.
type level struct {
	watts, err float64
	count      int
}

// level averages the readings that lie wholly in one of the spans, once those are delayed by lag.
func (r *readings) level(lag time.Duration, spans ...recording.Idle) level {
	var watts []float64
	for _, s := range r.samples {
		inside := func(span recording.Idle) bool {
			return s.End.Add(-s.Window-lag) >= span.Start && s.End.Add(-lag) <= span.End
		}
		if slices.ContainsFunc(spans, inside) {
			watts = append(watts, r.about.Watts(s))
		}
	}
	if len(watts) < 2 {
		return level{count: len(watts)}
	}
	mean, spread := stat.MeanStdDev(watts, nil)
	return level{mean, stat.StdErr(spread, float64(len(watts))), len(watts)}
}

// A response is how one meter followed the known load.
type response struct {
	*readings
	rest, loaded level
	// lag is known if timed is set.
	lag   doctor.Lag
	timed bool
}

func (o *observation) response(m *readings) response {
	r := response{readings: m}
	lag := m.about.Lag
	if r.lag, r.timed = doctor.MeasureLag(m.about, m.samples, o.log.Pulses); r.timed {
		lag = r.lag.Delay
	}
	// The clock and a slow meter may need the first part of the load to settle.
	steady := recording.Idle{Start: o.log.Steady.Start.Add(steadyTime / 5), End: o.log.Steady.End}
	r.rest, r.loaded = m.level(lag, o.rests...), m.level(lag, steady)
	return r
}

func (r response) stepW() float64   { return r.loaded.watts - r.rest.watts }
func (r response) stepErr() float64 { return math.Hypot(r.loaded.err, r.rest.err) }

// checkPower checks the meter against the load, the second meter and the report.
func (e *evidence) checkPower() []check {
	o := e.loaded
	if o.meter == nil && e.noOwnMeter != nil {
		return []check{notChecked("meter", "Power, lag and energy are not checked, since no meter was named "+
			"and the board's own cannot be used: "+e.noOwnMeter.Error()+".")}
	}
	if o.meter == nil {
		return []check{notChecked("meter", "No meter was named, so power, lag and energy are not checked. "+
			"Name one with --meter.")}
	}
	first := o.response(o.meter)
	all := first.check("meter")
	if slices.ContainsFunc(all, isFault) || all[0].code == codeNotChecked {
		return append(all, notChecked("energy", "Lag, sensitivity and energy are not checked without sound readings."))
	}
	lag := first.checkLag()
	all = append(append(all, lag), e.checkSensitivity(first)...)
	if isFault(lag) {
		return append(all, notChecked("energy", "The report's energy is not checked while the lag is wrong."))
	}
	return append(all, o.checkEnergy(first))
}

// check compares the readings with the load. What the meter has warned of follows that.
func (r response) check(topic string) []check {
	const swap = "unplug the supply, and swap the sensor's two current leads. " +
		"The supply's + goes to IP+ or IN+, and the board to the other."
	few, least := min(r.rest.count, r.loaded.count) < fewestReadings, max(sureAt*r.stepErr(), leastStepW)
	// The meter leaves out readings that are clearly negative.
	if _, ok := find(r.warnings, warning.MeterReversed); ok && (few || r.rest.watts <= 0) {
		return []check{failed(topic, "sensor_reversed", "The sensor is reversed: it reads a negative current.", swap)}
	}
	c := passed(topic, fmt.Sprintf("%s reads %.2f W at rest, and %.2f W with every core loaded.", r.about.Name,
		r.rest.watts, r.loaded.watts), figures{
		"rest_w": r.rest.watts, "rest_error_w": r.rest.err, "rest_readings": float64(r.rest.count),
		"loaded_w": r.loaded.watts, "loaded_error_w": r.loaded.err, "loaded_readings": float64(r.loaded.count),
		"period_s": r.about.Period.Seconds(),
	})
	switch {
	case few && r.about.Period > steadyTime/5:
		c = notChecked(topic, r.about.Name+" reads too seldom to follow this test's load.")
	case few:
		c.Text = ""
		c = c.fail("no_readings", r.about.Name+" gave almost no readings.", "check its power and its wiring.")
	case slices.ContainsFunc(r.samples, func(s recording.Sample) bool { return s.Clipped }):
		c = c.fail("clipped", "Readings reached the end of the meter's range.",
			"use a smaller shunt, or a sensor for more current.")
	case r.stepW() < -least:
		c = c.fail("sensor_reversed", "The sensor is reversed: its readings fall under load.", swap)
	case r.stepW() < least:
		c = c.fail("load_not_seen", "The readings do not follow the load.",
			"put the sensor in the supply of this machine, with no other feed beside it, and stop other work.")
	}
	all := []check{c}
	for _, w := range r.warnings {
		// A meter's warnings already say what to do.
		all = append(all, passed(topic, "", nil).warn(w.Code, w.Message, ""))
	}
	return all
}

// checkLag compares when the readings followed the pulses with the lag that reports allow for.
func (r response) checkLag() check {
	const topic = "lag"
	// The cores need about this long to start and to stop.
	const resolution = time.Millisecond
	if !r.timed {
		return notChecked(topic, "The meter is too slow or too noisy to follow short pulses, so its lag is not known.")
	}
	lag := max(r.lag.Delay, 0)
	c := passed(topic, fmt.Sprintf("Its readings follow the load after %s ± %s, and reports allow for %s.",
		milliseconds(lag), milliseconds(r.lag.Error), milliseconds(r.about.Lag)),
		figures{"lag_s": r.lag.Delay.Seconds(), "lag_error_s": r.lag.Error.Seconds(), "set_s": r.about.Lag.Seconds()})
	const fix = "energy would be charged to the wrong instant. Put this among the meter's settings:"
	setting := fmt.Sprintf("lag=%dus", lag.Round(100*time.Microsecond).Microseconds())
	switch allowed := r.lag.Error + max(r.about.Period, resolution); {
	case lag-r.about.Lag > allowed:
		return c.fail("meter_late", "The meter is late.", fix, setting)
	case r.about.Lag-lag > allowed:
		return c.fail("lag_too_long", "The meter's lag setting is too long.", fix, setting)
	}
	return c
}

// checkSensitivity compares two meters. What the load adds does not depend on their zeros.
func (e *evidence) checkSensitivity(first response) []check {
	const topic = "sensitivity"
	if e.second == nil {
		return []check{notChecked(topic, "One meter cannot show that its watts are true. "+
			"If you have another, put it in the same lead, and name it with --second-meter.")}
	}
	second := e.loaded.response(e.second)
	all := second.check("meter 2")
	if slices.ContainsFunc(all, isFault) || all[0].code == codeNotChecked {
		return append(all, notChecked(topic, "It is not checked without sound readings of the second meter."))
	}
	a, b := first.about, second.about
	ratio := first.stepW() / second.stepW()
	c := passed(topic, fmt.Sprintf("The load adds %.2f W on the meter and %.2f W on the second: %.2f times as much.",
		first.stepW(), second.stepW(), ratio), figures{"ratio": ratio})
	gainError := agreement + a.GainError + b.GainError
	noise := sureAt * math.Hypot(first.stepErr()/first.stepW(), second.stepErr()/second.stepW())
	zeroError := a.OffsetErrorW + b.OffsetErrorW + gainError*second.rest.watts +
		sureAt*math.Hypot(first.rest.err, second.rest.err)
	switch {
	case a.Rail != b.Rail:
		c.Level, c.code = doctor.Note, codeNotChecked
		c.Text += " They measure different rails, so they need not agree."
	case math.Abs(math.Log(ratio)) > gainError+noise:
		c = c.fail("wrong_sensitivity", "One meter's sensitivity is wrong.",
			"compare sensor, shunt and volts in both meters' settings with the parts' markings and the supply. "+
				`Then run "leadfoot calibrate".`)
	case math.Abs(first.rest.watts-second.rest.watts) > zeroError:
		c = c.fail("wrong_zero", "One meter's zero is wrong: they differ at rest.",
			`run "leadfoot calibrate --force", and check that no current goes round a sensor.`)
	}
	return append(all, c)
}

// checkEnergy compares the analyser's figures with plain arithmetic on the readings and the known load.
func (o *observation) checkEnergy(m response) check {
	const topic = "energy"
	r := o.report
	if r.EnergyJ == nil || r.GapS == nil {
		why, _ := find(r.Warnings, warning.PowerGaps, warning.PowerClipped, warning.NoSamples)
		return failed(topic, "no_energy", "The report has no energy: "+cmp.Or(why.Message, "it does not say why")+".",
			"check the wiring, stop other work, and use sudo. If that does not help, "+reportIt)
	}
	whole := m.level(m.about.Lag, recording.Idle{Start: r.Origin.Window.Start, End: r.Origin.Window.End})
	plainJ := whole.watts * r.DurationS
	c := passed(topic, fmt.Sprintf("The report gives %.1f J, and the plain mean of the readings %.1f J.",
		*r.EnergyJ, plainJ), figures{"report_j": *r.EnergyJ, "plain_j": plainJ, "gap_s": *r.GapS})
	if *r.GapS > agreement*r.DurationS {
		return c.warn("gaps", fmt.Sprintf("%.0f%% of the run has no readings.", 100**r.GapS/r.DurationS),
			"check the wiring, stop other work, and use sudo.")
	}
	// The plain mean leaves out a reading at each end.
	if math.Abs(*r.EnergyJ-plainJ) > agreement*plainJ+2*m.stepW()*m.about.Period.Seconds() {
		return c.fail("energy_differs", "The report does not agree with the readings.", reportIt)
	}
	if r.Split == nil {
		return c
	}
	loadedS := o.log.Steady.End.Sub(o.log.Steady.Start).Seconds()
	for _, p := range o.log.Pulses {
		loadedS += p.End.Sub(p.Start).Seconds()
	}
	// The program did a little other work too, so only a shortfall tells.
	knownJ := m.stepW() * loadedS
	c.figures["program_j"], c.figures["known_load_j"] = r.Split.ApplicationJ, knownJ
	c.Text += fmt.Sprintf(" It charges %.1f J to the program, whose known load took %.1f J.",
		r.Split.ApplicationJ, knownJ)
	if r.Split.ApplicationJ < 0.75*knownJ {
		return c.warn("load_not_charged", "The report charges the program too little.",
			"stop other work, and use sudo. If that does not help, "+reportIt)
	}
	return c
}
