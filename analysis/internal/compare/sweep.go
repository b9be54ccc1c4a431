package compare

import (
	"maps"
	"math"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
	"leadfoot/internal/runtimes"
	"leadfoot/internal/stats"
)

// leastSpread is how far apart the arms' numbers of cycles must be, as a share of the
// baseline's. A shorter line would say little about a run with no cycles.
const leastSpread = 0.25

// sweepCost finds what collection cost the baseline from the arms that only collect more or
// less often. It is nil if the arms do not allow that.
func (e *builder) sweepCost() *result.SweepCost {
	if e.plan.Goal != nil { // The line's interval is for rounds that were fixed beforehand.
		return nil
	}
	base := &e.Arms[0]
	c := &result.SweepCost{Method: result.SweepMethod, Arms: []string{base.Name}}
	var energy, times [][]*stats.Difference
	for i := 1; i < len(e.Arms); i++ {
		differences, pairs := e.againstCycles(i, (*builder).energyMeasure)
		a := &e.Arms[i]
		if changesOnlyFrequency(base, a) && pairs >= plan.MinRounds && e.compare(asRun, 0, i, 1).Withheld == "" {
			delays, _ := e.againstCycles(i, (*builder).timeMeasure)
			c.Arms, energy, times = append(c.Arms, a.Name), append(energy, differences), append(times, delays)
		}
	}
	if energy == nil || *base.CycleCount == 0 {
		return nil
	}
	// The line is per operation if the verdicts are, and work is how many the baseline did.
	work := 1.0
	if e.Basis == result.PerOperation {
		work = *base.Operations
	}
	c.Cycles = *base.CycleCount
	line := stats.FitLine(energy)
	amount := *e.collected(&base.TrialFigures)
	rise, half := line.Rise(amount / work)
	if line.Spread < leastSpread*amount/work || math.IsNaN(half) {
		return nil
	}
	c.EnergyJ, c.LowJ, c.HighJ = rise*work, (rise-half)*work, (rise+half)*work
	c.PerCycleJ, c.Share = line.Slope*(amount/c.Cycles), c.EnergyJ / *base.EnergyJ
	if e.Basis != result.OverEqualWindow {
		c.DelayS = stats.FitLine(times).Slope * amount
	}
	if e.IdlePowerW != nil {
		c.DelayJ = new(*e.IdlePowerW * c.DelayS)
		c.WorkJ = new(c.EnergyJ - *c.DelayJ)
	}
	return c
}

// changesOnlyFrequency reports whether an arm differs from the baseline in nothing but the
// settings that decide how often the program collects.
func changesOnlyFrequency(base, a *result.Arm) bool {
	others := func(env map[string]string) map[string]string {
		env = maps.Clone(env)
		for _, s := range runtimes.Settings() {
			if s.Paces {
				delete(env, s.Variable)
			}
		}
		return env
	}
	sameProgram := slices.Equal(a.Command, base.Command) && a.Governor == base.Governor &&
		maps.Equal(others(a.Env), others(base.Env))
	return sameProgram && a.Policy == base.Policy && a.Control == ""
}

// collected is the amount of collection against which the line is drawn. Go's cycles are alike whatever
// their number. A pause of a generational collector grows with the heap, so its time is taken instead.
func (e *builder) collected(run *result.TrialFigures) *float64 {
	if e.Method.Runtime().OnlyPauses {
		return run.PausedS
	}
	return run.CycleCount
}

// againstCycles returns how an arm differed from the baseline in cycles and in a quantity,
// round by round, and in how many rounds that is known.
func (e *builder) againstCycles(arm int, quantity pairMeasure) (rounds []*stats.Difference, pairs int) {
	cycles := func(run *result.TrialFigures) *float64 {
		if e.Basis == result.PerOperation {
			return result.Quotient(e.collected(run), run.Operations)
		}
		return e.collected(run)
	}
	rounds = make([]*stats.Difference, len(e.grid[0]))
	for round, b := range e.grid[0] {
		a := e.grid[arm][round]
		if a == nil || b == nil {
			continue
		}
		if v := []*float64{cycles(a), cycles(b), quantity(e, a, b), quantity(e, b, a)}; !slices.Contains(v, nil) {
			rounds[round], pairs = &stats.Difference{X: *v[0] - *v[1], Y: *v[2] - *v[3]}, pairs+1
		}
	}
	return rounds, pairs
}
