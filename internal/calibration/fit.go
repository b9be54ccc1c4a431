package calibration

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"leadfoot/internal/calibration/hall"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A Point sums up the readings that were taken at one known current.
type Point struct {
	Amps float64
	// Count leaves out the Strays, which lay far outside the noise.
	Count, Strays int
	// Mean, Noise and MeanError are in readings.
	Mean, Noise, MeanError float64
	// Floored is set when the readings pile up against a lower limit, which
	// raises their mean.
	Floored bool
	// Bent is set by [Fit] for a point that it left out.
	Bent bool
}

// minReadings is the fewest readings that say something of their own noise.
const minReadings = 10

// NewPoint sums up readings, which are in the order in which they were taken.
func NewPoint(amps float64, readings []float64) (Point, error) {
	given := len(readings)
	readings = withoutStrays(readings)
	n := len(readings)
	if n < minReadings {
		return Point{}, fmt.Errorf("%d readings are too few to tell the noise; "+
			"want %d or more, and a few thousand are best", n, minReadings)
	}
	if onlyRises(readings) {
		return Point{}, errors.New("the readings only ever rise, so they look like times or a count; " +
			"choose the sensor's column with --column")
	}
	p := Point{Amps: amps, Count: n, Strays: given - n}
	p.Mean, p.Noise = stat.MeanStdDev(readings, nil)
	// Means of stretches also show drift and hum, which Noise/√n would hide.
	var means [minReadings]float64
	for i := range means {
		means[i] = stat.Mean(readings[i*n/len(means):(i+1)*n/len(means)], nil)
	}
	p.MeanError = max(stat.StdDev(means[:], nil)/math.Sqrt(minReadings), p.Noise/math.Sqrt(float64(n)))
	sorted := slices.Sorted(slices.Values(readings))
	below, above := p.Mean-sorted[n/100], sorted[n-1-n/100]-p.Mean
	p.Floored = n >= 200 && below < above/2 && len(slices.Compact(sorted)) > 16
	return p, nil
}

// onlyRises reports whether readings climb as a clock does, which may wrap.
func onlyRises(readings []float64) bool {
	rises, falls := 0, 0
	for i, x := range readings[1:] {
		if x > readings[i] {
			rises++
		} else if x < readings[i] {
			falls++
		}
	}
	return rises >= minReadings-1 && falls <= rises/50
}

// withoutStrays drops what no noise explains, such as a total at the foot of a
// column, or a last number that was cut short.
func withoutStrays(readings []float64) []float64 {
	n := len(readings)
	if n == 0 {
		return nil
	}
	sorted := slices.Sorted(slices.Values(readings))
	median := sorted[n/2]
	fence := max(6*(sorted[n-1-n/10]-sorted[n/10]), math.Abs(median)/100)
	return slices.DeleteFunc(slices.Clone(readings), func(x float64) bool {
		return fence > 0 && math.Abs(x-median) > fence
	})
}

// A Result is a calibration, and how well it fits.
type Result struct {
	Calibration
	// Points is sorted by current.
	Points   []Point
	Warnings []recording.Warning
}

// Residual returns how much too high the calibration reads at a point, in amperes.
func (c Calibration) Residual(p Point) float64 { return c.Scale.At(p.Mean) - p.Amps }

// Allowed returns the largest residual, in amperes, that the stated errors
// explain at a point whose current is known to the fraction accuracy.
func (c Calibration) Allowed(p Point, accuracy float64) float64 {
	gainError := math.Hypot(cmp.Or(c.GainError, hall.GainError), accuracy)
	return c.OffsetErrorA + math.Abs(p.Amps)*gainError + 2*p.MeanError*math.Abs(c.Scale.Gain)
}

