package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/plan"
	"leadfoot/internal/stats"
	"leadfoot/internal/text/quantity"
)

// A search estimates, from all runs so far, each setting's energy and its chance of keeping to the limits.
type search struct {
	harness.ExperimentSoFar
	// options starts with the baseline.
	options []*option
	byName  map[string]*option
	// gcShare is the part of the baseline's energy that collection costs.
	gcShare float64
	energy  *stats.Surface
	// best is the option to confirm if the search ends now, or nil.
	best *option
}

// An option is a setting with what the runs say of it.
type option struct {
	setting
	runs int
	// chance is that of keeping to all limits. It is zero for a setting that must not be proposed.
	chance float64
}

func newSearch(so harness.ExperimentSoFar) *search {
	e := so.Results
	isFirst := func(t analysis.Trial) bool { return t.Arm == plan.Baseline && t.LeftOutReason == "" }
	first := &e.Trials[slices.IndexFunc(e.Trials, isFirst)]
	s := &search{ExperimentSoFar: so, byName: map[string]*option{}, gcShare: 0.1}
	if base := e.Arms[0]; base.GCCost != nil {
		s.gcShare = min(max(base.GCCost.EnergyJ / *base.EnergyJ, 0.01), 0.9)
	}
	for _, setting := range settingsOf(so, first) {
		o := &option{setting: setting, chance: 1}
		s.options, s.byName[o.arm.Name] = append(s.options, o), o
	}
	s.ruleOut(first)
	s.energy = s.fit(s.cost, 0.07, 0.02, func(t *analysis.Trial) *float64 {
		return logOf(e.BasisEnergy(&t.TrialFigures))
	})
	s.weighFailures()
	for _, l := range e.Tuning.Limits {
		s.weigh(&l)
	}
	s.findBest()
	return s
}

// leastCycles is how often a service must collect under its load. A heap that does not fill in that time has only
// put the work off, and has not reached its peak.
const leastCycles = 2

// ruleOut counts each option's runs, and drops the options that are not safe or have had a bad run.
func (s *search) ruleOut(first *analysis.Trial) {
	var lives []float64
	for _, t := range s.Results.Trials {
		if t.LiveHeapBytes != nil {
			lives = append(lives, *t.LiveHeapBytes)
		}
		if o := s.byName[t.Arm]; o != nil {
			if o.runs++; s.isBad(&t) {
				o.chance = 0
			}
		}
	}
	// One stall of the machine can double a service's live heap with waiting requests, so the largest is passed over.
	live, had := stats.Quantile(lives, 0.75), rejected(s.Plan)
	for _, o := range s.options {
		putsOff := isService(s.Plan) && o.collection < 1 && o.collection*orZero(first.CycleCount) < leastCycles
		if o.mostLiveBytes > 0 && live > o.mostLiveBytes || putsOff || had[o.arm.Name] {
			o.chance = 0
		}
	}
}

// isBad reports whether a run failed, collected without rest, or broke a limit that has no near misses.
func (s *search) isBad(t *analysis.Trial) bool {
	if t.LeftOutReason != "" || t.IsCramped() && !s.Results.Arms[0].IsCramped() {
		return true
	}
	return slices.ContainsFunc(s.Results.Tuning.Limits, func(l analysis.Limit) bool {
		x := l.Of(&t.TrialFigures, s.Results.Basis)
		return isPassOrFail(&l) && x != nil && !l.Allows(*x)
	})
}

// isPassOrFail is true of limits such as no errors, or 100% success.
func isPassOrFail(l *analysis.Limit) bool {
	return !l.IsSlowdown() && (l.Value <= 0 || l.Unit == quantity.Fraction)
}

// cost is the known shape of the logarithm of energy: the collector's share of it goes with its work.
func (s *search) cost(o *option) stats.Point {
	ratio := 1 + s.gcShare*(o.collection-1)
	doubt := (0.5*s.gcShare + 0.02) * (o.collection - 1) / ratio
	return stats.Point{Place: o.place, Expected: math.Log(ratio), Doubt: doubt}
}

// duration is like cost for a batch job's time, most of which stretches at a slower clock. A service's load is
// expected to take as long as before.
func (s *search) duration(o *option) stats.Point {
	const stretching = 0.7
	if s.Plan.Load != "" {
		return shapeless(o)
	}
	slower := *o
	slower.collection *= math.Exp(stretching * o.gcSlowness)
	p := s.cost(&slower)
	p.Expected += stretching * o.slowness
	return p
}

