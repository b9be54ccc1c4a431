package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// String gives the change as in "-3.1% (-4.0% to -2.2%)", or "-" for nil.
func (c *Change) String() string {
	if c == nil {
		return "-"
	}
	return fmt.Sprintf("%+.*f%% (%+.*f%% to %+.*f%%)", c.digits(), 100*c.Estimate, c.digits(), 100*c.Low, c.digits(), 100*c.High)
}

// digits is the number of decimals that show an interval's width, and which
// side of zero it is on.
func (c *Change) digits() int {
	if min(math.Abs(c.Low), math.Abs(c.High), c.High-c.Low) < 0.001 {
		return 2
	}
	return 1
}

// words names the energy that is compared, as in "energy to finish".
func (b Basis) words() string {
	switch b {
	case PerOperation:
		return "energy per operation"
	case OverEqualWindow:
		return "energy over the same time"
	}
	return "energy to finish"
}

// summary tells of the best arm, or else of the one that comes nearest to it.
func (e *Experiment) summary(planned int) string {
	var judged []Arm
	for _, a := range e.Arms[1:] {
		if a.Withheld == "" && a.TimeChange != nil && a.Control != plan.ControlBaseline {
			judged = append(judged, a)
		}
	}
	switch {
	case !e.Complete:
		return fmt.Sprintf("No verdict yet: %d of %d runs are done.", len(e.Trials), planned)
	case len(judged) == 0:
		return fmt.Sprintf("No verdict: %s.", cmp.Or(e.Arms[1].Withheld, "no arm could be compared"))
	}
	rank := func(a Arm) float64 {
		switch {
		case a.Name == e.Best:
			return math.Inf(-1)
		case a.Verdict == Saves:
			return a.EnergyChange.Estimate - 1
		}
		return a.EnergyChange.Estimate
	}
	a := slices.MinFunc(judged, func(a, b Arm) int { return cmp.Compare(rank(a), rank(b)) })
	figures := fmt.Sprintf("%s %s, time %s", e.Basis.words(), a.EnergyChange, a.TimeChange)
	var s string
	switch {
	case a.Name == e.Best:
		s = fmt.Sprintf("%s saves energy and is the best arm within a %.3g%% slowdown: %s.", a.Name, 100*e.Budget, figures)
	case a.Verdict == Saves:
		s = fmt.Sprintf("%s saves energy, but no arm that saves is surely within a %.3g%% slowdown: %s.", a.Name, 100*e.Budget, figures)
	case len(judged) > 1:
		s = fmt.Sprintf("No arm is shown to save energy. The nearest is %s: %s.", a.Name, figures)
	case a.Verdict == Costs:
		s = fmt.Sprintf("%s costs energy: %s.", a.Name, figures)
	default:
		s = fmt.Sprintf("%s is not shown to save or to cost energy: %s.", a.Name, figures)
	}
	if e.Source == recording.Simulated {
		s = "On the simulated board: " + s
	}
	if a.Prediction != nil {
		s += " " + a.Prediction.sentence()
	}
	return s
}

// sentence says whether the verdict holds at both ends.
func (p *Prediction) sentence() string {
	if p.Holds {
		return "The verdict is a prediction, and is " + p.sameWhether()
	}
	var verdicts []string
	for _, end := range p.Ends {
		verdicts = append(verdicts, fmt.Sprintf("%s at %.0f%%", end.verdictWord(), 100*end.CollectorWait))
	}
	return fmt.Sprintf("The verdict is a prediction, and depends on how much the collector waits on memory: %s.", strings.Join(verdicts, ", "))
}

func (p *Prediction) sameWhether() string {
	var shares []string
	for _, end := range p.Ends {
		shares = append(shares, fmt.Sprintf("%.0f%%", 100*end.CollectorWait))
	}
	return fmt.Sprintf("the same whether the collector waits on memory for %s of its time.", strings.Join(shares, " or "))
}

