package experiment

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

// The first release stored credentials, named the folder after them, and had gctrace on.
func TestAnExperimentOfTheFirstReleaseResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GODEBUG", "")
	job := []string{"sh", "-c", `echo "$GODEBUG" >>log; sleep 0.02`, "--password=hunter2"}
	e := Experiment{Run: run.Options{Board: "sim:pi4", Command: job, Seed: 1}, Arms: []string{"API_TOKEN=hunter3"},
		Rounds: 3}
	x, err := newExperiment(e)
	if err != nil {
		t.Fatal(err)
	}
	old := x.plan
	old.Format = 1
	old.Setup["observers"] = strings.Replace(old.Setup["observers"], "gctrace=false", "gctrace=true", 1)
	dir := "leadfoot-ab-" + old.ID()
	var first bytes.Buffer
	w, err := recording.NewWriter(&first, recording.Header{Source: recording.NoSource})
	if err != nil {
		t.Fatal(err)
	}
	w.Write(recording.Trial{Plan: old.ID(), Arm: old.Arms[1].Name, Round: 1})
	w.Write(recording.Program{Start: 1, Events: "none"})
	w.Write(recording.Exit{At: 2})
	text, err := json.Marshal(old)
	if err := errors.Join(err, w.Close(), os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, plan.File), text, 0o600),
		os.WriteFile(filepath.Join(dir, old.Path(plan.Trial{Round: 1, Arm: 1})), first.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}

	if got, err := Run(t.Context(), e); err != nil || got != dir {
		t.Fatalf("in %s, not %s: %v", got, dir, err)
	}
	log, logErr := os.ReadFile("log")
	result, err := analysis.AnalyzeExperiment(dir)
	if err := errors.Join(err, logErr); err != nil {
		t.Fatal(err)
	}
	if string(log) != strings.Repeat("gctrace=1\n", 5) || result.Arms[0].Runs != 3 || result.Arms[1].Runs != 3 {
		t.Errorf("the runs had %q, and the arms are %+v", log, result.Arms)
	}
}

func TestAGrownPlanResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	job := []string{"sh", "-c", "echo >>log; sleep 0.02"}
	e := Experiment{Run: run.Options{Board: "sim:pi4", Command: job}, Dir: "out", Arms: []string{"A=1"}}
	// The first call of Run fails after two rounds. The third and last round has the baseline and a new arm.
	stop := errors.New("stop")
	e.Growth = &Growth{Goal: plan.Goal{Command: "test"}, Next: func(s SoFar) (next plan.Round, err error) {
		switch len(s.Results.Trials) {
		case 2:
			next.Arms = s.Plan.Arms
		case 4:
			next.Arms, err, stop = []plan.Arm{s.Plan.Arms[0], {Name: "new"}}, stop, nil
		}
		return next, err
	}}
	if _, err := Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), "runs (4) are kept") {
		t.Fatalf("got %v", err)
	}
	_, err := Run(t.Context(), e)
	text, readErr := os.ReadFile(filepath.Join("out", plan.File))
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	store := func(text []byte) error { return os.WriteFile(filepath.Join("out", plan.File), text, 0o600) }

	// A field of a later release leaves the report as it is, but no trial is added.
	err = store(bytes.Replace(text, []byte("{"), []byte(`{"later":1,`), 1))
	log, logErr := os.ReadFile("log")
	result, reportErr := analysis.AnalyzeExperiment("out")
	if err := errors.Join(err, logErr, reportErr); err != nil {
		t.Fatal(err)
	}
	if len(log) != 6 || !result.Complete || result.Arms[1].Runs != 2 || result.Arms[2].Runs != 1 {
		t.Errorf("after %d runs, the arms are %+v", len(log), result.Arms)
	}
	if _, err := Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), `"later"); upgrade Leadfoot`) {
		t.Errorf("got %v", err)
	}
}