// memory doubts the part that is not the heap, which matters less in a larger whole.
func memory(o *option) stats.Point {
	p := stats.Point{Place: o.place, Expected: math.Log(o.memory)}
	if o.mostLiveBytes > 0 {
		p.Doubt = 0.1 / o.memory
	}
	return p
}

// latency is expected to rise if the collector works more, and not to fall if it works less.
func latency(o *option) stats.Point {
	return stats.Point{Place: o.place, Expected: max(math.Log(o.collection), 0) / 2}
}

func shapeless(o *option) stats.Point { return stats.Point{Place: o.place} }

func logOf(x *float64) *float64 {
	if x == nil || *x <= 0 {
		return nil
	}
	return new(math.Log(*x))
}

// fit returns the surface of a quantity, for which a trial gives nil if it does not know it. Without any such trial,
// the surface is flat at zero.
func (s *search) fit(shape func(*option) stats.Point, effect, noise float64,
	of func(*analysis.Trial) *float64,
) *stats.Surface {
	var samples []stats.Sample
	for _, t := range s.Results.Trials {
		if o := s.byName[t.Arm]; o != nil && t.LeftOutReason == "" && of(&t) != nil {
			samples = append(samples, stats.Sample{Point: shape(o), Value: *of(&t)})
		}
	}
	if samples == nil {
		samples = []stats.Sample{{Point: shape(s.options[0])}}
	}
	return stats.FitSurface(samples, effect, noise)
}

// weighFailures lowers the chances of the settings near those that had a bad run.
func (s *search) weighFailures() {
	var samples []stats.Sample
	for _, t := range s.Results.Trials {
		if o := s.byName[t.Arm]; o != nil && s.isBad(&t) {
			samples = append(samples, stats.Sample{Point: shapeless(o), Value: 1})
		} else if o != nil {
			samples = append(samples, stats.Sample{Point: shapeless(o), Value: -1})
		}
	}
	if slices.ContainsFunc(samples, func(sample stats.Sample) bool { return sample.Value > 0 }) {
		surface := stats.FitSurface(samples, 0.7, 0.4)
		s.lowerChances(func(o *option) (float64, float64) { return surface.At(shapeless(o)) }, 0, surface.Noise()/2)
	}
}

// weigh lowers each option's chance by that of failing a limit when it is confirmed.
func (s *search) weigh(l *analysis.Limit) {
	// A single run must keep to the limit, so the mean must be about two deviations inside it.
	const deviations, unsure = 2.2, 0.7
	if isPassOrFail(l) {
		return
	}
	value := func(t *analysis.Trial) *float64 { return l.Of(&t.TrialFigures, s.Results.Basis) }
	if l.IsSlowdown() {
		surface := s.fit(s.duration, 0.1, 0.025, func(t *analysis.Trial) *float64 { return logOf(value(t)) })
		from, rounds := surface.From(s.duration(s.options[0])), s.roundsToConfirm()
		sd := surface.Noise() * math.Sqrt(2/float64(rounds))
		s.lowerChances(func(o *option) (float64, float64) { return from(s.duration(o)) },
			math.Log1p(l.Value)-deviations*sd, sd)
		return
	}
	shape, effect, noise, spare, farthest := shapeless, 0.3, 0.1, 0.0, 1.0
	switch {
	case l.Name == plan.MemoryLimit:
		// A longer run reaches a little higher than a trial does.
		shape, effect, noise, spare, farthest = memory, 0.03, 0.01, 0.015, 10
	case l.Name == plan.TimeLimit:
		shape, effect, noise, farthest = s.duration, 0.1, 0.025, 10
	case l.Unit == quantity.Seconds && !l.AtLeast:
		shape = latency
	}
	surface := s.fit(shape, effect, noise, func(t *analysis.Trial) *float64 {
		if value(t) == nil {
			return nil
		}
		beyond := math.Log(max(*value(t), 0) / l.Value)
		if l.AtLeast {
			beyond = -beyond
		}
		// A latency can jump a thousandfold. How far it is from the limit then says nothing of other settings.
		return new(min(max(beyond, -farthest), farthest))
	})
	limit, limitSD := -spare-deviations*surface.Noise(), unsure*surface.Noise()
	if l.Name != plan.MemoryLimit && len(s.Results.Trials) < leastSearchRuns {
		// A few runs cannot tell a stall of the machine from a limit that is out of reach.
		limitSD = max(limitSD, 3*effect/float64(1+len(s.Results.Trials)/4))
	}
	s.lowerChances(func(o *option) (float64, float64) { return surface.At(shape(o)) }, limit, limitSD)
}

