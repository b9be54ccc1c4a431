package rail

import (
	"math"
	"slices"
	"time"

	"leadfoot/internal/stats"
	"leadfoot/recording"
)

// The largest parts of a span that may be missing or clipped. Past them its
// energy is not known. A clipped reading hides an error of any size, so less
// of that is accepted.
const (
	MostMissing = 0.05
	MostClipped = 0.01
)

// A Tally sums the cells between Start and End.
type Tally struct {
	Start, End recording.Time
	// Covered is the time that has readings, Clipped ones among them.
	Covered, Clipped time.Duration

	energy  float64 // in watt nanoseconds
	squares float64 // of the cells' lengths

	// Differences between neighbours: their number, the sum of their squares,
	// and every stride-th of them.
	last        float64
	adjacent    bool
	differences int64
	roughness   float64
	kept        []float64
	skipMask    int64
}

const keptDifferences = 8192

// Feed adds the next cells of the trace.
func (t *Tally) Feed(cells []Cell) {
	if cells[len(cells)-1].End <= t.Start || cells[0].Start >= t.End {
		return
	}
	// Sums that stay in registers make this loop twice as fast.
	covered, energy, squares := t.Covered, t.energy, t.squares
	last, adjacent, differences, roughness := t.last, t.adjacent, t.differences, t.roughness
	for i := range cells {
		c := &cells[i]
		length := min(c.End, t.End).Sub(max(c.Start, t.Start))
		if length <= 0 || c.State == Missing {
			adjacent = false
			continue
		}
		covered += length
		energy += c.Watts * float64(length)
		squares += float64(length) * float64(length)
		if c.State == Clipped {
			t.Clipped += length
			adjacent = false
			continue
		}
		if adjacent {
			d := c.Watts - last
			roughness += d * d
			if differences++; differences&t.skipMask == 0 {
				t.keep(math.Abs(d))
			}
		}
		last, adjacent = c.Watts, true
	}
	t.Covered, t.energy, t.squares = covered, energy, squares
	t.last, t.adjacent, t.differences, t.roughness = last, adjacent, differences, roughness
}

func (t *Tally) keep(difference float64) {
	if t.kept = append(t.kept, difference); len(t.kept) < keptDifferences {
		return
	}
	for i := range keptDifferences / 2 {
		t.kept[i] = t.kept[2*i+1]
	}
	t.kept, t.skipMask = t.kept[:keptDifferences/2], 2*t.skipMask+1
}

// Missing is the time that has no readings.
func (t *Tally) Missing() time.Duration { return t.End.Sub(t.Start) - t.Covered }

// Joules is the energy of the covered time alone.
func (t *Tally) Joules() float64 { return t.energy / 1e9 }

// Watts is the mean power of the covered time, or zero if there is none.
func (t *Tally) Watts() float64 { return t.energy / float64(max(1, t.Covered)) }

// Estimate gives the energy of the whole span, with missing time at the mean
// power.
func (t *Tally) Estimate(n Noise) Estimate {
	span, missing := t.End.Sub(t.Start), t.Missing()
	if t.Covered == 0 || !withinLimits(span, missing, t.Clipped) {
		return Estimate{Missing: missing, Clipped: t.Clipped}
	}
	unseen := n.Spread * (missing + t.Clipped).Seconds()
	// The load may step at either end, and a tally does not undo the sensor's smear.
	blurred := 2 * n.Spread * n.blur
	return Estimate{
		Known: true, Joules: t.Watts() * span.Seconds(), Missing: missing, Clipped: t.Clipped,
		variance: n.over(t.Covered.Seconds(), max(0, n.rough-n.white)) + n.wander.over(span.Seconds()) +
			unseen*unseen + blurred*blurred,
	}
}

func withinLimits(span, missing, clipped time.Duration) bool {
	return float64(missing) <= MostMissing*float64(span) && float64(clipped) <= MostClipped*float64(span)
}

