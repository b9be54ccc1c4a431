package compare

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/stats"
	"leadfoot/internal/text/secret"
	"leadfoot/recording"
)

// A builder makes an experiment's result. It takes the trials one at a time, and then compares the arms.
// That of a suite has one more builder for each program. Those keep the runs.
type builder struct {
	result.Experiment
	// name is that of a suite's program.
	name     string
	programs []*builder
	// arms are as the plan has them for each program, without credentials.
	arms []plan.Arm
	// base is the index of the arm named by Baseline, and against that of the arm which each is compared with.
	base    int
	against []int
	// facts holds each arm's trials by round.
	facts [][]trialFacts
	// mixedWork is set if counts of operations cannot be compared.
	mixedWork bool
	plan      *plan.Plan
	id        string
	grid      trialGrid
	replays   []trialGrid
	idleW     []float64
	// The grids and the facts have a column for each round that has a run. These
	// are the latest round and its column.
	round, column int
	// roundOf has the round of each column.
	roundOf []int
	farm    farm
	// For each arm: its runs' curves, and the seconds at each domain and kHz.
	curves [][][]result.Utilisation
	clocks []map[[2]int]float64
	// warned holds, for each code in Warnings, the arm of each run that had it.
	warned map[string][]string
}

func newBuilder(stored *plan.Plan) *builder {
	p := stored.Masked()
	e := newProgramBuilder(stored, p, plan.Program{Command: p.Command})
	e.id, e.farm = stored.ID(), farm{whole: map[int]bool{}, hosts: map[int]string{}}
	for _, program := range p.Programs {
		e.programs = append(e.programs, newProgramBuilder(stored, p, program))
	}
	return e
}

func newProgramBuilder(stored, masked *plan.Plan, program plan.Program) *builder {
	p, arms := masked, masked.CommonArms()
	e := &builder{
		Experiment: result.Experiment{
			Format: result.Format, Source: recording.NoSource, Command: append([]string{}, program.Command...),
			Load: p.Load, Shared: p.Shared, Rounds: p.Rounds, Seed: p.Seed, Budget: p.Budget,
			Trials: []result.Trial{}, Baseline: plan.Baseline, Method: newMethod(p), Live: liveOf(p),
		},
		name: program.Name, plan: stored, arms: arms, grid: make(trialGrid, len(arms)),
		curves: make([][][]result.Utilisation, len(arms)), warned: map[string][]string{},
	}
	if p.Goal != nil {
		e.AnyTime, e.Until = p.Goal.AnyTime, p.Goal.Until
	}
	if p.IsTuning() {
		e.Tuning = &result.Tuning{Limits: []result.Limit{}}
	}
	for range p.Waits {
		e.replays = append(e.replays, make(trialGrid, len(arms)))
	}
	for _, a := range arms {
		e.Arms = append(e.Arms, result.Arm{Name: a.Name, Policy: a.Policy, Env: a.Env, Command: a.Command,
			Governor: a.Governor, Control: a.Control, ControlOf: a.ControlOf})
		e.clocks, e.facts = append(e.clocks, map[[2]int]float64{}), append(e.facts, nil)
		e.against = append(e.against, max(e.armNamed(a.ComparedWith), 0))
	}
	return e
}

func (e *builder) armNamed(name string) int {
	return slices.IndexFunc(e.arms, func(a plan.Arm) bool { return a.Name == name })
}

// compareAllWith makes the named arm the baseline. The second baseline stays a check on the first.
func (e *builder) compareAllWith(name string) error {
	if e.Tuning != nil {
		return errors.New("a tuning compares only its candidate with the baseline; leave --baseline out")
	}
	if e.plan.Bench != nil {
		return errors.New("benchmarks are compared only with their revision; leave --baseline out")
	}
	base := e.armNamed(name)
	if base < 0 {
		var names []string
		for _, a := range e.arms {
			names = append(names, a.Name)
		}
		return fmt.Errorf("there is no arm %q; choose from %q", name, names)
	}
	for _, p := range append(e.members(), e) {
		p.Baseline, p.base = name, base
		for i, a := range p.arms {
			if i == base || a.Control != plan.ControlBaseline {
				p.against[i] = base
			}
		}
	}
	return nil
}

func (e *builder) beginRound(round int) {
	for _, p := range e.programs {
		p.beginRound(round)
	}
	e.round, e.column, e.roundOf = round, len(e.facts[0]), append(e.roundOf, round)
	for arm := range e.Arms {
		e.grid[arm], e.facts[arm] = append(e.grid[arm], nil), append(e.facts[arm], trialFacts{})
		for _, replay := range e.replays {
			replay[arm] = append(replay[arm], nil)
		}
	}
}

