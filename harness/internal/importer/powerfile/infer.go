package powerfile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
)

var (
	pmtRow        = regexp.MustCompile(`^\d{10}\.\d{3}(?: \d+\.\d{3})+$`)
	batteryCharge = regexp.MustCompile(`(?i)^(?:batt(?:ery)?[ _]?)?(?:capacity|soc|percent)\b`)
)

// labelPMT knows a dump of the Power Measurement Toolkit by its layout. Its
// headings name sensors, and every sensor is in watts.
func (ch *chooser) labelPMT() bool {
	hasHeader := ch.sep == ' ' && len(ch.headings) == len(ch.shapes) && ch.headings[0] == "timestamp"
	if !hasHeader || !pmtRow.MatchString(strings.Join(ch.rows[0], " ")) ||
		slices.ContainsFunc(ch.labels[1:], func(l label) bool { return l != label{} }) {
		return false
	}
	watts, _ := lookupUnit("W")
	for i := 1; i < len(ch.shapes); i++ {
		// A running average of another column would smear the cycles.
		device, averaged := strings.CutSuffix(ch.headings[i], "_average")
		ch.labels[i] = label{of: power, unit: watts, aside: averaged && slices.Contains(ch.headings, device+"_instant")}
	}
	return true
}

// whySeconds returns what rules out milliseconds for whole-numbered times that
// rise by step, or nothing.
func (t *table) whySeconds(times []float64, step float64) string {
	span := times[len(times)-1] - times[0]
	switch {
	case step < 1 || step > 5:
		return ""
	case slices.ContainsFunc(t.headings, batteryCharge.MatchString):
		return "no battery's gauge is read hundreds of times a second"
	case !t.partial && len(times) >= 30 && span < 1000:
		return fmt.Sprintf("in milliseconds the whole file would last only %.3g s", span/1000)
	}
	return ""
}

// checkVolts warns when --volts is at odds with every voltage that the file has.
func (f *file) checkVolts(ch *chooser) {
	var message string
	for _, i := range ch.holding(voltage) {
		c, err := ch.column(i, voltage, Column{})
		if err != nil {
			continue
		}
		written := stats.Quantile(ch.values(c), 0.5)
		// A header's unit may be missing or wrong.
		for _, exponent := range []int{c.unit.exponent, 0, -3} {
			volts := written * math.Pow10(exponent)
			if !possibleVolts.holds(volts) {
				continue
			}
			if math.Abs(f.opts.Volts/volts-1) < 0.03 {
				return
			}
			if message == "" {
				message = fmt.Sprintf("--volts %g was used, but %v begins at about %.4g V; "+
					"if that is the supply, every energy is %.3g times what it should be: leave out --volts",
					f.opts.Volts, c, volts, f.opts.Volts/volts)
			}
			break
		}
	}
	if message != "" {
		f.warn(warning.VoltsDiffer, message)
	}
}
