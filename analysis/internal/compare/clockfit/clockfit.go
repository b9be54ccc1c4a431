// Package clockfit fits how a program's time and power depend on the clock, and predicts what each
// cap would do. Call [Folder] on an experiment in which each arm holds one clock throughout, and the
// baseline holds the top one. docs/verdicts.md gives the equations.
package clockfit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"leadfoot/analysis/internal/compare"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// Folder fits the model to the recordings in dir.
func Folder(dir string) (*result.Model, error) {
	e, err := compare.Folder(dir)
	if err != nil {
		return nil, err
	}
	s, err := readStudy(dir, e)
	if err != nil {
		return nil, err
	}
	m := &result.Model{
		Format: e.Format, Source: e.Source, Rail: e.Rail, Board: e.Board, Command: e.Command, Shared: e.Shared,
		Rounds: len(s.rounds), Seed: e.Seed, IdlePowerW: s.idleW,
	}
	m.CollectorWait, m.ApplicationWait = s.waits()
	all, without := s.fit(s.rounds), make([]*fit, len(s.rounds))
	for i := range without {
		without[i] = s.fit(slices.Delete(slices.Clone(s.rounds), i, i+1))
	}
	fits := jackknife{all, without}
	for i, kHz := range s.kHz {
		m.Clocks = append(m.Clocks, fits.clock(i, kHz))
	}
	caps, least := s.steps[:len(s.steps)-1], 0.0
	for _, kHz := range caps {
		c := fits.predict(kHz, len(caps))
		if m.Caps = append(m.Caps, c); c.Verdict == result.Saves && c.EnergyChange.Estimate < least {
			m.BestCapKHz, least = &kHz, c.EnergyChange.Estimate
		}
	}
	m.Profile = s.profile(m, all)
	s.warn(m, e)
	return m, nil
}

// waits returns the waiting shares of the collector and the application. The correction for threads that waited
// for a core can differ from clock to clock, so the estimates do without it, and the intervals hold either way.
func (s *study) waits() (collector, application result.Bounded) {
	collector, application = s.waitsWith(func(r *run) float64 { return r.ClaimedCPU })
	c, a := s.waitsWith(func(r *run) float64 { return r.CollectorCPU })
	collector.Low, collector.High = min(collector.Low, c.Low), max(collector.High, c.High)
	application.Low, application.High = min(application.Low, a.Low), max(application.High, a.High)
	return collector, application
}

func (s *study) waitsWith(collectorCPU func(*run) float64) (collector, application result.Bounded) {
	applicationCPU := func(r *run) float64 { return r.During.CPU + r.Between.CPU - collectorCPU(r) }
	// The pacer can run more or fewer cycles at another clock, so the collector's time is taken per
	// byte that it marked, or else per cycle.
	sized := !s.some(func(r *run) bool { return r.markedBytes == 0 })
	wc, halfC := s.wait(func(r *run) float64 {
		if sized {
			return collectorCPU(r) / r.markedBytes
		}
		return collectorCPU(r) / r.cycles
	})
	wa, halfA := s.wait(applicationCPU)

	// CPU time that is given to the wrong side draws that side's share towards the other's.
	doubt := math.Abs(wc-wa) * s.mean(func(r *run) float64 { return r.CollectorDoubt })
	return share(wc, halfC+doubt/s.mean(collectorCPU)), share(wa, halfA+doubt/s.mean(applicationCPU))
}

// wait fits time = a + b/f, and returns a's share of the time at the top clock.
func (s *study) wait(seconds func(*run) float64) (share, half float64) {
	top := len(s.kHz) - 1
	clocks := make([][]*stats.Difference, top)
	for i := range clocks {
		for _, round := range s.rounds {
			clocks[i] = append(clocks[i], &stats.Difference{
				X: float64(s.kHz[top])/float64(s.kHz[i]) - 1, Y: seconds(round[i])/seconds(round[top]) - 1,
			})
		}
	}
	scaling, half := stats.FitLine(clocks).Rise(1)
	return 1 - scaling, half
}

func share(x, half float64) result.Bounded {
	clamp := func(x float64) float64 { return min(max(x, 0), 1) }
	return result.Bounded{Estimate: clamp(x), Low: clamp(min(x, 1) - half), High: clamp(max(x, 0) + half)}
}

// A jackknife holds the fit to all rounds, and one without each round.
type jackknife struct {
	all     *fit
	without []*fit
}

