package rail

import (
	"math"
	"time"

	"leadfoot/recording"
)

// A response says how the readings follow a step of load, beyond what the meter states about
// itself. The step is spread evenly over a width, and then passes a first-order low-pass filter,
// such as a regulator's capacitor. The zero value follows at once.
type response struct {
	// lag is the mean delay, and tail the filter's time constant.
	lag, width, tail time.Duration
	// slope is the time over which power is read in order to undo the filter.
	slope time.Duration
}

// margin is how far from an edge the readings still show it once the filter is undone.
func (r response) margin() time.Duration { return (r.width + r.slope) / 2 }

// reach is how far from an instant sharpened looks.
func (r response) reach() time.Duration { return r.tail + r.slope }

// held is the multiple of the energy read during slope that the filter has not yet passed on.
func (r response) held() float64 {
	if r.tail == 0 {
		return 0
	}
	return 0.5 / math.Sinh(float64(r.slope)/float64(2*r.tail))
}

// sharpened undoes the filter in a running total that has been moved back by lag. What the
// load has drawn is what the meter has read, and what the filter holds: its time constant
// times the power that is being read.
func (r response) sharpened(total func(recording.Time) float64) func(recording.Time) float64 {
	if r.tail == 0 {
		return total
	}
	held := r.held()
	// Adding what is held moves the total back in time, as lag has already done.
	ahead := time.Duration(held * float64(r.slope))
	return func(t recording.Time) float64 {
		t = t.Add(-ahead)
		return total(t) + held*(total(t.Add(r.slope/2))-total(t.Add(-r.slope/2)))
	}
}

// blur is the energy, for each watt of a step, that the readings put on the wrong side of it.
func (r response) blur() float64 { return r.tail.Seconds()/math.E + r.width.Seconds()/8 }

const (
	// longestSmear bounds each part of a response, unless samples are further apart.
	longestSmear = 50 * time.Millisecond
	// A smear must lower chi-square by plainGain, where chance gives about 4. It must do so all
	// through the excerpt, by plainScore standard errors.
	plainGain, plainScore = 40, 5
)

// fitResponse compares the readings with the load at each frequency. It returns the zero value
// unless they plainly differ by more than zones allow for anyway. A wrong correction does as much
// harm as a missing one, and load that the recording does not show can look like a smear.
func (t *Trace) fitResponse(e *excerpt, load []float64) response {
	spectra := compare(e, load)
	if len(spectra.bands) < 4 {
		return response{}
	}
	best, misfit := spectra.search(max(2, float64(longestSmear)/float64(e.bin)))
	bins := func(n float64) time.Duration { return time.Duration(n * float64(e.bin)) }
	r := response{lag: bins(best[lag]), width: bins(best[width]), tail: bins(max(best[tail], best[otherTail]))}
	shortTail := bins(min(best[tail], best[otherTail]))

	// Sampling alone, and the errors in the cycles' times, spread a step too.
	sampled := 1 + 12*math.Pow(float64(e.startError)/float64(e.bin), 2)
	spread := bins(math.Sqrt(max(0, best[width]*best[width]-sampled)))/2 + r.tail + shortTail
	small := r.lag.Abs()+spread+r.tail < t.margin(e.startError)+e.bin*3/4
	// Readings cannot come before their load, unless aligning two clocks took the lag away.
	early := !e.aligned && r.lag+t.Meter.Lag+2*t.positionError(e.startError) < spread*3/4
	// Where no response fits well, the load is not what the recording shows, and a gain means less.
	atOnce, _ := spectra.misfit(shape{})
	gain := (atOnce - misfit) / max(1, misfit/float64(2*len(spectra.bands)))
	if small || early || !(gain > plainGain && spectra.score(best) > plainScore) {
		return response{}
	}

	// Only the longer tail is undone. Zones are made wide enough for the other.
	r.width += 5 * shortTail
	if r.tail < e.bin/4 {
		r.width, r.tail = r.width+5*r.tail, 0
	} else {
		// A longer slope has less noise, but needs a wider zone.
		r.slope = 2 * e.bin * max(1, (r.tail+2*e.bin)/(4*e.bin))
	}
	return r
}