// Noise describes the scatter of a trace.
type Noise struct {
	// Watts is the standard deviation of one sample under a steady load.
	Watts float64
	// Spread is the standard deviation that is assumed of power that no reading
	// shows, about the readings nearby.
	Spread float64
	// IdleWatts is the least mean power of an idle stretch, or zero.
	IdleWatts float64

	// The variance of energy for each second summed, in J²/s, from the meter's
	// noise alone and from that and the load's own changes together.
	white, rough float64
	// dead is the part of the time in which the meter does not look.
	dead float64
	// edge is the variance, in J², that undoing a filter adds to the running total at any instant.
	edge float64
	// blur is that of the sensor's response.
	blur   float64
	wander wander
}

// over gives the variance of the energy of a fully sampled span, where the
// load itself varies by variation J²/s.
func (n Noise) over(seconds, variation float64) float64 {
	return seconds * (n.white + n.dead*variation)
}

// assumedSpread, as a part of mean power, puts unseen power within half of the
// mean 95% of the time: a board's whole range from idle to full load.
const assumedSpread = 0.25

// Noise finds the trace's noise from the tallies of the run and of the idle
// stretches. A calibration's figure is used unless idle readings are plainly
// noisier than that.
func (t *Trace) Noise(run *Tally, idle []*Tally) Noise {
	var steady []float64
	var idleWatts float64
	for _, i := range idle {
		if steady = append(steady, i.kept...); i.Covered > 0 && (idleWatts == 0 || i.Watts() < idleWatts) {
			idleWatts = i.Watts()
		}
	}
	const enough, plainly = 50, 1.25
	sd := t.Meter.NoiseW
	if len(steady) >= enough {
		if seen := steadyDeviation(steady); seen > plainly*sd {
			sd = seen
		}
	} else if sd == 0 {
		sd = steadyDeviation(run.kept)
	}
	if t.Meter.SupplyScale == nil && t.Meter.ReferenceScale == nil {
		count := t.Meter.Watts(recording.Sample{Raw: 1}) - t.Meter.Watts(recording.Sample{})
		sd = max(sd, math.Abs(count)/math.Sqrt(12))
	}
	cell := t.Step.Seconds()
	if run.Covered > 4*t.Step {
		cell = run.squares / float64(run.Covered) / 1e9
	}
	// Overlapping windows share their noise, which then averages out no faster
	// than the windows pass.
	independent := max(cell, t.Averaging.Seconds())
	return Noise{
		Watts:     sd,
		IdleWatts: idleWatts,
		Spread:    assumedSpread * math.Abs(run.Watts()),
		white:     sd * sd * independent,
		rough:     max(sd*sd, run.roughness/2/float64(max(1, run.differences))) * independent,
		dead:      max(0, 1-t.Averaging.Seconds()/cell),
	}
}

// AddSlowNoise adds the noise that neighbouring samples share.
func (t *Trace) AddSlowNoise(n *Noise, meanWatts float64) {
	if t.excerpt == nil || !(n.white > 0 && meanWatts > 0) {
		return
	}
	r := t.response
	n.blur, n.edge = r.blur(), n.white*r.held()*r.held()*r.slope.Seconds()
	idle, between := t.stretches()
	steady := idle
	if len(t.excerpt.run.Idle) == 0 {
		steady = slices.Concat(idle, between)
	}
	smeared := t.smearedNoise(*n, steady)
	n.white, n.rough = n.white+smeared, n.rough+smeared
	n.wander = fitWander(t.blocks(*n, idle), t.blocks(*n, between), meanWatts)
}

// steadyDeviation estimates a sample's standard deviation from the sizes of
// differences between neighbours, leaving out those that are steps of load.
func steadyDeviation(differences []float64) float64 {
	if len(differences) == 0 {
		return 0
	}
	d := slices.Clone(differences)
	// Three quarters of a normal variable's sizes are below 1.15 deviations. A
	// coarse meter can have a median of zero.
	limit := 3.5 * stats.Quantile(d, 0.75) / 1.15
	var squares, n float64
	for _, x := range d {
		if x <= limit {
			squares, n = squares+x*x, n+1
		}
	}
	return math.Sqrt(squares / n / 2)
}
