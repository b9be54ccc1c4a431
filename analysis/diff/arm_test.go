package diff

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis/internal/synthetic"
	"leadfoot/internal/plan"
	"leadfoot/recording"
)

func TestArmsOfAnExperiment(t *testing.T) {
	t.Chdir(t.TempDir())
	p := plan.Plan{Format: plan.Format, Command: []string{
		"./app",
	}, Rounds: 4, Arms: []plan.Arm{{Name: plan.Baseline}, {Name: "cap:900MHz"}}}
	text, err := json.Marshal(p)
	if err != nil {
		t.Fatal(err)
	}
	save(t, filepath.Join("exp", plan.File), text)
	for _, trial := range p.Trials() {
		note := recording.Trial{Plan: p.ID(), Arm: p.Arms[trial.Arm].Name, Round: trial.Round}
		if trial.Arm == 1 && trial.Round == 2 {
			note.Failure = "it crashed"
		}
		var samples recording.StackSamples
		for i := range 500*(1+trial.Arm) + trial.Round {
			samples = append(samples, recording.StackSample{
				At: synthetic.Start + recording.Time(i), Used: time.Millisecond, Stack: []uint32{1},
			})
		}
		run := synthetic.Usual()
		run.Seed, run.More = trial.Seed, []recording.Event{note, samples,
			recording.Profiling{Period: time.Millisecond, Callers: true},
			recording.Location{ID: 1, Frames: []recording.Frame{{Function: "main.main"}}},
		}
		save(t, filepath.Join("exp", p.Path(trial)), run.Bytes(t))
	}

	r := compare(t, "exp/baseline", "exp:cap:900MHz", Options{})
	if r.A.Runs != 4 || r.B.Runs != 3 || r.Overlap != 1 || len(r.Changes) != 1 ||
		r.Changes[0].Delta < 0.45*synthetic.CoreW {
		t.Errorf("%+v", r)
	}
	for _, name := range []string{"exp", "exp:fast"} {
		if _, err := Compare("exp:baseline", name, Options{}); err == nil ||
			!strings.Contains(err.Error(), "It has: baseline, cap:900MHz") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
