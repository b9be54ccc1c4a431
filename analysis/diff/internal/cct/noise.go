package cct

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// falseAlarms is the accepted chance that noise alone yields a change
	// anywhere in the tree.
	falseAlarms = 0.01
	// smallest is the least change worth reporting, as a share of the total.
	smallest = 0.001
	// MinRuns is how many runs a side needs for their spread to be measured.
	MinRuns = 3
	// Drift is how much the same code is taken to vary from run to run where
	// there are fewer.
	Drift = 0.2
	// mishap is the share of the total that one such run may spend on something
	// of its own, such as a cold file cache.
	mishap = 0.01
	// burst is the same for erratic code.
	burst = 0.05
)

// noise tells a difference from chance.
type noise struct {
	runs [2]int
	// quantum is what one observation adds to a side's mean. Counts are Poisson,
	// so a weight's variance is the weight times this.
	quantum pair
	// z is the number of standard errors that a change must exceed.
	z float64
	// total is the heavier side's weight, and floor the least change.
	total, floor float64
}

func newNoise(sides [2][]Run) noise {
	var n noise
	for s, runs := range sides {
		n.runs[s] = len(runs)
		for _, run := range runs {
			n.quantum[s] += run.Quantum / float64(len(runs)*len(runs))
		}
	}
	return n
}

// calibrate raises the bar with the number of places where chance could strike.
func (n *noise) calibrate(t *tree) {
	n.total = max(t.root.total[sideA], t.root.total[sideB])
	n.floor = smallest * n.total
	const fewSamples = 10
	least := max(n.floor, fewSamples*min(n.quantum[sideA], n.quantum[sideB]))
	places := 1.0
	for _, node := range t.nodes {
		if node.self.sum() > 0 && node.total.sum() >= least {
			places++
		}
	}
	n.z = distuv.UnitNormal.Quantile(1 - falseAlarms/2/places)
}

func (n noise) repeated() bool { return min(n.runs[sideA], n.runs[sideB]) >= MinRuns }

// leastFinding is the smallest change of weight to report.
func (n noise) leastFinding() float64 {
	if n.repeated() || n.quantum == (pair{}) {
		return n.floor
	}
	return mishap * n.total
}

// chanceOverlap is the overlap to be expected if the samples in each node had
// been dealt to the two sides at random. Where most nodes have few samples it
// is far below 1.
func (n noise) chanceOverlap(t *tree) (overlap float64) {
	if _, exact := n.quantum.alone(); exact {
		return 1
	}
	count := func(w pair) float64 { return w[sideA]/n.quantum[sideA] + w[sideB]/n.quantum[sideB] }
	all := count(t.root.total)
	p := t.root.total[sideA] / n.quantum[sideA] / all
	// kept is the part of a node's share that overlaps, by its number of samples.
	var kept [32]float64
	for samples := 1; samples < len(kept); samples++ {
		deal := distuv.Binomial{N: float64(samples), P: p}
		for a := 1.0; a < deal.N; a++ {
			kept[samples] += deal.Prob(a) * min(a/p, (deal.N-a)/(1-p)) / deal.N
		}
	}
	for _, node := range t.nodes {
		if samples := count(node.recorded); samples < float64(len(kept)-1) {
			overlap += samples / all * kept[int(math.Round(samples))]
		} else {
			overlap += samples / all * max(0, 1-1/math.Sqrt(2*math.Pi*samples*p*(1-p)))
		}
	}
	return overlap
}

// An amount is the weight of some nodes on both sides.
type amount struct {
	pair
	// variance is that of side A's weight, which changes may have scaled.
	variance float64
}

func (a *amount) add(b amount) {
	a.pair.add(b.pair)
	a.variance += b.variance
}

func (a amount) minus(b amount) amount {
	return amount{pair{a.pair[sideA] - b.pair[sideA], a.pair[sideB] - b.pair[sideB]}, a.variance - b.variance}
}

func (a amount) delta() float64 { return a.pair[sideB] - a.pair[sideA] }

func (a amount) scaled(by float64) amount {
	return amount{pair{a.pair[sideA] * by, a.pair[sideB]}, a.variance * by * by}
}

func (n noise) amount(p pair) amount { return amount{p, p[sideA] * n.quantum[sideA]} }

func (n noise) standardError(a amount) float64 {
	// A side that samples coarsely may miss what the other sees clearly.
	missed := a.sum() / 2 * (n.quantum[sideA] + n.quantum[sideB])
	return math.Sqrt(max(0, missed, a.variance+a.pair[sideB]*n.quantum[sideB]))
}

// differs reports whether the two sides differ by more than sampling explains.
func (n noise) differs(a amount) bool {
	margin := n.z * n.standardError(a)
	if !n.repeated() {
		margin += Drift * min(a.pair[sideA], a.pair[sideB])
	}
	return math.Abs(a.delta()) > max(margin, n.floor)
}

// visible reports whether a weight is too much for the other side to have
// missed.
func (n noise) visible(weight float64) bool { return n.differs(n.amount(pair{sideB: weight})) }

// differsAcrossRuns is Welch's t-test on a weight in each run, side A's first.
// A test gets the share of the false alarms that it has of the weight, so that
// thousands of small ones do not blunt the few that matter.
func (n noise) differsAcrossRuns(runs []float64) bool {
	a, b := runs[:n.runs[sideA]], runs[n.runs[sideA]:]
	meanA, varianceA := stat.MeanVariance(a, nil)
	meanB, varianceB := stat.MeanVariance(b, nil)
	share := min(1, max(meanA, meanB)/n.total)
	// These are the variances of the two means.
	va, vb := varianceA/float64(len(a)), varianceB/float64(len(b))
	if va+vb == 0 {
		return meanA != meanB
	}
	freedom := (va + vb) * (va + vb) / (va*va/float64(len(a)-1) + vb*vb/float64(len(b)-1))
	t := distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(1 - falseAlarms*share/2)
	return math.Abs(meanB-meanA) > t*math.Sqrt(va+vb)
}
