package clockfit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/stats"
	"leadfoot/recording"
)

// ErrTooFewRounds is the one error of [Folder] that more rounds can mend.
var ErrTooFewRounds = errors.New("too few rounds count for a model")

// A study is the runs that a model is fitted to.
type study struct {
	header recording.Header
	// steps are those of the fastest cores, and kHz those among them that the program ran at. Both rise.
	steps, kHz []int
	// rounds holds those in which every run counts. Each is parallel to kHz.
	rounds [][]*run
	// leftOut names the first run that does not count, with the reason.
	leftOut string
	idleW   float64
	// delayS is the time from a request to the new clock, or zero if that is not known.
	delayS float64
}

// A run is one trial at one clock.
type run struct {
	measure.Parts
	kHz int
	// cycles counts those that were seen.
	cycles float64
	// markedBytes sums their live heaps, and garbageBytes what they found dead. Both are zero if
	// a heap is not known.
	markedBytes, garbageBytes float64
	// onSlowerCores is the share of the CPU time that was not on the fastest cores.
	onSlowerCores float64
}

func readStudy(dir string, e *result.Experiment) (*study, error) {
	s, byRound := &study{}, make([][]*run, e.Rounds+1)
	for _, t := range e.Trials {
		var r *run
		reason := t.LeftOutReason
		if reason == "" {
			var err error
			if r, err = s.read(filepath.Join(dir, t.File)); err != nil {
				return nil, err
			}
			reason = s.whyLeftOut(r)
		}
		if reason != "" {
			s.leftOut = cmp.Or(s.leftOut, fmt.Sprintf("round %d of %s: %s", t.Round, t.Arm, reason))
			continue
		}
		r.Run.Cycles = nil // They are most of a run's memory.
		byRound[t.Round] = append(byRound[t.Round], r)
	}
	collects := func(r *run) bool { return r.cycles > 0 }
	if all := slices.Concat(byRound...); len(all) > 0 && !slices.ContainsFunc(all, collects) {
		return nil, errors.New("no garbage collection was seen, so there is no collector to model; " +
			"measure a Go program or a JVM, with enough work to make it collect and with its collector on")
	}
	for _, round := range byRound {
		if len(round) < len(e.Arms) {
			continue
		}
		if i := slices.IndexFunc(round, func(r *run) bool { return !collects(r) }); i >= 0 {
			s.leftOut = cmp.Or(s.leftOut, "one at "+megahertz(round[i].kHz)+": it never collected")
			continue
		}
		slices.SortFunc(round, func(a, b *run) int { return a.kHz - b.kHz })
		s.rounds = append(s.rounds, round)
	}
	if len(s.rounds) < plan.MinRounds {
		err := fmt.Errorf("%w: %d, and it needs %d", ErrTooFewRounds, len(s.rounds), plan.MinRounds)
		if made := len(e.Trials) / len(e.Arms); len(s.rounds) == 0 && made >= plan.MinRounds {
			err = fmt.Errorf("none of %d rounds counts, so there is no model", made)
		}
		if s.leftOut != "" {
			err = fmt.Errorf("%w. The first run that does not count is %s", err, s.leftOut)
		}
		return nil, err
	}
	return s, s.finish()
}

func megahertz(kHz int) string { return figure.Hertz(1e3 * float64(kHz)) }

// read returns an error for a recording that shows that no model can be made.
func (s *study) read(path string) (*run, error) {
	f, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	parts, err := measure.ReadParts(f)
	if err != nil {
		return nil, err
	}
	s.header, s.steps = f.Header, plan.FastestDomain(f.Header.Board).StepsKHz
	r, figures := &run{Parts: *parts, cycles: float64(len(parts.Run.Cycles))}, parts.Run
	switch {
	case len(s.steps) < 2:
		return nil, errors.New("the board of these runs has no choice of clocks, so there is nothing to model")
	case figures.EnergyJ == nil:
		return nil, errors.New("these runs have no energy, and a model needs it; name a meter with --meter")
	case figures.IdlePowerW == nil:
		return nil, errors.New("these runs do not show the board's idle power; give --idle at least 500ms")
	case f.Header.Meter.TotalsOnly:
		return nil, errors.New("this meter cannot tell the power during collections from the rest; use a faster one")
	}
	r.kHz = slices.Max(s.steps)
	if d := s.fastestOf(figures); d != nil && d.PolicyKHz != nil {
		r.kHz = *d.PolicyKHz
	}
	r.addHeaps()
	for _, d := range f.Header.Board.Domains {
		if !slices.Equal(d.StepsKHz, s.steps) {
			for _, cpu := range d.CPUs {
				r.onSlowerCores += r.CPUOn[cpu] / max(r.During.CPU+r.Between.CPU, math.SmallestNonzeroFloat64)
			}
		}
	}
	return r, nil
}

