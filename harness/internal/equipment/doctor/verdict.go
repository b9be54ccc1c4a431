package doctor

import (
	"fmt"
	"math"
	"slices"
	"time"

	"leadfoot/recording"
)

const meterTopic = "meter"

// findings judges a meter by its test.
func (t *meterTest) findings() []Finding {
	var all []Finding
	for _, w := range t.warnings {
		// A meter's warnings already say what to do.
		all = append(all, Finding{Level: Warn, Topic: meterTopic, Text: w.Message})
	}
	watts, noise, n := t.rest()
	if len(t.gaps) > 0 && n >= fewestSamples {
		var lost time.Duration
		for _, g := range t.gaps {
			lost += g.End.Sub(g.Start)
		}
		all = append(all, Finding{
			Level: Warn, Topic: meterTopic,
			Text: fmt.Sprintf("%d gaps lost %s of readings; the first: %s.", len(t.gaps), brief(lost),
				t.gaps[0].Reason),
			Fix: "check the wiring, stop other work, and use sudo, which lets the reader run at real-time priority.",
		})
	}
	switch {
	case n < fewestSamples:
		return append(all, Finding{
			Level: Fail, Topic: meterTopic,
			Text: fmt.Sprintf("%s gave only %d readings while the machine rested.", t.about.Name, n),
			Fix:  "check its power and wiring, and the settings in --meter.",
		})
	case slices.ContainsFunc(t.samples, func(s recording.Sample) bool { return s.Clipped }):
		return append(all, Finding{
			Level: Fail, Topic: meterTopic,
			Text: "Readings reached the end of the meter's range, so power would read too low.",
			Fix: "check that the sensor is connected and powered; " +
				"then use a smaller shunt, or a sensor for more current.",
		})
	case watts <= 0:
		return append(all, Finding{
			Level: Fail, Topic: meterTopic,
			Text: fmt.Sprintf("It reads %.2f W at rest, which no running machine draws.", watts),
			Fix:  "swap the sensor's current leads if they are reversed, or else run leadfoot calibrate.",
		})
	}

	period := t.period()
	rate := Finding{Level: OK, Topic: meterTopic,
		Text: fmt.Sprintf("%s on the %s: %.0f samples a second; at rest %.2f W, with %.3f W of noise.",
			t.about.Name, t.about.Rail, 1/period.Seconds(), watts, noise)}
	if t.about.Period > 0 && period > t.about.Period*5/4 {
		rate.Level = Warn
		rate.Text += fmt.Sprintf(" It should give %.0f a second.", 1/t.about.Period.Seconds())
		rate.Fix = "speed up its bus or link, stop other work, and use sudo for real-time priority."
	}
	all = append(all, rate)
	if t.about.TotalsOnly {
		return append(all, Finding{
			Level: Note, Topic: meterTopic, Text: "It can measure a whole run, but not a single cycle.",
		})
	}

	var uncorrected time.Duration
	if period <= slowestForLag {
		var f Finding
		f, uncorrected = t.judgeLag(t.response(), period)
		if all = append(all, f); f.Level == Fail {
			return all
		}
	} else {
		all = append(all, Finding{Level: Note, Topic: meterTopic, Text: "It is too slow for its lag to be measured."})
	}
	return append(all, Finding{Level: OK, Topic: meterTopic, Text: fmt.Sprintf(
		"The shortest cycle that it resolves is %s, to within %.2g%% from noise. Shorter ones are measured together.",
		brief(resolvingSamples*period+uncorrected), 100*1.96*noise/math.Sqrt(resolvingSamples)/watts)})
}

// judgeLag also returns the part of the lag that the meter's spec leaves out.
func (t *meterTest) judgeLag(r response, period time.Duration) (Finding, time.Duration) {
	switch {
	case !r.seen:
		return Finding{
			Level: Fail, Topic: meterTopic,
			Text: "Its readings did not follow pulses of CPU load, so its lag is unknown.",
			Fix: "put the sensor in the supply of this machine, with no battery or other feed beside it, " +
				"and stop other work.",
		}, 0
	case r.stepW < 0:
		return Finding{
			Level: Fail, Topic: meterTopic, Text: fmt.Sprintf("Its readings fell by %.2f W under CPU load.", -r.stepW),
			Fix: "swap the sensor's current leads.",
		}, 0
	}
	f := Finding{
		Level: OK, Topic: meterTopic,
		Text: fmt.Sprintf("Loading every core adds %.2f W, seen with a lag of %s ± %s.", r.stepW, brief(r.lag),
			brief(r.lagError)),
	}
	uncorrected := (max(r.lag, 0) - t.about.Lag).Abs()
	if uncorrected <= max(r.lagError, period/4) {
		return f, 0
	}
	f.Level = Warn
	f.Text += fmt.Sprintf(" Reports allow for %s, so energy would be charged to the wrong instant.", brief(t.about.Lag))
	f.Fix, f.Type = "add this setting to --meter:", []string{
		fmt.Sprintf("lag=%dus", max(r.lag, 0).Round(10*time.Microsecond).Microseconds()),
	}
	return f, uncorrected
}

func brief(d time.Duration) string {
	if d.Abs() >= 100*time.Millisecond {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
}
