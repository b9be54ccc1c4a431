package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/secret"
	"leadfoot/recording"
)

// AnalyzeExperiment computes the figures of the experiment in dir, finished or
// not, from its plan and its recordings. A run that does not count is listed
// with the reason. Credentials are masked. Under sudo, the folder is read with
// the rights of the user who called it.
func AnalyzeExperiment(dir string) (e *Experiment, err error) {
	err = caller.Do(func() error {
		e, err = readExperiment(dir)
		return err
	})
	return e, err
}

func readExperiment(dir string) (*Experiment, error) {
	p, err := plan.Read(dir)
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	g, id := newGathering(p), p.ID()
	read := func(name string, t plan.Trial) (*trialReading, error) {
		f, err := recording.Open(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		defer f.Close() //nolint:errcheck // It is only read.
		r, err := readTrial(f, p.KeepThrottled)
		if err != nil {
			return nil, err
		}
		sameArm := r.note.Arm == p.Arms[t.Arm].Name || r.note.Arm == g.Arms[t.Arm].Name
		if (r.note.Plan != id || !sameArm || r.note.Round != t.Round) && len(f.Damage) == 0 {
			return nil, errOtherRun
		}
		return r, nil
	}
	for _, t := range p.Stored(files) {
		r, err := read(p.Path(t), t)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case errors.Is(err, fs.ErrPermission), errors.Is(err, recording.ErrNewerFormat):
			return nil, err
		case errors.Is(err, errOtherRun):
			r = &trialReading{Trial: Trial{LeftOutReason: err.Error()}}
		case err != nil:
			cause := strings.TrimPrefix(err.Error(), filepath.Join(dir, p.Path(t))+": ")
			r = &trialReading{Trial: Trial{LeftOutReason: fmt.Sprintf("the recording cannot be used (%s); %s", cause, runAgain)}}
		case r.note.Failure != "":
			if _, err := os.Lstat(filepath.Join(dir, p.OutputPath(t))); err == nil {
				r.OutputFile = p.OutputPath(t)
			}
		}
		if g.add(t, r); r.LeftOutReason != "" {
			continue
		}
		for end, wait := range p.Waits {
			// A replay that cannot be read costs its end of the range a round.
			if replay, err := read(p.ReplayPath(t, wait), t); err == nil && replay.LeftOutReason == "" {
				g.replays[end][t.Arm][g.column] = new(replay.TrialFigures)
			}
		}
	}
	return g.finish(p.Runs()), nil
}

var errOtherRun = errors.New("the recording is not this run of this plan; move it away, and " + runAgain)

// A gathering is an experiment whose runs are being read, one at a time.
type gathering struct {
	Experiment
	plan    *plan.Plan
	grid    trialGrid
	replays []trialGrid
	idleW   []float64
	// The grids and the facts have a column for each round that has a run. These
	// are the latest round and its column.
	round, column int
	// For each arm: its runs' curves, and the seconds at each domain and kHz.
	curves [][][]Utilisation
	clocks []map[[2]int]float64
	// warned holds, for each code in Warnings, the arm of each run that had it.
	warned map[string][]string
}

func newGathering(stored *plan.Plan) *gathering {
	p := stored.Masked()
	g := &gathering{
		Experiment: Experiment{
			Format: reportFormat, Source: recording.NoSource, Command: p.Command, Load: p.Load, Shared: p.Shared,
			Rounds: p.Rounds, Seed: p.Seed, Budget: p.Budget, Trials: []Trial{},
		},
		plan: stored, grid: make(trialGrid, len(p.Arms)),
		curves: make([][][]Utilisation, len(p.Arms)), warned: map[string][]string{},
	}
	for range p.Waits {
		g.replays = append(g.replays, make(trialGrid, len(p.Arms)))
	}
	for _, a := range p.Arms {
		g.Arms = append(g.Arms, Arm{Name: a.Name, Policy: a.Policy, Env: a.Env, Command: a.Command, Control: a.Control, ControlOf: a.ControlOf})
		g.clocks, g.facts = append(g.clocks, map[[2]int]float64{}), append(g.facts, nil)
	}
	return g
}

func (g *gathering) beginRound(round int) {
	g.round, g.column = round, len(g.facts[0])
	for arm := range g.Arms {
		g.grid[arm], g.facts[arm] = append(g.grid[arm], nil), append(g.facts[arm], trialFacts{})
		for _, replay := range g.replays {
			replay[arm] = append(replay[arm], nil)
		}
	}
}

// add takes the runs in the plan's order.
func (g *gathering) add(t plan.Trial, r *trialReading) {
	if t.Round != g.round {
		g.beginRound(t.Round)
	}
	a := &g.Arms[t.Arm]
	r.Round, r.Arm, r.File = t.Round, a.Name, g.plan.Path(t)
	if r.LeftOutReason, r.shownFile = secret.Mask(r.LeftOutReason), r.File; a.Name != g.plan.Arms[t.Arm].Name {
		r.shownFile = plan.Pattern(t)
	}
	g.Trials = append(g.Trials, r.Trial)
	g.facts[t.Arm][g.column] = trialFacts{
		Trial: r.note, counts: r.LeftOutReason == "", limited: r.limited, settings: r.settings, build: r.build,
	}
	if report := r.report; report != nil {
		g.Source, g.Rail, g.Board = report.Source, report.Rail, report.Board
		g.addWarnings(a.Name, report.Warnings)
	}
	if r.LeftOutReason != "" {
		a.LeftOut++
		return
	}
	a.Runs++
	g.grid[t.Arm][g.column] = new(r.TrialFigures)
	g.curves[t.Arm] = append(g.curves[t.Arm], r.utilisation())
	if idle := r.report.IdlePowerW; idle != nil {
		g.idleW = append(g.idleW, *idle)
	}
	if governor := r.report.Governor; governor != nil {
		if governor.Policy != "stock" {
			a.PolicyName = strings.ToLower(strings.TrimSpace(governor.Policy[:strings.IndexAny(governor.Policy+":", ":,")]))
		}
		for _, d := range governor.Domains {
			if d.PolicyKHz != nil && (a.PolicyKHz == nil || *d.PolicyKHz > *a.PolicyKHz) {
				a.PolicyKHz = d.PolicyKHz
			}
			for _, f := range d.Frequencies {
				g.clocks[t.Arm][[2]int{d.ID, f.KHz}] += f.DurationS
			}
		}
	}
}