func (s *search) roundsToConfirm() int {
	all := float64(len(s.Results.Trials) + s.RunsLeft)
	return min(max(min(int(all*(1-searchShare)), s.RunsLeft)/2, plan.MinRounds), mostConfirmRounds)
}

// leastChance is that below which a setting is neither tried nor confirmed.
const leastChance = 0.01

// lowerChances multiplies each option's chance by that of a quantity being below a limit, which is itself unsure.
func (s *search) lowerChances(estimate func(*option) (value, sd float64), limit, limitSD float64) {
	for _, o := range s.options[1:] {
		if o.chance >= leastChance {
			value, sd := estimate(o)
			o.chance *= distuv.UnitNormal.CDF((limit - value) / math.Hypot(sd, limitSD))
		}
	}
}

// burden is what an option must save, as a share of the energy, to be worth more memory and more to set up.
func (s *search) burden(o *option) float64 {
	burden := 0.003*max(math.Log2(o.memory), 0) + 0.001*float64(len(o.arm.Env))
	if o.arm.Policy != "" { // It needs Leadfoot and root beside the program, so luck alone must not bring it in.
		burden += 0.003 + s.energy.Noise()/4
	}
	return burden
}

// findBest takes the greatest expected saving. If the baseline breaks a limit, keeping to it is worth most of all.
func (s *search) findBest() {
	from, most := s.energy.From(s.cost(s.options[0])), 0.0
	for _, o := range s.options[1:] {
		if o.chance < leastChance {
			continue
		}
		change, _ := from(s.cost(o))
		saving := -change - s.burden(o)
		if s.Results.Tuning.BrokenByBaseline() != nil {
			saving += 0.5
		}
		// Where nothing saves, the setting that comes nearest shows the user so.
		if worth := o.chance * max(saving, 1e-4*math.Exp(20*min(saving, 0))); worth > most {
			s.best, most = o, worth
		}
	}
}

// mostRepeats ends the runs of a setting that saves much and is too near a limit for any number of runs to tell.
const mostRepeats = 4

// next returns the arms of the next round of the search, or none if more runs promise too little and need not be
// made. It tries the setting that is expected to gain most over the best, which may be one about which little is
// known. The best and the baseline also run until they have two runs.
func (s *search) next(mustGoOn bool) (arms []plan.Arm) {
	if s.best == nil {
		return nil
	}
	most := 0.0005
	if mustGoOn {
		most = 0
	}
	var chosen *option
	from := s.energy.From(s.cost(s.best))
	for _, o := range s.options[1:] {
		if o.chance < leastChance || o == s.best {
			continue
		}
		change, sd := from(s.cost(o))
		z := (s.burden(s.best) - s.burden(o) - change) / sd
		gain := sd * (z*distuv.UnitNormal.CDF(z) + distuv.UnitNormal.Prob(z))
		// One more run of a setting that is already known teaches little.
		gain *= o.chance * sd / math.Hypot(sd, s.energy.Noise())
		if gain > most && o.runs < mostRepeats {
			chosen, most = o, gain
		}
	}
	if s.best.runs < 1 || s.best.runs < 2 && (chosen == nil || s.best.chance < 0.9) {
		arms = append(arms, s.best.arm)
	}
	if chosen != nil {
		arms = append(arms, chosen.arm)
	}
	// A slowdown is known no better than the baseline's time.
	base, wanted := s.options[0], 2
	if s.Plan.Load == "" && chosen != nil {
		wanted = max(wanted, chosen.runs+2)
	}
	if base.runs < wanted && len(s.Results.Arms) > 3 {
		arms = append(arms, base.arm)
	}
	return arms
}

// confirmation returns the first round that confirms the best option, or no round if there is none.
func (s *search) confirmation() plan.Round {
	if s.best == nil {
		return plan.Round{}
	}
	return plan.Round{Arms: []plan.Arm{s.options[0].arm, s.best.arm}, Purpose: plan.Confirm}
}
