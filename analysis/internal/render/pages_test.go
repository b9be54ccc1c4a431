package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"leadfoot/analysis/internal/render/chart"
	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// saving has a baseline, and an arm that saves a tenth of the energy and the time.
func saving() *Experiment {
	change := &result.Change{Estimate: -0.1, Low: -0.15, High: -0.05}
	arm := result.Arm{Name: "arm"}
	arm.EnergyChange, arm.TimeChange, arm.Verdict = change, change, result.Saves
	return &Experiment{&result.Experiment{Source: recording.Simulated, Baseline: "baseline", Best: "baseline",
		Arms: []result.Arm{{Name: "baseline"}, arm}}}
}

func keyHas(f *chart.Figure, name string) bool {
	return slices.ContainsFunc(f.Key, func(e chart.Entry) bool { return e.Name == name })
}

func TestAnArmWithoutAVerdictIsNotDrawnAsOneThatSaves(t *testing.T) {
	e := saving()
	const blue = "stroke:#0072B2"
	if f := e.changeFigure(leadRows); keyHas(f, result.NoVerdict) || !strings.Contains(f.SVG(), blue) {
		t.Error("an arm with a verdict has no blue interval, or the key says that it has none")
	}
	e.Arms[1].Withheld = "its setting was ignored"
	if f := e.changeFigure(leadRows); !keyHas(f, result.NoVerdict) || strings.Contains(f.SVG(), blue) {
		t.Error("an arm without a verdict has a blue interval, or the key does not name it")
	}
	// It is off the frontier, although no arm beats it.
	if f := e.frontierFigure(); !keyHas(f, "other arms") {
		t.Errorf("the frontier's key is %v", f.Key)
	}
}

func TestTheAnswerNamesTheSimulatedBoardOnce(t *testing.T) {
	e := saving()
	e.Capping, e.Summary = result.OnBoard(e.Source)+"Capping lost.", result.OnBoard(e.Source)+"No arm saves."
	if first, rest := e.answer(); first != e.Capping || rest != "No arm saves." {
		t.Errorf("the answer is %q, and then %q", first, rest)
	}
}

func TestALiveExperimentSaysAtTheTopWhatARunIs(t *testing.T) {
	e := saving()
	e.Live = &result.Live{}
	if detail := e.page().Detail; !strings.Contains(detail, "the running process") {
		t.Errorf("under the answer is %q", detail)
	}
}

func suiteOf(names ...string) *Experiment {
	e := saving()
	for _, name := range names {
		e.Programs = append(e.Programs, result.Program{Name: name, Arms: slices.Clone(e.Arms)})
	}
	return e
}

func TestLongNamesDoNotSqueezeASuitesPlot(t *testing.T) {
	level := suiteOf("a", "b").suiteFigure().Panels[1]
	long := suiteOf(strings.Repeat("a", 30), strings.Repeat("b", 30)).suiteFigure().Panels[1]
	if long.X.Tick.Label.Rotation != math.Pi/2 || long.Height < level.Height+100 {
		t.Errorf("the names are turned by %g in a panel of %g points", long.X.Tick.Label.Rotation, long.Height)
	}
}

func TestAProgramOfASuiteThatNeverCollects(t *testing.T) {
	e := suiteOf("quiet")
	e.Programs[0].Arms[0].CycleCount, e.Programs[0].Arms[0].GCCost = new(0.0), &result.GCCost{}
	want := []string{"No garbage collection was seen in quiet, so GC cost it nothing."}
	if got := e.costSentences(); !slices.Equal(got, want) {
		t.Errorf("it says %q", got)
	}
}

func TestManyFindingsOnBenchmarksFollowTheWorst(t *testing.T) {
	e := saving()
	e.Bench = &result.Bench{Against: "main", MaxCost: 10}
	for i := range 60 {
		e.Benchmarks = append(e.Benchmarks,
			result.Benchmark{Label: fmt.Sprint("B", i), Verdict: result.Inconclusive, Withheld: "too few rounds"})
	}
	e.Benchmarks[59] = result.Benchmark{Label: "Worst", Verdict: result.Costs,
		EnergyChange: &result.Change{Estimate: 20, Low: 19, High: 21},
		Blame:        []result.Blame{{Function: "main.sum", Share: 1}}}
	p := e.page()
	const want = "To blame for the rise in Worst: main.sum (100%). No verdict on B0: too few rounds."
	if strings.TrimSpace(p.Detail) != want || len(p.Sections[0].Notes) != 59 {
		t.Errorf("the table has %d notes, and above the picture is %q", len(p.Sections[0].Notes), p.Detail)
	}
	if got := e.benchmarkVerdict(result.Within); got != "within 1000%" {
		t.Errorf("the limit reads %q", got)
	}
}

func TestTheRunsBarIsNoLongerThanItsEnergy(t *testing.T) {
	r := &Run{Run: batchJob()}
	usual := r.costFigure().Panels[0].X.Max
	r.GCCost = &result.GCCost{EnergyJ: 15, LowJ: 5, HighJ: 15, WorkJ: 6, DelayJ: 9}
	if got := r.costFigure().Panels[0].X.Max; math.Abs(got-usual) > 1e-9 {
		t.Errorf("the axis ends at %g J, want %g J", got, usual)
	}
}

func TestAPageSaysWhichStretchItCovers(t *testing.T) {
	r := &Run{Run: batchJob()}
	r.Stretch = &result.Stretch{FromS: 1, ToS: 3}
	if detail := r.emptyPage().Detail; !strings.HasSuffix(detail, " From 1 s to 3 s.") {
		t.Errorf("under the answer is %q", detail)
	}
}

func TestAnAxisOfOnlyZerosHasWholeTicks(t *testing.T) {
	p := chart.NewPlot("", "")
	p.Y.Min, p.Y.Max = 0, 0
	if chart.Pad(&p.Y, 0.1); p.Y.Min != -1 || p.Y.Max != 1 {
		t.Errorf("it goes from %g to %g", p.Y.Min, p.Y.Max)
	}
}
