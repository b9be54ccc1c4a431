package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/stats"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// unsaidOfBenchmarks are the warnings of a suite that do not hold for benchmarks, or that each says for itself.
var unsaidOfBenchmarks = []warning.Code{warning.NoCycles, warning.WorkDiffers, warning.VerdictWithheld}

// judgeBenchmarks gives each benchmark its verdict, and returns the summary. All benchmarks are one family. It takes
// the place of the suite's comparisons, whose intervals hold for one program at a time.
func (e *builder) judgeBenchmarks() string {
	asked := e.plan.Bench
	e.Bench = &result.Bench{Against: asked.Against, Commit: asked.Commit, MaxCost: asked.MaxCost}
	add := func(b plan.Benchmark, v result.Verdict) *result.Benchmark {
		e.Benchmarks = append(e.Benchmarks, result.Benchmark{
			Name: b.Name, Package: b.Package, Label: asked.Label(b), Operations: b.Operations, Verdict: v})
		return &e.Benchmarks[len(e.Benchmarks)-1]
	}
	for i, p := range e.programs {
		b := add(asked.Benchmarks[i], result.NotCompared)
		if b.BenchmarkFigures = result.PerOperationOf(&p.Arms[len(p.Arms)-1].TrialFigures); asked.Against == "" {
			p.boundBenchmark(b, len(e.programs))
		} else {
			p.compareBenchmark(b, len(e.programs))
		}
	}
	for _, b := range asked.Added {
		add(b, result.Added)
	}
	for _, b := range asked.Removed {
		add(b, result.Removed)
	}
	e.Programs, e.Best, e.GCCost, e.Basis = nil, "", nil, result.PerOperation
	for i, a := range e.Arms {
		e.Arms[i] = result.Arm{Name: a.Name, Runs: a.Runs, LeftOut: a.LeftOut}
	}
	e.Warnings = slices.DeleteFunc(e.Warnings, func(w recording.Warning) bool {
		return slices.Contains(unsaidOfBenchmarks, warning.Code(w.Code))
	})
	return result.OnBoard(e.Source) + e.concludeBench()
}

func (e *builder) compareBenchmark(b *result.Benchmark, family int) {
	c, most := e.compare(asRun, 0, 1, family), e.plan.Bench.MaxCost
	b.Baseline = new(result.PerOperationOf(&e.Arms[0].TrialFigures))
	b.EnergyChange, b.TimeChange, b.Rounds, b.Withheld = c.EnergyChange, c.TimeChange, c.Pairs, c.Withheld
	switch b.Verdict = result.Inconclusive; {
	case c.Withheld != "":
	case c.Verdict == result.Saves:
		b.Verdict = result.Saves
	case c.EnergyChange.Low > most:
		b.Verdict = result.Costs
	case c.EnergyChange.High <= most:
		b.Verdict = result.Within
	}
	if b.Rose() {
		b.NoBlame = e.plan.Bench.NoProfile
	}
}

// boundBenchmark gives the interval of a benchmark that has no baseline.
func (e *builder) boundBenchmark(b *result.Benchmark, family int) {
	var toMean stats.Ratios
	for _, run := range e.grid[0] {
		if run != nil && run.EnergyPerOperationJ != nil {
			toMean.Add(*b.EnergyPerOperationJ, *run.EnergyPerOperationJ)
		}
	}
	if b.Rounds = e.Arms[0].Runs; len(toMean) < plan.MinRounds {
		return
	}
	if _, low, high, ok := toMean.AnyTimeChange(family); ok {
		mean := *b.EnergyPerOperationJ
		b.EnergyPerOperationCIJ = &result.Interval{(1 + low) * mean, (1 + high) * mean}
	}
}

// concludeBench gives the verdict on all benchmarks together, and returns it in words.
func (e *builder) concludeBench() string {
	with := func(v result.Verdict) []result.Benchmark {
		return slices.DeleteFunc(slices.Clone(e.Benchmarks), func(b result.Benchmark) bool { return b.Verdict != v })
	}
	costly, open := with(result.Costs), with(result.Inconclusive)
	limit := fmt.Sprintf("%.6g%% more energy than in %s", 100*e.Bench.MaxCost, e.Bench.Against)
	all := figure.Count(int64(len(e.programs)), "benchmark")
	switch {
	case e.Bench.Against == "":
		e.Bench.Verdict = result.NotCompared
		return e.costliestSentence() + " To compare with a revision, add --against REVISION."
	case len(costly) == 1:
		e.Bench.Verdict = result.Costs
		return fmt.Sprintf("%s costs over %s: %s.", costly[0].Label, limit, costly[0].EnergyChange)
	case len(costly) > 1:
		e.Bench.Verdict = result.Costs
		return fmt.Sprintf("%d of %s cost over %s: %s.", len(costly), all, limit, someLabels(costly))
	case len(open) > 0:
		e.Bench.Verdict = result.Inconclusive
		return fmt.Sprintf("Cannot tell whether any benchmark costs over %s. Not decided: %s. "+
			"Give more --time, or use a quieter machine.", limit, someLabels(open))
	}
	e.Bench.Verdict = result.Within
	return fmt.Sprintf("No benchmark costs over %s (%s compared).", limit, all)
}

// costliestSentence names the benchmark that uses most energy in an operation.
func (e *builder) costliestSentence() string {
	known := slices.DeleteFunc(slices.Clone(e.Benchmarks),
		func(b result.Benchmark) bool { return b.EnergyPerOperationJ == nil })
	if len(known) == 0 {
		return "The energy of no benchmark is known."
	}
	b := slices.MaxFunc(known,
		func(a, b result.Benchmark) int { return cmp.Compare(*a.EnergyPerOperationJ, *b.EnergyPerOperationJ) })
	sentence := fmt.Sprintf("%s uses %s an operation", b.Label, figure.SI(*b.EnergyPerOperationJ, "J"))
	if len(known) > 1 {
		sentence += ", the most of " + figure.Count(int64(len(known)), "benchmark")
	}
	return sentence + "."
}

func someLabels(list []result.Benchmark) string {
	const most = 3
	var labels []string
	for _, b := range list[:min(len(list), most)] {
		labels = append(labels, b.Label)
	}
	if len(list) > most {
		labels = append(labels, fmt.Sprintf("and %d more", len(list)-most))
	}
	return strings.Join(labels, ", ")
}
