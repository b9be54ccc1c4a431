package rail

import "math"

// A wander is slow noise: an error in power that has a variance, in W², and that forgets its
// past with a time constant. The zero value is none.
type wander struct{ variance, seconds float64 }

// over is the variance of the energy of a span.
func (w wander) over(seconds float64) float64 {
	if w.variance == 0 {
		return 0
	}
	x := seconds / w.seconds
	return 2 * w.variance * w.seconds * w.seconds * (x + math.Expm1(-x))
}

const (
	// The time constants that are tried lie between these, in seconds.
	fastestWander, slowestWander = 0.004, 8.2
	// Readings that vary by more than largestWander of the mean power, and by more than
	// largestWanderW, are taken to show the load.
	largestWander, largestWanderW = 0.04, 0.05
	// plainWander is the gain in log likelihood that wander must bring. Chance gives about 1.
	plainWander = 4
)

// fitWander finds the wander in blocks of idle time and of the time between cycles. The second
// kind counts only if the first agrees with it, since a program's load can vary slowly too.
func fitWander(idle, between []block, meanWatts float64) wander {
	// A step of load can be of any size up to the mean power, and comes in few blocks.
	stepCost := math.Log(50 * meanWatts)
	largest := max(largestWander*meanWatts, largestWanderW)
	of := func(w wander, blocks []block) float64 {
		likelihood, _ := w.follow(blocks, stepCost)
		return likelihood
	}
	ofIdle := func(w wander) float64 { return of(w, idle) }
	ofBoth := func(w wander) float64 { return of(w, idle) + of(w, between) }

	alone, together := candidates(ofIdle, largest), candidates(ofBoth, largest)
	best := together.best()
	// A load that often steps plainly also makes smaller steps, which pass for wander.
	_, steps := best.follow(between, stepCost)
	restless := steps > 3+len(between)/100
	const plainlyWorse = 3
	disagrees := ofIdle(best.wander)-ofIdle(wander{}) < alone.best().gain-plainlyWorse
	if restless || disagrees || best.variance > largest*largest {
		together = alone
	}
	if best = together.best(); best.gain < plainWander || best.variance > largest*largest {
		return wander{}
	}
	return together.mean()
}

// A candidate is the likeliest wander with one time constant, and its gain in log likelihood over none.
type candidate struct {
	wander
	gain float64
}

type candidateList []candidate

// candidates scans the time constants coarsely, and closely only if that finds some wander.
func candidates(likelihood func(wander) float64, largest float64) candidateList {
	none := likelihood(wander{})
	scan := func(ratio float64, steps int) (list candidateList) {
		for seconds := fastestWander; seconds <= slowestWander; seconds *= ratio {
			at := func(logSD float64) wander { return wander{math.Exp(2 * logSD), seconds} }
			logSD, value := maximize(func(x float64) float64 { return likelihood(at(x)) },
				math.Log(largest/300), math.Log(4*largest), steps)
			list = append(list, candidate{at(logSD), value - none})
		}
		return list
	}
	list := scan(6, 5)
	if best := list.best(); best.gain > plainWander/2 && best.variance < 4*largest*largest {
		return scan(math.Sqrt2, 9)
	}
	return list
}

func (list candidateList) best() (best candidate) {
	for _, c := range list {
		if c.gain > best.gain {
			best = c
		}
	}
	return best
}

// mean weighs the candidates by their likelihood. A short recording cannot tell how slow its
// wander is, and the likeliest alone would make intervals too narrow. The result gives the mean
// variance of both very short and very long spans.
func (list candidateList) mean() wander {
	var weights, variance, area float64
	best := list.best()
	for _, c := range list {
		weight := math.Exp(c.gain - best.gain)
		weights, variance, area = weights+weight, variance+weight*c.variance, area+weight*c.variance*c.seconds
	}
	return wander{variance / weights, area / variance}
}

// maximize finds the peak of f between a and b by golden section.
func maximize(f func(float64) float64, a, b float64, steps int) (x, value float64) {
	x = b - (b-a)/math.Phi
	value = f(x)
	for range steps {
		// The peak lies between a and b, and x is nearer to a.
		y := a + (b-a)/math.Phi
		if other := f(y); other > value {
			a, x, value = x, y, other
		} else {
			a, b = y, a
		}
	}
	return x, value
}

// follow returns the log likelihood of the blocks, from a Kalman filter of the load's level and
// the wander. A block that is far off is counted as a step of load, at stepCost.
func (w wander) follow(blocks []block, stepCost float64) (likelihood float64, steps int) {
	// offset is the expected wander, with variance ww. reading is that and the level together,
	// with variance rr. Their covariance is rw.
	var reading, offset, rr, rw, ww float64
	for i, b := range blocks {
		if i > 0 && w.variance > 0 {
			lost := -math.Expm1(-math.Abs(b.at.Sub(blocks[i-1].at).Seconds()) / w.seconds)
			kept := 1 - lost
			fresh := w.variance * (1 - kept*kept)
			reading, offset = reading-lost*offset, kept*offset
			rr, rw, ww = rr-2*lost*rw+lost*lost*ww+fresh, kept*(rw-lost*ww)+fresh, kept*kept*ww+fresh
		}
		miss, variance := b.watts-reading, rr+b.variance
		cost := (math.Log(variance) + miss*miss/variance) / 2
		if i == 0 || cost > stepCost {
			likelihood, steps = likelihood-stepCost, steps+1
			reading, offset, rr, rw, ww = b.watts, 0, b.variance, 0, w.variance
			continue
		}
		likelihood -= cost
		toReading, toOffset := rr/variance, rw/variance
		reading, offset = reading+toReading*miss, offset+toOffset*miss
		rr, rw, ww = rr-toReading*rr, rw-toReading*rw, ww-toOffset*rw
	}
	return likelihood, steps
}
