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
	e := Experiment{Run: run.Options{Board: "sim:pi4", Command: job, Seed: 1}, Arms: []string{"API_TOKEN=hunter3"}, Rounds: 3}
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
	if err := errors.Join(err, w.Close(), os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, plan.File), text, 0o600),
		os.WriteFile(filepath.Join(dir, old.Path(plan.Trial{Round: 1, Arm: 1})), first.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}

	if got, err := RunExperiment(t.Context(), e); err != nil || got != dir {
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