// Fit draws the line through the points. With one current it takes the gain from
// dataSheet, which may otherwise be zero. accuracy is that of the known currents,
// as a fraction.
func Fit(points []Point, dataSheet recording.Line, accuracy float64) (Result, error) {
	byCurrent := func(a, b Point) int { return cmp.Compare(a.Amps, b.Amps) }
	r := Result{Points: slices.SortedStableFunc(slices.Values(points), byCurrent)}
	if len(points) == 0 {
		return r, errors.New("no current was measured, so there is nothing to store")
	}
	used := r.Points
	if span(used) == 0 {
		return r, r.offsetOnly(dataSheet, accuracy)
	}
	for len(used) > 2 && span(used[1:]) > 0 && isBend(used[0], used[1:]) {
		used[0].Bent, used = true, used[1:]
	}
	l := fitLine(used)
	var worst Point
	for _, p := range used {
		if math.Abs(l.residual(p)) >= math.Abs(l.residual(worst)) || worst.Count == 0 {
			worst = p
		}
	}
	// If the readings hardly change, the slope is mostly noise.
	gainError := l.scatter / math.Sqrt(l.spread) / math.Abs(l.Gain)
	if !(gainError < 0.1) {
		return r, errors.New("the readings do not follow the current; " +
			"check that it passes through the sensor, that the currents are well apart, and that --column is right")
	}
	r.Scale, r.NoiseA = l.Line, noise(used, l.Gain)
	r.GainError = math.Hypot(math.Hypot(2*gainError, accuracy), unseenBend(used, l.Gain)/span(used))
	if r.GainError > maxGainError {
		return r, fmt.Errorf("currents from %s to %s leave the gain in doubt by %.0f%%, so nothing was stored; "+
			"use three that are well apart, across the board's own range",
			Milliamps(used[0].Amps), Milliamps(used[len(used)-1].Amps), 100*r.GainError)
	}
	if l.Gain < 0 && dataSheet.Gain >= 0 || l.Gain > 0 && dataSheet.Gain < 0 {
		r.warn(warning.Backwards, "the readings fall as the current rises. "+
			"If the sensor is wired backwards the calibration undoes that, so leave it as it is; "+
			"if not, currents and readings were paired wrongly, and it must be made again")
	}
	r.OffsetErrorA = math.Hypot(2*l.errorAt(used[0].Mean), math.Abs(l.residual(worst)))
	r.judge(used, worst)
	return r, nil
}

// maxGainError is the uncertainty beyond which a calibration is worse than none.
const maxGainError = 0.1

// unseenBend returns by how many amperes the lowest point may be off the
// sensor's true line without the residuals showing it. Any two points fit a
// line, and a floor raises a mean by up to its noise.
func unseenBend(used []Point, gain float64) (amps float64) {
	if len(slices.CompactFunc(slices.Clone(used), func(a, b Point) bool { return a.Amps == b.Amps })) == 2 {
		amps = tolerance(used)
	}
	if used[0].Floored {
		amps += used[0].Noise * math.Abs(gain)
	}
	return amps
}

func (r *Result) warn(code warning.Code, message string) {
	r.Warnings = append(r.Warnings, code.With(message))
}

func (r *Result) offsetOnly(dataSheet recording.Line, accuracy float64) error {
	if dataSheet.Gain == 0 {
		return errors.New("one current gives only the offset, and no data sheet gives the gain; " +
			"add a second current, or name the meter with --meter")
	}
	var mean, meanError float64
	for _, p := range r.Points {
		mean, meanError = mean+p.Mean/float64(len(r.Points)), max(meanError, p.MeanError)
	}
	amps := r.Points[0].Amps
	r.Scale = recording.Line{Gain: dataSheet.Gain, Offset: amps - dataSheet.Gain*mean}
	r.NoiseA, r.OffsetErrorA = noise(r.Points, dataSheet.Gain), math.Hypot(2*meanError*dataSheet.Gain, accuracy*amps)
	r.warn(warning.OneCurrent, "one current sets only the offset: "+
		"the gain is the data sheet's, and a bend cannot be seen. Add two more, across the board's own range")
	r.judge(r.Points, r.Points[0])
	return nil
}