// addWarnings keeps the first of each kind.
func (g *gathering) addWarnings(arm string, warnings []recording.Warning) {
	seen := map[string]bool{}
	for _, w := range warnings {
		if g.warned[w.Code] == nil {
			g.Warnings = append(g.Warnings, recording.Warning{Code: w.Code, Message: secret.Mask(w.Message)})
		}
		if !seen[w.Code] {
			g.warned[w.Code], seen[w.Code] = append(g.warned[w.Code], arm), true
		}
	}
}

func (g *gathering) finish(planned int) *Experiment {
	e := &g.Experiment
	e.Complete = len(e.Trials) == planned
	g.dropMixedCounts()
	if len(g.idleW) > 0 {
		e.IdlePowerW = new(medianOf(g.idleW))
	}
	for i := range e.Arms {
		a := &e.Arms[i]
		a.TrialFigures, a.Utilisation, a.Frequencies = meanFigures(g.grid[i]), medianCurve(g.curves[i]), frequencyShares(g.clocks[i])
	}
	for i, w := range e.Warnings {
		arms := g.warned[w.Code]
		where := fmt.Sprintf("in %d of %d runs", len(arms), len(e.Trials))
		if !slices.ContainsFunc(arms, func(name string) bool { return name != arms[0] }) {
			where = fmt.Sprintf("in %s of %s", figure.Count(int64(len(arms)), "run"), arms[0])
		}
		if len(arms) < len(e.Trials) {
			e.Warnings[i].Message = where + ": " + w.Message
		}
	}
	e.judge(g.plan, g.grid, g.replays)
	e.Summary = e.summary(planned)
	e.warn()
	return e
}

// all lists the figures in the order of trialColumns.
func (f *TrialFigures) all() []**float64 {
	return []**float64{
		&f.EnergyJ, &f.TimeS, &f.EnergyDelayJS, &f.Operations, &f.EnergyPerOperationJ, &f.CycleCount, &f.PausedS,
		&f.LongestPauseS, &f.HeapVolumeMiB2, &f.PeakMemoryBytes, &f.Migrations, &f.ContextSwitches, &f.CollectorCPI,
	}
}

var trialColumns = []string{
	"energy_j", "time_s", "energy_delay_js", "operations", "energy_per_operation_j", "cycle_count", "paused_s",
	"longest_pause_s", "heap_volume_mib2", "peak_memory_bytes", "migrations", "context_switches", "collector_cpi",
}

func meanFigures(runs []*TrialFigures) (mean TrialFigures) {
	for i, field := range mean.all() {
		var values []*float64
		for _, run := range runs {
			if run != nil {
				values = append(values, *run.all()[i])
			}
		}
		*field = meanOfKnown(values)
	}
	values := map[TrialMetric][]*float64{}
	for _, run := range runs {
		for i := 0; run != nil && i < len(run.Metrics); i++ {
			key := run.Metrics[i].key()
			if values[key] == nil {
				mean.Metrics = append(mean.Metrics, key)
			}
			values[key] = append(values[key], run.Metrics[i].Value)
		}
	}
	for i, key := range mean.Metrics {
		mean.Metrics[i].Value = meanOfKnown(values[key])
	}
	return mean
}

// key is what the same metric of another run has too.
func (m TrialMetric) key() TrialMetric {
	m.Value = nil
	return m
}

func medianOf(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// medianCurve ends at the longest window that fits in every run.
func medianCurve(curves [][]Utilisation) []Utilisation {
	median := []Utilisation{}
	for i, window := range utilisationWindowsS {
		var pauses, marking []float64
		for _, curve := range curves {
			if i >= len(curve) {
				return median
			}
			if pauses = append(pauses, curve[i].Pauses); curve[i].Marking != nil {
				marking = append(marking, *curve[i].Marking)
			}
		}
		if len(pauses) == 0 {
			break
		}
		u := Utilisation{WindowS: window, Pauses: medianOf(pauses)}
		if len(marking) > len(pauses)/2 {
			u.Marking = new(medianOf(marking))
		}
		median = append(median, u)
	}
	return median
}

func frequencyShares(seconds map[[2]int]float64) []FrequencyShare {
	keys := slices.SortedFunc(maps.Keys(seconds), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
	total, shares := map[int]float64{}, []FrequencyShare{}
	for _, key := range keys {
		total[key[0]] += seconds[key]
	}
	for _, key := range keys {
		shares = append(shares, FrequencyShare{key[0], key[1], seconds[key] / total[key[0]]})
	}
	return shares
}
