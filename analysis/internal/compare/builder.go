package compare

import (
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
type builder struct {
	result.Experiment
	// facts holds each arm's trials by round.
	facts [][]trialFacts
	// mixedWork is set if counts of operations cannot be compared.
	mixedWork bool
	plan      *plan.Plan
	grid      trialGrid
	replays   []trialGrid
	idleW     []float64
	// The grids and the facts have a column for each round that has a run. These
	// are the latest round and its column.
	round, column int
	// For each arm: its runs' curves, and the seconds at each domain and kHz.
	curves [][][]result.Utilisation
	clocks []map[[2]int]float64
	// warned holds, for each code in Warnings, the arm of each run that had it.
	warned map[string][]string
}

func newBuilder(stored *plan.Plan) *builder {
	p := stored.Masked()
	e := &builder{
		Experiment: result.Experiment{
			Format: result.Format, Source: recording.NoSource, Command: p.Command, Load: p.Load, Shared: p.Shared,
			Rounds: p.Rounds, Seed: p.Seed, Budget: p.Budget, Trials: []result.Trial{},
		},
		plan: stored, grid: make(trialGrid, len(p.Arms)),
		curves: make([][][]result.Utilisation, len(p.Arms)), warned: map[string][]string{},
	}
	for range p.Waits {
		e.replays = append(e.replays, make(trialGrid, len(p.Arms)))
	}
	for _, a := range p.Arms {
		e.Arms = append(e.Arms, result.Arm{Name: a.Name, Policy: a.Policy, Env: a.Env, Command: a.Command,
			Governor: a.Governor, Control: a.Control, ControlOf: a.ControlOf})
		e.clocks, e.facts = append(e.clocks, map[[2]int]float64{}), append(e.facts, nil)
	}
	return e
}

func (e *builder) beginRound(round int) {
	e.round, e.column = round, len(e.facts[0])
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
	a := &e.Arms[t.Arm]
	r.Round, r.Arm, r.File = t.Round, a.Name, e.plan.Path(t)
	if r.LeftOutReason, r.ShownFile = secret.Mask(r.LeftOutReason), r.File; a.Name != e.plan.Arms[t.Arm].Name {
		r.ShownFile = plan.Pattern(t)
	}
	if r.Figures != nil {
		r.GCCost = r.Figures.GCCost
	}
	e.Trials = append(e.Trials, r.Trial)
	e.facts[t.Arm][e.column] = trialFacts{
		Trial: r.Note, counts: r.LeftOutReason == "", limited: r.Limited,
	}
	if report := r.Figures; report != nil {
		facts := &e.facts[t.Arm][e.column]
		facts.settings, facts.build = report.GCSettingsInForce, report.Origin.Program.Digest
		e.Source, e.Rail, e.Board = report.Source, report.Rail, report.Board
		e.addWarnings(a.Name, report.Warnings)
	}
	if r.LeftOutReason != "" {
		a.LeftOut++
		return
	}
	a.Runs++
	e.grid[t.Arm][e.column] = new(r.TrialFigures)
	e.curves[t.Arm] = append(e.curves[t.Arm], r.Utilisation())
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
				e.clocks[t.Arm][[2]int{d.ID, f.KHz}] += f.DurationS
			}
		}
	}
}

// addProcesses completes the run that was last added to an arm.
func (e *builder) addProcesses(arm int, p processFacts) {
	facts := &e.facts[arm][e.column]
	if facts.builds = p.builds; len(p.settings) > 0 {
		facts.settings = p.settings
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
	e.Complete = len(e.Trials) == planned
	e.dropMixedCounts()
	if len(e.idleW) > 0 {
		e.IdlePowerW = new(stats.Median(e.idleW))
	}
	for i := range e.Arms {
		a := &e.Arms[i]
		a.TrialFigures = meanFigures(e.grid[i])
		a.Utilisation, a.Frequencies = medianCurve(e.curves[i]), frequencyShares(e.clocks[i])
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
	e.judge()
	e.GCCost = e.sweepCost()
	e.Summary = e.summary(planned)
	e.warn()
	return new(e.Experiment)
}
