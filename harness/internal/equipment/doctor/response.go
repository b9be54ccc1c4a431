package doctor

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"leadfoot/recording"
)

const (
	// resolvingSamples is how many samples a cycle must span to be resolved.
	resolvingSamples = 4
	// seenAt is how many standard errors a step must be to count as seen. It is
	// high because the best of many lags is taken.
	seenAt = 8
	// leastStepW is far below any CPU's, and keeps rounding in readings that
	// never change from counting as a step.
	leastStepW = 0.005
	// The lags that are tried. Beyond them, pulses could be taken for each other.
	leastLag, mostLag = -5 * time.Millisecond, 25 * time.Millisecond
	// slowestForLag is the longest period at which pulses can still be timed.
	slowestForLag = 20 * time.Millisecond
	// fewestSamples is the least from which a rate and noise are worked out.
	fewestSamples = 5
)

// A meterTest is what a meter gave while the machine rested until restEnd, and then
// played pulses of load. It is a sink for one goroutine.
type meterTest struct {
	about    recording.Meter
	samples  recording.Samples
	gaps     []recording.Gap
	warnings []recording.Warning

	restEnd recording.Time
	pulses  []recording.Pulse
}

func (t *meterTest) Write(e recording.Event) {
	switch e := e.(type) {
	case recording.Samples:
		t.samples = append(t.samples, e...)
	case recording.Gap:
		t.gaps = append(t.gaps, e)
	case recording.Warning:
		t.warnings = append(t.warnings, e)
	}
}

// period returns the mean time between samples, lost ones included.
func (t *meterTest) period() time.Duration {
	return t.samples[len(t.samples)-1].End.Sub(t.samples[0].End) / time.Duration(len(t.samples)-1)
}

// rest returns the mean and the spread of the readings at rest, and how many
// there were.
func (t *meterTest) rest() (watts, noise float64, n int) {
	var readings []float64
	for _, s := range t.samples {
		if s.End <= t.restEnd {
			readings = append(readings, t.about.Watts(s))
		}
	}
	watts, noise = stat.MeanStdDev(readings, nil)
	return watts, noise, len(readings)
}

// A response is how the readings followed the pulses.
type response struct {
	stepW float64
	seen  bool
	// lagError is half of the lag's 95% interval.
	lag, lagError time.Duration
}

// response finds the delay of the pulses that explains the readings best.
func (t *meterTest) response() response {
	// The rest would only add drift.
	first := t.pulses[0].Start.Add(-mostLag - resolvingSamples*t.period())
	samples := slices.DeleteFunc(slices.Clone(t.samples), func(s recording.Sample) bool {
		return s.End < first || s.Clipped
	})
	if len(samples) < fewestSamples {
		return response{}
	}
	watts, load := make([]float64, len(samples)), make([]float64, len(samples))
	for i, s := range samples {
		watts[i] = t.about.Watts(s)
	}
	// unexplained is the share of the readings' variance that a lag leaves.
	unexplained := func(lag time.Duration) float64 {
		t.fillLoad(load, samples, lag)
		r := stat.Correlation(load, watts, nil)
		if math.IsNaN(r) {
			return 1
		}
		return max(1-r*r, 1e-12)
	}

	var r response
	least := unexplained(0)
	from, to := leastLag, mostLag
	for step := 500 * time.Microsecond; step >= 5*time.Microsecond; step /= 10 {
		for lag := from; lag <= to; lag += step {
			if u := unexplained(lag); u < least {
				least, r.lag = u, lag
			}
		}
		from, to = r.lag-step, r.lag+step
	}
	freedom := float64(len(samples) - 3)
	// The likelihood interval: where χ² has risen by 1.96².
	fits := func(lag time.Duration) bool { return unexplained(lag) < least*(1+3.84/freedom) }
	for r.lagError = 5 * time.Microsecond; r.lagError < mostLag && (fits(r.lag-r.lagError) || fits(r.lag+r.lagError)); {
		r.lagError += r.lagError / 4
	}
	r.lagError += 2 * t.about.TimingError / time.Duration(math.Sqrt(float64(2*len(t.pulses))))
	t.fillLoad(load, samples, r.lag)
	_, r.stepW = stat.LinearRegression(load, watts, nil, false)
	r.seen = (1-least)/least*freedom > seenAt*seenAt && math.Abs(r.stepW) >= leastStepW
	return r
}

// fillLoad sets load to the share of each sample's window that a delayed pulse
// covers.
func (t *meterTest) fillLoad(load []float64, samples recording.Samples, lag time.Duration) {
	for i, s := range samples {
		window := max(s.Window, 1)
		from, to := s.End.Add(-window-lag), s.End.Add(-lag)
		var covered time.Duration
		for _, p := range t.pulses {
			covered += max(min(to, p.End).Sub(max(from, p.Start)), 0)
		}
		load[i] = float64(covered) / float64(window)
	}
}
