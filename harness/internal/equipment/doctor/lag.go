package doctor

import (
	"slices"
	"sort"
	"time"

	"gonum.org/v1/gonum/stat"

	"leadfoot/recording"
)

// A Lag is how long after pulses of load a meter's readings followed them.
type Lag struct {
	// Error is half of the 95% interval of Delay.
	Delay, Error time.Duration
}

// longestLag is the most that a meter's setting lag can be.
const longestLag = time.Second

// MeasureLag finds a lag of up to a second, whether the readings rise or fall with the load.
// The machine must have rested just before and after the pulses. It reports false if the
// meter is too slow for them, or did not follow them.
func MeasureLag(about recording.Meter, samples recording.Samples, pulses []recording.Pulse) (Lag, bool) {
	t := &meterTest{about: about, samples: samples, pulses: pulses}
	if len(samples) < fewestSamples || len(pulses) == 0 || t.period() > slowestForLag {
		return Lag{}, false
	}
	// The fine search covers only the lags up to mostLag, so the pulses are moved into its middle.
	shift := t.roughLag() - mostLag/2
	t.pulses = nil
	for _, p := range pulses {
		t.pulses = append(t.pulses, recording.Pulse{Start: p.Start.Add(shift), End: p.End.Add(shift)})
	}
	t.samples = between(samples, 0, t.pulses[len(pulses)-1].End.Add(2*mostLag))
	if len(t.samples) < fewestSamples {
		return Lag{}, false
	}
	r := t.response()
	return Lag{shift + r.lag, r.lagError}, r.seen
}

// roughLag returns the lag, to a few milliseconds, at which readings and pulses agree best.
// The pulses have random lengths, so they match at one lag only.
func (t *meterTest) roughLag() (best time.Duration) {
	var strongest float64
	for lag := time.Duration(0); lag <= longestLag; lag += mostLag / 4 {
		samples := between(t.samples, t.pulses[0].Start.Add(lag), t.pulses[len(t.pulses)-1].End.Add(lag))
		// A fast meter has far more readings than this needs.
		var some recording.Samples
		var watts []float64
		for group := range slices.Chunk(samples, 1+len(samples)/2000) {
			some, watts = append(some, group[0]), append(watts, t.about.Watts(group[0]))
		}
		load := make([]float64, len(some))
		t.fillLoad(load, some, lag)
		if r := stat.Correlation(load, watts, nil); len(some) >= fewestSamples && r*r > strongest {
			strongest, best = r*r, lag
		}
	}
	return best
}

// between returns the samples that end from one instant up to another.
func between(samples recording.Samples, from, to recording.Time) recording.Samples {
	index := func(at recording.Time) int {
		return sort.Search(len(samples), func(i int) bool { return samples[i].End >= at })
	}
	return samples[index(from):index(to)]
}
