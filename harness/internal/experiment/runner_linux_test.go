package experiment

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/recording"
)

// A jsonRunner passes requests and results through JSON, as a runner on another machine would. It lists the
// steps that it is asked for.
type jsonRunner struct {
	trial.Runner
	trial.Trial
	t     *testing.T
	steps []string
}

func throughJSON[T trial.Request | trial.Result](t *testing.T, sent T) (received T) {
	t.Helper()
	text, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(text, &received)
	}
	if err != nil {
		t.Fatal(err)
	}
	return received
}

func (r *jsonRunner) Prepare(ctx context.Context, q trial.Request) (_ trial.Trial, err error) {
	r.steps = append(r.steps, "prepare")
	r.Trial, err = r.Runner.Prepare(ctx, throughJSON(r.t, q))
	return r, err
}

func (r *jsonRunner) Mark(m recording.LoadMark) {
	r.steps = append(r.steps, fmt.Sprint("ended=", m.Ended))
	r.Trial.Mark(m)
}

func (r *jsonRunner) Finish() (trial.Result, error) {
	result, err := r.Trial.Finish()
	r.steps = append(r.steps, string(result.End)+";")
	return throughJSON(r.t, result), err
}

func TestATrialNeedsOnlyPlainData(t *testing.T) {
	t.Chdir(t.TempDir())
	service := []string{"sh", "-c", "echo service$A >>log; echo listening; exec sleep 600"}
	x, err := newExperiment(Experiment{
		Run:  run.Options{Board: "sim:pi4", Command: service},
		Arms: []string{"A=1"}, Rounds: 3, Prepare: "echo prepare >>log", Cleanup: "echo cleanup >>log",
		Ready: "log:^listening", Load: "echo load$A >>log; sleep 0.02; echo 7 done", Operations: `(\d+) done`,
	})
	if err != nil {
		t.Fatal(err)
	}
	runner := &jsonRunner{Runner: x.runner, t: t}
	x.runner = runner
	dir, err := x.run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const each = "prepare,ended=false,ended=true,stopped;,"
	if got := strings.Join(runner.steps, ",") + ","; got != strings.Repeat(each, 6) {
		t.Errorf("the steps were %s", got)
	}
	log, err := os.ReadFile("log")
	for _, want := range []string{"prepare\nservice\nload\ncleanup\n", "prepare\nservice1\nload\ncleanup\n"} {
		if strings.Count(string(log), want) != 3 {
			t.Errorf("%q is not three times in %q (%v)", want, log, err)
		}
	}
	e, err := analysis.AnalyzeExperiment(dir)
	if err != nil || !e.Complete || e.Arms[1].Runs != 3 || *e.Arms[1].Operations != 7 {
		t.Errorf("%+v: %v", e, err)
	}
}