// bounded returns a figure of the fit. Its interval is that of the rounds' noise, and doubt is added to each side.
func (j jackknife) bounded(of func(*fit) float64, family int, doubt float64) result.Bounded {
	values := make([]float64, len(j.without))
	for i, f := range j.without {
		values[i] = of(f)
	}
	x, half := of(j.all), stats.Jackknife(values, family)+doubt
	return result.Bounded{Estimate: x, Low: x - half, High: x + half}
}

func (j jackknife) clock(i, kHz int) result.Clock {
	p := j.all.means[i]
	return result.Clock{
		KHz: kHz, EnergyJ: p.during.joules() + p.between.joules(), TimeS: p.during.seconds + p.between.seconds,
		CollectorCPUS: p.collectorCPU, ApplicationCPUS: p.during.applicationCPU + p.between.applicationCPU,
		PowerDuringGCW:  j.bounded(func(f *fit) float64 { return f.means[i].during.watts }, 1, 0),
		PowerBetweenGCW: j.bounded(func(f *fit) float64 { return f.means[i].between.watts }, 1, 0),
	}
}

// predict returns one of a family of caps.
func (j jackknife) predict(kHz, family int) result.PredictedCap {
	change := func(of func(cost) float64) result.Change {
		under := func(f *fit, a assumptions) float64 { return of(f.capped(kHz, a))/of(f.uncapped(a)) - 1 }
		doubt := 0.0
		for _, other := range j.all.alternatives() {
			effect := j.bounded(func(f *fit) float64 { return under(f, other) - under(f, assumptions{}) }, 1, 0)
			if other.straightTime {
				// Noise alone puts times off their line, and it is already in the interval.
				doubt += max(0, effect.Low, -effect.High)
			} else {
				doubt += math.Abs(effect.Estimate)
			}
		}
		predicted := result.Change(j.bounded(func(f *fit) float64 { return under(f, assumptions{}) }, family, doubt))
		predicted.Low = max(predicted.Low, -1) // Nothing falls by more than all of it.
		return predicted
	}
	capped := j.all.capped(kHz, assumptions{})
	c := result.PredictedCap{
		KHz: kHz, EnergyJ: capped.joules, TimeS: capped.seconds, Verdict: result.Inconclusive,
		EnergyChange: change(func(c cost) float64 { return c.joules }),
		TimeChange:   change(func(c cost) float64 { return c.seconds }),
	}
	if c.EnergyChange.High < 0 {
		c.Verdict = result.Saves
	} else if c.EnergyChange.Low > 0 {
		c.Verdict = result.Costs
	}
	return c
}

// unsaid are warnings about the experiment's verdicts, which a model does not use.
var unsaid = []warning.Code{warning.VerdictWithheld, warning.RunsLeftOut}

func (s *study) warn(m *result.Model, e *result.Experiment) {
	m.Warnings = []recording.Warning{}
	for _, w := range e.Warnings {
		if !slices.Contains(unsaid, warning.Code(w.Code)) {
			m.Warnings = append(m.Warnings, w)
		}
	}
	if s.leftOut != "" {
		m.Warnings = append(m.Warnings, warning.RunsLeftOut.With(fmt.Sprintf(
			"Only %d of %d rounds are fitted. The first run that does not count is %s.",
			len(s.rounds), e.Rounds, s.leftOut)))
	}
	doubt := ""
	for _, r := range slices.Concat(s.rounds...) {
		if doubt = cmp.Or(doubt, r.Doubt); doubt == "" && r.Coarse {
			doubt = `the recordings do not say when threads ran; allow perf events (see "leadfoot doctor")`
		}
	}
	if doubt != "" {
		m.Warnings = append(m.Warnings, warning.WaitUncertain.With(
			"The collector's CPU time is only an estimate, so the waiting shares have wider intervals: "+doubt+"."))
	}
	const mostOnSlowerCores = 0.05
	if slower := s.mean(func(r *run) float64 { return r.onSlowerCores }); slower > mostOnSlowerCores {
		m.Warnings = append(m.Warnings, warning.SlowerCores.With(fmt.Sprintf(
			"%s of the CPU time was on slower cores, whose clock was lowered less. That makes the waiting shares "+
				"too high. Keep the program on the fastest cores with taskset.", figure.Percent(slower))))
	}
}