// controlFinding says whether capping during collections beat simply running
// slower. It is empty for an arm without controls, and leaves out a comparison
// that is withheld.
func (a *Arm) controlFinding() string {
	if a.VersusAlways == nil || a.VersusRandom == nil {
		return ""
	}
	words := map[Verdict]string{Saves: "beat", Costs: "lost to", Inconclusive: "could not be told from"}
	var parts []string
	if c := a.VersusAlways; c.Withheld == "" {
		parts = append(parts, words[c.Verdict]+" running slower throughout")
	}
	if c := a.VersusRandom; c.Withheld == "" {
		parts = append(parts, words[c.Verdict]+" capping for as long at random times")
	}
	if parts == nil {
		return ""
	}
	return "Capping during collections " + strings.Join(parts, ", and ") + "."
}

const noVerdict = "no verdict"

// verdictWord tells a verdict that is withheld from one that is inconclusive.
func (c *Comparison) verdictWord() string {
	if c.Withheld != "" {
		return noVerdict
	}
	return string(c.Verdict)
}

// warn adds what a reader must know about the experiment as a whole.
func (e *Experiment) warn() {
	var own []recording.Warning
	add := func(code, message string) { own = append(own, recording.Warning{Code: code, Message: message}) }
	if !e.Complete {
		add("experiment_unfinished", "verdicts wait for the last round, because stopping when the figures look good makes false ones; repeat the \"leadfoot ab\" command to resume")
	}
	for _, message := range e.ignoredSettings() {
		add("setting_ignored", message)
	}
	left := 0
	for _, a := range e.Arms {
		left += a.LeftOut
		if a.Control == plan.ControlBaseline && a.Verdict != Inconclusive {
			add("baselines_differ", fmt.Sprintf("the two baselines differ by %s although they are the same. Chance does that at most once in 20 experiments; repeat this one with another seed before trusting it", a.EnergyChange))
		}
		if a.Withheld != "" && e.Complete && e.Source != recording.NoSource {
			add("verdict_withheld", fmt.Sprintf("%s has no verdict: %s; remove the cause and repeat the experiment", a.Name, a.Withheld))
		}
		for i, c := range []*Comparison{a.VersusAlways, a.VersusRandom} {
			if c != nil && c.Withheld != "" && a.Withheld == "" {
				control := []string{plan.ControlAlways, plan.ControlRandom}[i]
				add("control_withheld", fmt.Sprintf("%s has no verdict against its control %q: %s", a.Name, control, c.Withheld))
			}
		}
	}
	if left > 0 {
		add("runs_left_out", fmt.Sprintf("%d of %d runs do not count, by the rule fixed beforehand; each is listed with its reason", left, len(e.Trials)))
	}
	if e.neverCollected() {
		add("no_cycles", "no garbage collection was seen in any run, so the arms say nothing about the collector; give the program more work, or set GOGC lower")
	}
	if e.mixedWork {
		add("benchmarks_mixed", "several Go benchmarks ran, for numbers of iterations that vary between runs, so there are no figures per operation; fix the numbers with -benchtime=Nx, or run one benchmark")
	}
	if e.Basis == PerOperation {
		add("work_differs", "runs did different numbers of operations, so verdicts rest on energy per operation, which favours the faster arm; to compare at the same load, fix the count or the rate")
	}
	e.Warnings = append(own, e.Warnings...)
	if e.Warnings == nil {
		e.Warnings = []recording.Warning{}
	}
}

// neverCollected reports whether runs were watched for cycles and none had any.
// One arm without them, as with GOGC=off, is a fair question to ask.
func (e *Experiment) neverCollected() bool {
	watched := false
	for _, t := range e.Trials {
		if t.CycleCount != nil && t.LeftOutReason == "" {
			watched = true
		}
		if t.CycleCount != nil && *t.CycleCount > 0 {
			return false
		}
	}
	return watched
}
