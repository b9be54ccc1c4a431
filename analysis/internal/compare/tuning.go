package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/quantity"
)

// judgeTuning stands in for judge. The search picked its candidate for looking best, which is partly luck. So the
// candidate is judged only on the rounds that followed, and no other arm is judged at all.
func (e *builder) judgeTuning() {
	t, stage := e.Tuning, e.plan.StageOf(e.Rounds)
	e.Best, t.Problem = e.Baseline, e.baselineProblem()
	e.setLimits()
	if stage.Purpose != plan.Confirm {
		return
	}
	arm, fresh := stage.Arms[len(stage.Arms)-1], e.from(stage.FirstRound)
	a := &e.Arms[arm]
	t.Candidate, t.Rounds = a.Name, fresh.roundsOfBoth(0, arm)
	a.Comparison, a.ComparedWith = fresh.compare(asRun, 0, arm, 1), e.Baseline
	a.FigureChanges = fresh.figureChanges(0, arm, 1)
	if e.Basis != result.PerOperation {
		a.EqualWindow = fresh.equalWindow(0, arm, 1)
	}
	if t.Rejected = fresh.whyUnfair(0, arm); a.IsCramped() && !e.Arms[0].IsCramped() {
		t.Rejected = "it leaves so little room above the live heap that the collector hardly rests"
	}
	for i := range t.Limits {
		l := &t.Limits[i]
		if l.IsSlowdown() {
			l.Candidate = slowdownKeeping(l, &a.Comparison)
		} else {
			l.Candidate = fresh.keeping(l, arm)
		}
		if k := l.Candidate; k != nil && (k.Beyond > max(k.Runs/runsPerMiss, 1) || k.State == result.Broken) {
			t.Rejected = cmp.Or(t.Rejected, "it broke the limit of "+l.Words())
		}
	}
}

// from returns a builder that has only the runs of a round and of those after it.
func (e *builder) from(round int) *builder {
	later, column := *e, 0
	for i, t := range e.Trials {
		if t.Round < round && (i == 0 || t.Round != e.Trials[i-1].Round) {
			column++
		}
	}
	later.grid, later.facts = slices.Clone(e.grid), slices.Clone(e.facts)
	for arm := range e.Arms {
		later.grid[arm], later.facts[arm] = e.grid[arm][column:], e.facts[arm][column:]
	}
	return &later
}

func (e *builder) baselineProblem() string {
	base := &e.Arms[0]
	switch {
	case base.Runs == 0 && base.LeftOut >= plan.MinRounds:
		return "no run of the baseline counts, because " + e.Trials[0].LeftOutReason
	case base.Runs > 0 && base.EnergyJ == nil:
		return "the energy of the runs is not known; name a meter, or use --board sim:pi4"
	}
	return ""
}

// whyNotChosen returns nothing if the candidate is to be the choice.
func (e *builder) whyNotChosen(a *result.Arm) string {
	t := e.Tuning
	if why := cmp.Or(t.Rejected, a.Withheld); why != "" {
		return why
	}
	switch {
	case t.BrokenByBaseline() != nil:
	case a.Verdict == result.Costs:
		return "it costs energy"
	case a.Verdict != result.Saves:
		return "it is not shown to save energy"
	}
	for _, l := range t.Limits {
		if l.Candidate == nil || l.Candidate.State != result.Kept {
			return "it is not shown to keep to the limit of " + l.Words()
		}
	}
	return ""
}

