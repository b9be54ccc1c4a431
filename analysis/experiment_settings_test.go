package analysis_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

func TestAnOverriddenSettingGetsNoVerdict(t *testing.T) {
	type history = []recording.Settings
	at := func(ms time.Duration, percent int) recording.Settings {
		return recording.Settings{At: synthetic.Start.Add(ms * time.Millisecond), GCPercent: percent}
	}
	usual := history{at(1, 100)}
	for name, c := range map[string]struct {
		setting       string
		baseline, arm history
		want          string
	}{
		"in force":         {"GOGC=400", usual, history{at(1, 400)}, ""},
		"an old recording": {"GOGC=400", nil, nil, ""},
		"a start script": {"GOGC=400", usual, usual,
			"GOGC=400 was asked for, but the program had GOGC=100 in 8 runs"},
		"the top of main":     {"GOGC=400", usual, history{at(1, 400), at(3, 50)}, "had GOGC=50"},
		"off for a moment":    {"GOGC=400", usual, history{at(1, -1), at(5, 400), at(20, -1), at(25, 400)}, ""},
		"the arm's own value": {"GOGC=400", history{at(1, 400)}, history{at(1, 400)}, "the baseline also had GOGC=400"},
		"the default":         {"GOGC=100", usual, usual, ""},
		"off":                 {"GOGC=-5", usual, history{at(1, -1)}, ""},
		"a limit":             {"GOMEMLIMIT=65536KiB", usual, history{{MemoryLimitBytes: 64 << 20}}, ""},
		"a lifted limit":      {"GOMEMLIMIT=64MiB", usual, usual, "had GOMEMLIMIT=off"},
		"processors":          {"GOMAXPROCS=02", history{{Procs: 4}}, history{{Procs: 2}}, ""},
		"processors unknown":  {"GOMAXPROCS=2", usual, usual, ""},
		"other processors":    {"GOMAXPROCS=2", history{{Procs: 4}}, history{{Procs: 4}}, "had GOMAXPROCS=4"},
	} {
		p := twoArms("half")
		key, value, _ := strings.Cut(c.setting, "=")
		p.Arms[1].Env = map[string]string{key: value}
		e := analyzeExperiment(t,
			experimentFolder(t, p, func(trial plan.Trial, run *synthetic.Run, _ *recording.Trial) {
				for _, s := range []history{c.baseline, c.arm}[trial.Arm] {
					run.More = append(run.More, s)
				}
			}))
		a, ignored := e.Arms[1], c.want != ""
		warned := slices.ContainsFunc(e.Warnings, func(w recording.Warning) bool { return w.Code == "setting_ignored" })
		if warned != ignored || (a.Verdict == analysis.Saves) == ignored || (a.Sensitivity == nil) != ignored ||
			!strings.Contains(a.Withheld, c.want) {
			t.Errorf("%s: %s %v", name, e.Summary, e.Warnings)
		}
	}
}

// withHelper makes a run that of two processes. The helper, 1, starts first and has all the
// cycles, and the worker, 2, has nearly all the CPU time.
func withHelper(run *synthetic.Run, helper, worker recording.Process, percents [2]int) {
	helper.PID, helper.Start, worker.PID, worker.Start = 1, synthetic.Start, 2, synthetic.Start
	run.Edit = editing(func(c recording.Cycle) recording.Event { c.PID = 1; return c })
	run.More = append(run.More, helper, worker,
		recording.Thread{ID: 1, PID: 2}, recording.Thread{ID: 2, PID: 2}, recording.Thread{ID: 3, PID: 1},
		recording.Settings{PID: 2, At: synthetic.Start, GCPercent: percents[1]},
		recording.Settings{PID: 1, At: synthetic.Start + 1, GCPercent: percents[0]})
}

func TestAnExperimentWithSeveralProcesses(t *testing.T) {
	for name, c := range map[string]struct {
		percents [2]int
		// path and digest are the worker's in the last round.
		path, digest, want string
	}{
		"the helper ignores the setting": {[2]int{100, 400}, "/app", "a", ""},
		"the worker ignores it":          {[2]int{400, 100}, "/app", "a", "the program had GOGC=100"},
		"the worker was rebuilt":         {[2]int{400, 400}, "/app", "b", "2 different builds"},
		"a temporary executable":         {[2]int{400, 400}, "/tmp/go-build1/app.test", "b", ""},
	} {
		p := twoArms("half")
		p.Rounds, p.Arms[1].Env = 3, map[string]string{"GOGC": "400"}
		e := analyzeExperiment(t,
			experimentFolder(t, p, func(trial plan.Trial, run *synthetic.Run, _ *recording.Trial) {
				worker := recording.Process{Path: "/app", Digest: "a"}
				if trial.Round == p.Rounds {
					worker = recording.Process{Path: c.path, Digest: c.digest}
				}
				percents := [][2]int{{100, 100}, c.percents}[trial.Arm]
				withHelper(run, recording.Process{Path: "/helper", Digest: "h"}, worker, percents)
			}))
		got, fair := e.Arms[1].Withheld, c.want == ""
		if !strings.Contains(got, c.want) || (got == "") != fair || (e.GCCost != nil) != fair {
			t.Errorf("%s: the verdict is withheld because %q, and the cost is %+v", name, got, e.GCCost)
		}
	}
}
