package analysis_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/perf/benchfmt"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// twoArms is a plan whose second arm, in experimentFolder, collects half as often.
func twoArms(name string) *plan.Plan {
	return &plan.Plan{Format: plan.Format, Command: []string{"./app"}, Rounds: 8, Seed: 1, Budget: 0.05,
		Arms: []plan.Arm{{Name: plan.Baseline}, {Name: name}}}
}

// experimentFolder records every run of p. edit may change each before that.
func experimentFolder(t *testing.T, p *plan.Plan, edit func(plan.Trial, *synthetic.Run, *recording.Trial)) string {
	t.Helper()
	dir := t.TempDir()
	text, err := json.Marshal(p)
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, plan.File), text, 0o600))
	for _, trial := range p.Trials() {
		run := synthetic.Usual()
		run.Seed, run.Cycles = trial.Seed, 10>>trial.Arm
		note := recording.Trial{Plan: p.ID(), Arm: p.Arms[trial.Arm].Name, Round: trial.Round}
		if edit != nil {
			edit(trial, &run, &note)
		}
		run.More = append(run.More, note)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, p.Path(trial)), run.Bytes(t), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func analyzeExperiment(t *testing.T, dir string) *analysis.Experiment {
	t.Helper()
	e, err := analysis.AnalyzeExperiment(dir)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestExperimentFigures(t *testing.T) {
	e := analyzeExperiment(t,
		experimentFolder(t, twoArms("half"), func(_ plan.Trial, run *synthetic.Run, _ *recording.Trial) {
			run.Edit = editing(func(c recording.Cycle) recording.Event {
				c.Heap = &recording.Heap{EndBytes: 8 << 20, LiveBytes: 3 << 20, GoalBytes: 6 << 20}
				return c
			})
			run.More = []recording.Event{
				recording.Frequency{At: synthetic.Start, KHz: 900_000},
				recording.Counters{Migrations: new(int64(7)), MarkCycles: new(int64(300)),
					MarkInstructions: new(int64(200))},
			}
		}))
	base := e.Arms[0]
	truth := synthetic.Usual()
	truth.Cycles = 10
	near(t, "energy", base.EnergyJ, truth.TotalJ(*base.TimeS), 0.005)
	near(t, "idle", e.IdlePowerW, synthetic.IdleW, 0.01)
	near(t, "paused", base.PausedS, 20*synthetic.Pause.Seconds(), 1e-9)
	near(t, "longest pause", base.LongestPauseS, synthetic.Pause.Seconds(), 1e-9)
	near(t, "heap volume", base.HeapVolumeMiB2, 6*(8+9*5), 1e-9)
	near(t, "CPI", base.CollectorCPI, 1.5, 1e-9)
	near(t, "migrations", base.Migrations, 7, 1e-9)
	// A window of 10 ms holds one pause, and in the rest one of four processors marks.
	u := base.Utilisation[slices.IndexFunc(base.Utilisation, func(u analysis.Utilisation) bool {
		return u.WindowS == 0.01
	})]
	near(t, "utilisation", &u.Pauses, 0.99, 1e-6)
	near(t, "utilisation with marking", u.Marking, 0.99*0.75, 1e-6)
	if want := []analysis.FrequencyShare{{KHz: 900_000, Share: 1}}; !slices.Equal(base.Frequencies, want) ||
		base.PeakMemoryBytes != nil {
		t.Errorf("frequencies %v, peak memory %v", base.Frequencies, base.PeakMemoryBytes)
	}
	if e.Arms[1].Verdict != analysis.Saves || e.Best != "half" || e.Basis != analysis.ToFinish || len(e.Warnings) > 0 {
		t.Errorf("%s %v", e.Summary, e.Warnings)
	}
}

func TestServiceCountsOnlyItsLoad(t *testing.T) {
	p := twoArms("busier")
	p.Load = "./load"
	e := analyzeExperiment(t, experimentFolder(t, p, func(trial plan.Trial, run *synthetic.Run, note *recording.Trial) {
		// No cycle starts within the first half second.
		run.Between, note.Operations = 500*time.Millisecond, float64(100+100*trial.Arm)
		run.More = []recording.Event{
			recording.LoadMark{At: synthetic.Start.Add(100 * time.Millisecond)},
			recording.LoadMark{At: synthetic.Start.Add(400 * time.Millisecond), Ended: true},
		}
	}))
	a := e.Arms[1]
	near(t, "joules a request", a.EnergyPerOperationJ, 0.3*(synthetic.IdleW+synthetic.CoreW)/200, 0.003)
	near(t, "time a request", new(1+a.TimeChange.Estimate), 0.5, 1e-9)
	if e.Basis != analysis.PerOperation || a.Verdict != analysis.Saves || *a.CycleCount != 0 {
		t.Errorf("%s, with %v collections", e.Summary, *a.CycleCount)
	}
}

func TestRunsAreLeftOutByRule(t *testing.T) {
	spoil := func(trial plan.Trial, run *synthetic.Run, note *recording.Trial) {
		switch at := synthetic.Start.Add(time.Millisecond); trial.Round * trial.Arm {
		case 1:
			note.Failure, note.Output = "the program exited with status 3", "first\nout of cheese"
		case 2:
			run.More = []recording.Event{recording.Health{At: at, Throttled: true}}
		case 3:
			run.More = []recording.Event{recording.Health{At: at, UnderVoltage: true}}
		case 4:
			run.More = []recording.Event{recording.Gap{Start: at, End: at.Add(20 * time.Millisecond),
				Reason: "unplugged"}}
		case 5:
			note.Plan = "another"
		}
	}
	p := twoArms("shaky")
	dir := experimentFolder(t, p, spoil)
	if err := os.Truncate(filepath.Join(dir, p.Path(plan.Trial{Round: 6, Arm: 1})), 600); err != nil {
		t.Fatal(err)
	}
	e := analyzeExperiment(t, dir)
	var text strings.Builder
	if err := e.WriteText(&text, analysis.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"round 1 of shaky: the program exited with status 3 Left out", "round 2 of shaky: the board was throttled",
		"round 3 of shaky: the supply", "round 4 of shaky: readings were missing", "not this run of this plan",
		"round 6 of shaky: the recording", "No verdict: only 2 of 8 rounds count",
	} {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
			t.Errorf("no %q in\n%s", want, &text)
		}
	}

	p.KeepThrottled = true
	if got := analyzeExperiment(t, experimentFolder(t, p, spoil)).Arms[1].LeftOut; got != 4 {
		t.Errorf("with throttled runs kept, %d are left out", got)
	}
}

