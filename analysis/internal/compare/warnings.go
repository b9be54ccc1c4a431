package compare

import (
	"fmt"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/plan"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// warn adds what a reader must know about the experiment as a whole.
func (e *builder) warn() {
	own := []recording.Warning{}
	add := func(code warning.Code, message string) { own = append(own, code.With(message)) }
	if goal := e.plan.Goal; !e.Complete && goal != nil {
		add(warning.ExperimentUnfinished,
			fmt.Sprintf("more rounds may follow; repeat the \"leadfoot %s\" command to resume", goal.Command))
	} else if !e.Complete && e.farm.first != nil {
		add(warning.ExperimentUnfinished, e.missingRounds())
	} else if !e.Complete {
		add(warning.ExperimentUnfinished, "there is no verdict before the last round, "+
			"because stopping as soon as the figures look good gives false verdicts; "+
			"repeat the \"leadfoot ab\" command to resume")
	}
	for _, message := range e.ignoredSettings() {
		add(warning.SettingIgnored, message)
	}
	e.warnOfPrograms(add)
	left := 0
	for _, a := range e.Arms {
		left += a.LeftOut
		if a.Control == plan.ControlBaseline && (a.Verdict == result.Saves || a.Verdict == result.Costs) {
			add(warning.BaselinesDiffer, fmt.Sprintf("the two baselines differ by %s although they are the same. "+
				"That happens by chance in at most 1 of 20 experiments. "+
				"Repeat this one with another seed before you trust it", a.EnergyChange))
		}
		if a.Withheld != "" && e.Complete && e.Tuning == nil && e.Source != recording.NoSource {
			way := "remove the cause and repeat the experiment"
			if a.Withheld == tooFewRounds {
				way = "repeat the experiment with more --rounds"
			}
			add(warning.VerdictWithheld, fmt.Sprintf("%s has no verdict: %s; %s", a.Name, a.Withheld, way))
		}
		for i, c := range []*result.Comparison{a.VersusAlways, a.VersusRandom} {
			if c != nil && c.Withheld != "" && a.Withheld == "" {
				control := []string{plan.ControlAlways, plan.ControlRandom}[i]
				add(warning.ControlWithheld,
					fmt.Sprintf("%s has no verdict against its control %q: %s", a.Name, control, c.Withheld))
			}
		}
	}
	if left > 0 {
		add(warning.RunsLeftOut,
			fmt.Sprintf("%d of %d runs do not count; the report lists each with its reason", left, len(e.Trials)))
	}
	if e.neverCollected() {
		add(warning.NoCycles, "no garbage collection was seen in any run, "+
			"so the arms say nothing about the collector; give the program more work")
	}
	if e.mixedWork {
		add(warning.BenchmarksMixed, "several Go benchmarks ran, for numbers of iterations that vary between runs, "+
			"so there are no figures per operation; fix the numbers with -benchtime=Nx, or run one benchmark")
	}
	if e.Basis == result.PerOperation && !e.OwnTraffic() {
		add(warning.WorkDiffers, "runs did different numbers of operations, "+
			"so verdicts rest on energy per operation, which favours the faster arm; "+
			"to compare at the same load, fix the count or the rate")
	}
	e.Warnings = append(own, e.Warnings...)
}

// neverCollected reports whether runs were watched for cycles and none had any.
// One arm without them, as with GOGC=off, is a fair question to ask.
func (e *builder) neverCollected() bool {
	watched := func(t result.Trial) bool { return t.CycleCount != nil && t.LeftOutReason == "" }
	collected := func(t result.Trial) bool { return t.CycleCount != nil && *t.CycleCount > 0 }
	return slices.ContainsFunc(e.Trials, watched) && !slices.ContainsFunc(e.Trials, collected)
}
