package powerfit

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// moments are the sums from which a regression can be solved.
type moments struct {
	xx    []float64 // the upper triangle of a square matrix
	xy    []float64
	yy, n float64
}

func newMoments(terms int) moments {
	return moments{xx: make([]float64, terms*terms), xy: make([]float64, terms)}
}

// observe adds a reading y whose terms x are zero except at the rising indices
// in used.
func (m *moments) observe(x []float64, used []int, y float64) {
	for k, i := range used {
		row := m.xx[i*len(x):]
		for _, j := range used[k:] {
			row[j] += x[i] * x[j]
		}
		m.xy[i] += x[i] * y
	}
	m.yy += y * y
	m.n++
}

func (m *moments) add(o *moments, sign float64) {
	floats.AddScaled(m.xx, sign, o.xx)
	floats.AddScaled(m.xy, sign, o.xy)
	m.yy += sign * o.yy
	m.n += sign * o.n
}

func vector(x []float64) *mat.VecDense { return mat.NewVecDense(len(x), x) }

// solve returns the most likely coefficients for readings of the given
// variance, and the factored inverse of their covariance.
func (m *moments) solve(prior *mat.SymDense, variance float64) (watts []float64, precision *mat.Cholesky, ok bool) {
	n := len(m.xy)
	sum := mat.NewSymDense(n, nil)
	sum.ScaleSym(1/variance, mat.NewSymDense(n, m.xx))
	sum.AddSym(sum, prior)
	precision, watts = new(mat.Cholesky), make([]float64, n)
	if !precision.Factorize(sum) || precision.SolveVecTo(vector(watts), vector(m.xy)) != nil {
		return nil, nil, false
	}
	floats.Scale(1/variance, watts)
	return watts, precision, true
}

// residual is the mean square of what the coefficients leave unexplained.
func (m *moments) residual(watts []float64) float64 {
	w := vector(watts)
	return (m.yy - 2*floats.Dot(watts, m.xy) + mat.Inner(w, mat.NewSymDense(len(watts), m.xx), w)) / m.n
}

// The priors' standard deviations for the terms of a state, as parts of a busy
// core's power: of the term at the top frequency, and of its departure from
// proportion to the frequency.
var statePriors = [stateTerms]struct{ size, bend float64 }{
	termClock:  {0.1, 0.1},
	termFirst:  {1, 0.3},
	termSecond: {0.2, 0.05},
	termCore:   {3, 0.5},
	termExtra:  {0.4, 0.1},
}

// prior returns the inverse of the coefficients' covariance before any reading,
// for a rail of the given mean power on which a busy core draws about core.
// Nearby frequencies of one domain have like terms.
func (l *layout) prior(mean, core float64) (*mat.SymDense, bool) {
	k := mat.NewSymDense(l.terms(), nil)
	board := [boardTerms]float64{termIdle: 10 * mean, termDrift: 0.05 * mean, termOthers: core, termAwake: core}
	for i, sd := range board {
		k.SetSym(i, i, sd*sd)
	}
	const nearby, apart = 0.3, 0.02
	for i, a := range l.states {
		for j, b := range l.states[:i+1] {
			if a.domain != b.domain {
				continue
			}
			distance := (a.speed - b.speed) / nearby
			alike := math.Exp(-distance * distance / 2)
			if i == j {
				alike += apart
			}
			for term, p := range statePriors {
				k.SetSym(stateTerm(j, term), stateTerm(i, term),
					core*core*a.speed*b.speed*(p.size*p.size+p.bend*p.bend*alike))
			}
		}
	}
	var factors mat.Cholesky
	inverse := new(mat.SymDense)
	return inverse, factors.Factorize(k) && factors.InverseTo(inverse) == nil
}

const (
	fewestBins = 16
	// markTimeError is the standard error of the runtime's mark times as a
	// measure of CPU time, on cores that are not oversubscribed.
	markTimeError = 0.01
	// widestError is the largest standard error, as a part of the collector's
	// energy, with which that is still reported.
	widestError = 0.10
)

// Solve ends the fit. It returns nil if there are too few readings for one.
// meanWatts is the run's mean power, and idleWatts that of the idle stretches,
// or zero.
func (f *Fitter) Solve(meanWatts, idleWatts float64) (*Model, error) {
	t := f.timeline
	if f.walk(t.run.End); t.err != nil {
		return nil, t.err
	}
	all := newMoments(t.terms())
	for i := range f.folds {
		all.add(&f.folds[i], 1)
	}
	if all.n < fewestBins || f.programCPU == 0 || meanWatts <= 0 {
		return nil, nil
	}
	cores := f.programCPU / t.run.Duration().Seconds()
	core := min(meanWatts, max(0.05*meanWatts, (meanWatts-idleWatts)/cores))
	prior, ok := t.prior(meanWatts, core)
	if !ok {
		return nil, nil
	}
	m := &Model{Doubt: f.doubt, layout: t.in(nil, nil)}
	var precision *mat.Cholesky
	variance := core * core / 100
	for range 3 {
		if m.watts, precision, ok = all.solve(prior, variance); !ok {
			return nil, nil
		}
		variance = max(all.residual(m.watts), 1e-6*meanWatts*meanWatts)
	}
	m.CollectorJ = floats.Dot(m.watts, f.collector)
	m.ApplicationJ = floats.Dot(m.watts, f.program) - m.CollectorJ
	m.CollectorCPU, m.ApplicationCPU = f.collectorCPU, f.programCPU-f.collectorCPU

	spread := make([]float64, len(m.watts))
	if precision.SolveVecTo(vector(spread), vector(f.collector)) != nil {
		return nil, nil
	}
	noise := max(floats.Dot(spread, f.collector), f.jackknife(&all, prior, variance))
	timeError := max(markTimeError, t.use.Shortfall/2)
	m.CollectorError = math.Hypot(math.Sqrt(noise), timeError*m.CollectorJ)
	if m.Doubt == "" && m.CollectorError > widestError*m.CollectorJ {
		m.Doubt = fmt.Sprintf("this run does not separate the collector's power from the application's to within "+
			"%.0f%%; measure for longer", 200*widestError)
	}
	return m, nil
}

// jackknife estimates the variance of the collector's energy from the fits that
// leave out one fold each.
func (f *Fitter) jackknife(all *moments, prior *mat.SymDense, variance float64) float64 {
	var joules []float64
	for i := range f.folds {
		all.add(&f.folds[i], -1)
		if watts, _, ok := all.solve(prior, variance); ok {
			joules = append(joules, floats.Dot(watts, f.collector))
		}
		all.add(&f.folds[i], 1)
	}
	n := float64(len(joules))
	if n < 2 {
		return 0
	}
	floats.AddConst(-floats.Sum(joules)/n, joules)
	return floats.Dot(joules, joules) * (n - 1) / n
}