// choose makes the choice of a tuning, and returns its summary. There is no choice if even the baseline will not do.
func (e *builder) choose() string {
	t, lead, keep := e.Tuning, result.OnBoard(e.Source), "Keep what you have."
	broken := t.BrokenByBaseline()
	switch {
	case t.Problem != "":
		return "No choice: " + t.Problem + "."
	case !e.Complete:
		return fmt.Sprintf("No choice yet, after %s.", figure.Count(int64(len(e.Trials)), "run"))
	case broken != nil:
		keep = "No setting was found that keeps to the limits. " + broken.BaselineSentence()
	default:
		e.Choice = e.choiceOf(&e.Arms[0])
	}
	if t.Candidate == "" {
		return lead + keep + " " + e.whyNoCandidate() + e.doubtOfBaseline()
	}
	a := &e.Arms[e.armNamed(t.Candidate)]
	change := fmt.Sprintf("%s by %s", e.Basis.Words(), a.EnergyChange)
	if why := e.whyNotChosen(a); why != "" {
		if a.EnergyChange != nil {
			why += ". It changes " + change
		}
		return fmt.Sprintf("%s%s The best of the search was %s, but %s.", lead, keep, a.Name, why) + e.doubtOfBaseline()
	}
	e.Choice, e.Best = e.choiceOf(a), a.Name
	summary := fmt.Sprintf("%sUse %s. It changes %s, and keeps to the limits.", lead, a.Name, change)
	if broken != nil {
		summary += " " + broken.BaselineSentence()
	}
	return summary
}

// doubtOfBaseline ends the advice to keep a baseline that is at the edge of a limit. Otherwise it is empty.
func (e *builder) doubtOfBaseline() string {
	t := e.Tuning
	isUnsure := func(l result.Limit) bool {
		return l.Baseline != nil && l.Baseline.State == result.Unsure && l.Baseline.Runs >= plan.MinRounds
	}
	i := slices.IndexFunc(t.Limits, isUnsure)
	if i < 0 || t.BrokenByBaseline() != nil {
		return ""
	}
	doubt := " " + t.Limits[i].UnsureSentence()
	if k := t.Limits[i].Candidate; k != nil && k.State == result.Kept && t.Rejected == "" {
		doubt += " If that limit matters most, use " + t.Candidate + ", which keeps to it."
	}
	return doubt
}

func (e *builder) whyNoCandidate() string {
	switch base, broken := &e.Arms[0], e.Tuning.BrokenByBaseline(); {
	case broken != nil && broken.Name == plan.MemoryLimit && base.LiveHeapBytes != nil:
		return fmt.Sprintf("Its live heap is %s. Raise the limit.", result.InUnit(*base.LiveHeapBytes, quantity.Bytes))
	case len(e.Arms) == 1:
		return "The program has no setting that Leadfoot can try here."
	}
	return "No other setting is likely to keep to the limits."
}

func (e *builder) choiceOf(a *result.Arm) *result.Choice {
	c := &result.Choice{Name: a.Name, Env: map[string]string{}}
	c.Policy = cmp.Or(a.Policy, e.sharedValue("policy"), "stock")
	if maps.Copy(c.Env, a.Env); a.EnergyChange != nil {
		c.EnergyChange = *a.EnergyChange
	}
	if e.plan.BatteryWh == 0 {
		return c
	}
	// A board that is done sooner still draws its idle power until the next piece of work.
	watts, change := *e.Arms[0].EnergyJ / *e.Arms[0].TimeS, c.EnergyChange
	if w := a.EqualWindow; w != nil {
		watts, change = w.BaselineEnergyJ/w.WindowS, w.EnergyChange
	}
	hours := e.plan.BatteryWh / watts
	gained := func(change float64) float64 { return hours/(1+change) - hours }
	c.Battery = &result.Battery{CapacityWh: e.plan.BatteryWh, BaselineH: hours,
		GainedH: gained(change.Estimate), LowH: gained(change.High), HighH: gained(change.Low)}
	return c
}

// noteBaseline keeps what the search needs to know of the baseline's first run.
func (e *builder) noteBaseline(r *result.Run, settings map[string]string) {
	if r.Runtime != nil {
		e.Tuning.Runtime = *r.Runtime
	}
	if len(r.Processes) > 0 {
		byCycles := func(a, b result.Process) int { return cmp.Compare(a.Cycles, b.Cycles) }
		e.Tuning.Program = slices.MaxFunc(r.Processes, byCycles).Program
	}
	e.Tuning.Settings = settings
}