// add takes the runs in the plan's order.
func (e *builder) add(t plan.Trial, r *measure.Trial) {
	if t.Round != e.round {
		e.beginRound(t.Round)
	}
	p, arm := e.programOf(t.Arm)
	r.Round, r.Program, r.Arm, r.File = t.Round, p.name, e.Arms[arm].Name, e.plan.Path(t)
	if r.LeftOutReason, r.ShownFile = secret.Mask(r.LeftOutReason), r.File; r.Arm != e.plan.Arms[t.Arm].Name {
		r.ShownFile = plan.Pattern(t)
	}
	if len(r.Note.Figures) > 0 {
		r.LoadFigures = e.loadFigures(r.Note)
	}
	facts := trialFacts{Trial: r.Note, made: true, counts: r.LeftOutReason == "", limited: r.Limited}
	if report := r.Figures; report != nil {
		r.GCCost, facts.settings, facts.build = report.GCCost, report.GCSettingsInForce, report.Origin.Program.Digest
		facts.slowMeterS = slowMeterS(report)
	}
	if p.facts[arm][e.column] = facts; facts.counts {
		p.grid[arm][e.column] = new(r.TrialFigures)
	}
	if p.count(arm, r); p != e {
		e.count(arm, r)
	}
}

// count adds a run to the lists and the totals.
func (e *builder) count(arm int, r *measure.Trial) {
	a := &e.Arms[arm]
	e.Trials = append(e.Trials, r.Trial)
	if report := r.Figures; report != nil {
		e.Source, e.Rail, e.Board = report.Source, report.Rail, report.Board
		e.addWarnings(a.Name, report.Warnings)
		addToMethod(&e.Method, report)
	}
	if r.LeftOutReason != "" {
		a.LeftOut++
		return
	}
	a.Runs++
	if idle := r.Figures.IdlePowerW; idle != nil {
		e.idleW = append(e.idleW, *idle)
	}
	if governor := r.Figures.Governor; governor != nil {
		if governor.Policy != "stock" {
			name := governor.Policy[:strings.IndexAny(governor.Policy+":", ":,")]
			a.PolicyName = strings.ToLower(strings.TrimSpace(name))
		}
		for _, d := range governor.Domains {
			if d.PolicyKHz != nil && (a.PolicyKHz == nil || *d.PolicyKHz > *a.PolicyKHz) {
				a.PolicyKHz = d.PolicyKHz
			}
			for _, f := range d.Frequencies {
				e.clocks[arm][[2]int{d.ID, f.KHz}] += f.DurationS
			}
		}
	}
}

// addStored is like add, and leaves the trial as it is.
func (e *builder) addStored(t plan.Trial, r *storedTrial) {
	if e.add(t, new(r.Trial)); r.LeftOutReason != "" {
		return
	}
	p, arm := e.programOf(t.Arm)
	p.curves[arm] = append(p.curves[arm], r.curve)
	facts := &p.facts[arm][e.column]
	if facts.builds = r.processes.builds; len(r.processes.settings) > 0 {
		facts.settings = r.processes.settings
	}
	if e.Tuning != nil && arm == 0 && e.Arms[0].Runs == 1 {
		e.noteBaseline(r.Figures, facts.settings)
	}
	for end, replay := range r.replays {
		p.replays[end][arm][e.column] = replay
	}
}

// addWarnings keeps the first of each kind.
func (e *builder) addWarnings(arm string, warnings []recording.Warning) {
	seen := map[string]bool{}
	for _, w := range warnings {
		if e.warned[w.Code] == nil {
			e.Warnings = append(e.Warnings, recording.Warning{Code: w.Code, Message: secret.Mask(w.Message)})
		}
		if !seen[w.Code] {
			e.warned[w.Code], seen[w.Code] = append(e.warned[w.Code], arm), true
		}
	}
}

func (e *builder) finish(planned int) *result.Experiment {
	e.Complete = len(e.Trials) == planned && !e.plan.MayGrow() && !e.farm.hasBroken
	if len(e.idleW) > 0 {
		e.IdlePowerW = new(stats.Median(e.idleW))
	}
	e.conclude()
	if e.Tuning != nil {
		e.Summary = e.choose()
	} else if e.plan.Bench != nil {
		e.Summary = e.judgeBenchmarks()
	} else {
		e.Summary, e.Capping = e.summary(planned), e.cappingAnswer()
	}
	return new(e.Experiment)
}

// conclude gives the arms their means and their verdicts.
func (e *builder) conclude() {
	e.dropMixedCounts()
	for i := range e.Arms {
		a := &e.Arms[i]
		a.TrialFigures = meanFigures(e.grid[i])
		a.Utilisation, a.Frequencies = medianCurve(e.curves[i]), frequencyShares(e.clocks[i])
	}
	e.Basis = basisOf(e.plan, e.grid)
	if e.Basis = e.liveBasis(); len(e.programs) > 0 {
		e.finishPrograms()
	}
	for i := range e.Arms {
		e.Arms[i].LoadFigures = e.meanLoadFigures(i)
	}
	for i, w := range e.Warnings {
		arms := e.warned[w.Code]
		where := fmt.Sprintf("in %d of %d runs", len(arms), len(e.Trials))
		if !slices.ContainsFunc(arms, func(name string) bool { return name != arms[0] }) {
			where = fmt.Sprintf("in %s of %s", figure.Count(int64(len(arms)), "run"), arms[0])
		}
		if len(arms) < len(e.Trials) {
			e.Warnings[i].Message = where + ": " + w.Message
		}
	}
	if e.Tuning != nil {
		e.judgeTuning()
	} else {
		e.judge()
	}
	e.GCCost = e.sweepCost()
	e.compareBoards()
	e.warn()
}
