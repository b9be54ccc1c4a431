package compat

import (
	"fmt"
	"os"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/plan"
)

// A stored experiment resumes only while its ID, its order and its seeds stay as they were.
func TestStoredPlansKeepTheirTrials(t *testing.T) {
	for dir, want := range map[string]string{
		"format1/experiment": "6e6c29e3 1:0:b2e5 1:1:ba8e 2:0:d080 2:1:e7b0 3:1:c8fb 3:0:2248",
		"format2/experiment": "4b4d1321 1:0:b8d4 1:1:c413 2:1:7fc0 2:0:faa9 3:1:2c8b 3:0:a691 4:0:40af 4:1:80d3",
	} {
		p, err := plan.Read("testdata/" + dir)
		must(t, err)
		files, err := os.ReadDir("testdata/" + dir)
		must(t, err)
		got := p.ID()
		for _, trial := range p.Stored(files) {
			got += fmt.Sprintf(" %d:%d:%04x", trial.Round, trial.Arm, uint16(trial.Seed>>48))
		}
		if got != want {
			t.Errorf("%s has\n%s, and had\n%s", dir, got, want)
		}
	}
}

func TestFiguresOfTheGrownExperiment(t *testing.T) {
	e, err := analysis.AnalyzeExperiment("testdata/format2/experiment")
	must(t, err)
	if e.Source != "simulated" || !e.Complete || len(e.Trials) != 8 || e.Arms[1].Pairs != 4 {
		t.Fatalf("%+v", e)
	}
	near(t, "the energy", e.Arms[1].EnergyJ, 0.06907, 0.01)
}