func (r *run) addHeaps() {
	for _, c := range r.Run.Cycles {
		if c.Heap == nil || c.Heap.LiveBytes == 0 {
			r.markedBytes, r.garbageBytes = 0, 0
			return
		}
		r.markedBytes += float64(c.Heap.LiveBytes)
		r.garbageBytes += float64(max(0, c.Heap.EndBytes-c.Heap.LiveBytes))
	}
}

// fastestOf returns what the clock of the fastest domain did in a run, or nil if that is not known.
func (s *study) fastestOf(r *result.Run) *result.Domain {
	for i := 0; r.Governor != nil && i < len(r.Governor.Domains); i++ {
		if d := &r.Governor.Domains[i]; d.ID == plan.FastestDomain(s.header.Board).ID {
			return d
		}
	}
	return nil
}

// whyLeftOut is empty for a run that can be fitted.
func (s *study) whyLeftOut(r *run) string {
	// Some drivers report what they measure, a little off the table.
	const slack, mostAway = 0.02, 0.1
	if d := s.fastestOf(r.Run); d != nil {
		away := 0.0
		for _, f := range d.Frequencies {
			if math.Abs(float64(f.KHz)/float64(r.kHz)-1) > slack {
				away += f.DurationS / r.Run.DurationS
			}
		}
		if away > mostAway {
			return fmt.Sprintf(`the clock was not at %s for %s of the time; "leadfoot doctor" looks for other limits`,
				megahertz(r.kHz), figure.Percent(away))
		}
	}
	switch {
	case r.cycles == 0:
		return "" // The caller tells a program that never collects from one that sometimes does not.
	case r.During.Joules <= 0 || r.Between.Joules <= 0:
		return "the energy during collections is not known; run the program for longer, or use a faster meter"
	case r.CollectorCPU <= 0 || r.Between.CPU <= 0:
		return "the CPU time of the collector or of the application is not known; run the program for longer"
	}
	return ""
}

// finish finds what all rounds share.
func (s *study) finish() error {
	for _, r := range s.rounds[0] {
		s.kHz = append(s.kHz, r.kHz)
	}
	repeated := len(slices.Compact(slices.Clone(s.kHz))) < len(s.kHz)
	if repeated || slices.Max(s.kHz) != slices.Max(s.steps) {
		return errors.New(`each arm must hold another clock, and one of them the top clock; use "leadfoot model"`)
	}
	var idleW, delays []float64
	for _, r := range slices.Concat(s.rounds...) {
		idleW = append(idleW, *r.Run.IdlePowerW)
		if g := r.Run.Governor; g != nil && g.WriteDelay != nil {
			delays = append(delays, cmp.Or(g.ApplyDelay, g.WriteDelay).MedianS)
		}
	}
	if s.idleW = stats.Median(idleW); len(delays) > 0 {
		s.delayS = stats.Median(delays)
	}
	return s.checkSameWork()
}

// checkSameWork refuses a program that stops after a set time. Its time would not depend on the clock, so it would
// seem to wait on memory, and every cap would seem to pay.
func (s *study) checkSameWork() error {
	const mostLess = 0.1
	sized := !s.some(func(r *run) bool { return r.garbageBytes == 0 })
	var work stats.Ratios
	for _, round := range s.rounds {
		low, top := round[0], round[len(round)-1]
		// The run may have ended just before another cycle.
		if lowCycles := low.cycles + 1; sized {
			work.Add(top.garbageBytes, low.garbageBytes*lowCycles/low.cycles)
		} else {
			work.Add(top.cycles, lowCycles)
		}
	}
	if change, _, high := work.Change(1); high < -mostLess {
		return fmt.Errorf("the program made %s less garbage at %s than at the top clock, so it did less work; "+
			"give it a fixed amount of work, and not a time to run for", figure.Percent(-change), megahertz(s.kHz[0]))
	}
	return nil
}

func (s *study) some(match func(*run) bool) bool {
	return slices.ContainsFunc(slices.Concat(s.rounds...), match)
}

// mean is over all runs.
func (s *study) mean(of func(*run) float64) (mean float64) {
	runs := slices.Concat(s.rounds...)
	for _, r := range runs {
		mean += of(r) / float64(len(runs))
	}
	return mean
}