// judge warns of what the line does not describe.
func (r *Result) judge(used []Point, worst Point) {
	if left := r.Points[:len(r.Points)-len(used)]; len(left) > 0 {
		r.warn(warning.Bend, fmt.Sprintf("the sensor bends near zero: "+
			"at %s it reads %+.1f mA off the line, so the line is fitted from %s up and holds only there",
			Milliamps(left[0].Amps), 1e3*r.Residual(left[0]), Milliamps(used[0].Amps)))
	}
	if lowest := used[0]; lowest.Floored {
		r.OffsetErrorA = max(r.OffsetErrorA, lowest.Noise*math.Abs(r.Scale.Gain))
		r.warn(warning.Bend, fmt.Sprintf("the sensor seems to bend near zero: "+
			"at %s its readings pile up against a floor, which biases the line. "+
			"Calibrate at two or more higher currents",
			Milliamps(lowest.Amps)))
	}
	allowed := max(tolerance(used), 4*worst.MeanError*math.Abs(r.Scale.Gain))
	if off := r.Residual(worst); len(used) > 2 && math.Abs(off) > allowed {
		r.warn(warning.NotStraight, fmt.Sprintf("the points bend away from a straight line, by %+.1f mA at %s; "+
			"check that current, and that the sensor's supply does not sag under load",
			1e3*off, Milliamps(worst.Amps)))
	}
}

// Milliamps writes a current for people.
func Milliamps(amps float64) string { return fmt.Sprintf("%.6g mA", 1e3*amps) }

func span(sorted []Point) float64 { return sorted[len(sorted)-1].Amps - sorted[0].Amps }

// tolerance is the least departure from the line that gets a warning.
func tolerance(sorted []Point) float64 { return max(0.005, 0.005*sorted[len(sorted)-1].Amps) }

// isBend reports whether the lowest point is near zero and off the others' line.
func isBend(lowest Point, others []Point) bool {
	if lowest.Amps < 0 || lowest.Amps > others[len(others)-1].Amps/8 {
		return false
	}
	l := fitLine(others)
	doubt := math.Hypot(l.errorAt(lowest.Mean), lowest.MeanError*l.Gain)
	return lowest.Floored || math.Abs(l.residual(lowest)) > max(tolerance(others), 4*doubt)
}

func noise(points []Point, gain float64) float64 {
	var squares float64
	for _, p := range points {
		squares += p.Noise * p.Noise
	}
	return math.Abs(gain) * math.Sqrt(squares/float64(len(points)))
}

// A line is a least-squares fit of current to mean reading.
type line struct {
	recording.Line
	// count, centre and spread describe the readings: spread is their sum of
	// squares about the centre. scatter is one point's error, in amperes.
	count, centre, spread, scatter float64
}

func fitLine(points []Point) line {
	var readings, amps []float64
	for _, p := range points {
		readings, amps = append(readings, p.Mean), append(amps, p.Amps)
	}
	l := line{count: float64(len(points)), centre: stat.Mean(readings, nil)}
	l.Offset, l.Gain = stat.LinearRegression(readings, amps, nil, false)
	l.spread = stat.Variance(readings, nil) * (l.count - 1)
	var stated, seen float64
	for _, p := range points {
		stated += p.MeanError * p.MeanError * l.Gain * l.Gain
		seen += l.residual(p) * l.residual(p)
	}
	l.scatter = math.Sqrt(max(stated/l.count, seen/max(l.count-2, 1)))
	return l
}

func (l line) residual(p Point) float64 { return l.At(p.Mean) - p.Amps }

// errorAt returns the line's standard error at a reading.
func (l line) errorAt(reading float64) float64 {
	return l.scatter * math.Sqrt(1/l.count+(reading-l.centre)*(reading-l.centre)/l.spread)
}
