package experiment_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/test/testtarget"
)

func TestExperimentReplaysPoliciesAtBothEnds(t *testing.T) {
	churn := testtarget.Churn(t, testtarget.Options{})
	e := harness.Experiment{
		Run: harness.Options{Board: "sim:pi4", Command: []string{churn, "-cycles=10", "-live=2", "-workers=1"}},
		Dir: filepath.Join(t.TempDir(), "out"), Arms: []string{"policy=cap:600MHz"}, Rounds: 3,
	}
	if _, err := harness.RunExperiment(t.Context(), e); err != nil {
		t.Fatal(err)
	}
	result, err := analysis.AnalyzeExperiment(e.Dir)
	if err != nil {
		t.Fatal(err)
	}
	// The replays are of the same runs, so their order does not depend on noise:
	// the more the collector waits on memory, the less a cap slows it.
	capped := result.Arms[1]
	least, most := capped.Prediction.Ends[0], capped.Prediction.Ends[1]
	if least.CollectorWait != 0.15 || most.CollectorWait != 0.42 ||
		least.TimeChange.Estimate <= most.TimeChange.Estimate {
		t.Errorf("%+v and %+v", least, most)
	}
	if *capped.PolicyKHz != 600_000 || !strings.Contains(result.Summary, "prediction") {
		t.Errorf("a cap of %d kHz: %s", *capped.PolicyKHz, result.Summary)
	}

	// A program that was built again does not join the old one's runs.
	program, err := os.ReadFile(churn)
	if err == nil {
		err = os.WriteFile(churn, append(program, 0), 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := harness.RunExperiment(t.Context(), e); err == nil ||
		!strings.Contains(err.Error(), "what differs: the program "+churn) {
		t.Errorf("got %v", err)
	}
}