func TestUnfinishedExperimentHasNoVerdict(t *testing.T) {
	p := twoArms("half")
	dir := experimentFolder(t, p, nil)
	for _, trial := range slices.Backward(p.Trials()) {
		if err := os.Remove(filepath.Join(dir, p.Path(trial))); err != nil {
			t.Fatal(err)
		}
		e := analyzeExperiment(t, dir)
		var out bytes.Buffer
		err := errors.Join(e.WriteText(&out, analysis.TextOptions{}), e.WriteJSON(&out), e.WriteCSV(&out),
			e.WriteBench(&out))
		if err != nil || e.Complete || e.Arms[1].Verdict != analysis.Inconclusive ||
			e.Warnings[0].Code != "experiment_unfinished" {
			t.Fatalf("with %d runs: %v\n%s", len(e.Trials), err, &out)
		}
	}
}

func TestArmNamesStayText(t *testing.T) {
	const name = "=cmd() \x1b[2J\nBenchmarkX 1 1 ns/op a/b-4"
	e := analyzeExperiment(t, experimentFolder(t, twoArms(name), nil))
	var text, table, bench bytes.Buffer
	if err := errors.Join(e.WriteText(&text, analysis.TextOptions{}), e.WriteCSV(&table),
		e.WriteBench(&bench)); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(text.String()+table.String()+bench.String(), "\x1b") {
		t.Error("an escape code got through")
	}
	rows, err := csv.NewReader(&table).ReadAll()
	if err != nil || len(rows) != 17 || slices.ContainsFunc(rows, func(row []string) bool { return row[1][0] == '=' }) {
		t.Errorf("%v: %q", err, rows)
	}
	runs := map[string]int{}
	for lines := benchfmt.NewReader(&bench, ""); lines.Scan(); {
		r, ok := lines.Result().(*benchfmt.Result)
		if !ok {
			t.Fatal(lines.Result())
		}
		if _, parts := r.Name.Parts(); len(parts) == 1 && r.GetConfig("source") == "simulated" {
			runs[string(parts[0])]++
		}
	}
	if len(runs) != 2 || runs["/arm=baseline"] != 8 {
		t.Errorf("benchmark results: %v", runs)
	}
}

func TestAHugePlanCostsOnlyItsStoredRuns(t *testing.T) {
	p := twoArms("half")
	for len(p.Arms) < 1000 {
		p.Arms = append(p.Arms, plan.Arm{Name: fmt.Sprint("arm", len(p.Arms))})
	}
	allocated := func(rounds int) uint64 {
		p.Rounds = rounds
		dir := t.TempDir()
		text, err := json.Marshal(p)
		if err := errors.Join(err, os.WriteFile(filepath.Join(dir, plan.File), text, 0o600),
			os.WriteFile(filepath.Join(dir, p.Path(plan.Trial{Round: 70, Arm: 3})), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		e := analyzeExperiment(t, dir)
		runtime.ReadMemStats(&after)
		if !strings.Contains(e.Summary, fmt.Sprintf("1 of %d runs", 1000*rounds)) {
			t.Error(e.Summary)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	// Only the difference counts: under the race detector, masking the arms' names alone allocates
	// over 100 MB. One byte for each added run would exceed this limit.
	if few, many := allocated(70), allocated(100_000); many > few+50e6 {
		t.Errorf("a report allocates %d bytes for 70 rounds and %d for 100,000", few, many)
	}
}

func TestOldExperimentsAreReportedWithoutSecrets(t *testing.T) {
	p := twoArms("DB_PASSWORD=hunter1")
	p.Arms[1].Env, p.Command = map[string]string{"DB_PASSWORD": "hunter1"}, []string{"./app", "--password=hunter2"}
	p.Load = "wrk -H 'Authorization: Bearer hunter3abcdef' http://me:hunter4@host/"
	dir := experimentFolder(t, p, func(trial plan.Trial, _ *synthetic.Run, note *recording.Trial) {
		if trial.Round == 1 {
			note.Failure, note.Output = "http://me:hunter5@host/ answered with status 500", "hunter6"
		}
	})
	if err := os.Truncate(filepath.Join(dir, p.Path(plan.Trial{Round: 2, Arm: 1})), 0); err != nil {
		t.Fatal(err)
	}
	e := analyzeExperiment(t, dir)
	var out strings.Builder
	err := errors.Join(e.WriteText(&out, analysis.TextOptions{}), e.WriteJSON(&out), e.WriteCSV(&out),
		e.WriteBench(&out), e.WriteHTML(&out))
	if at := strings.Index(out.String(), "hunter"); err != nil || at >= 0 || e.Arms[1].Runs != 6 {
		t.Errorf("%v; %d runs count; a secret follows %q", err, e.Arms[1].Runs, out.String()[max(at-80, 0):max(at, 0)])
	}
}
