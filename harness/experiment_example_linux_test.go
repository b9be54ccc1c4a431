package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"leadfoot/analysis"
	"leadfoot/harness"
)

func ExampleRunExperiment() {
	dir, err := os.MkdirTemp("", "experiment")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	_, err = harness.RunExperiment(context.Background(), harness.Experiment{
		Run:    harness.Options{Board: "sim:pi4", Command: []string{"sleep", "0.02"}},
		Dir:    dir,
		Sweeps: []string{"GOGC=50,400"},
		Rounds: 3,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := analysis.AnalyzeExperiment(dir)
	if err != nil {
		log.Fatal(err)
	}
	for _, arm := range result.Arms {
		fmt.Println(arm.Name, "has", arm.Runs, result.Source, "runs")
	}
	// Output:
	// baseline has 3 simulated runs
	// GOGC=50 has 3 simulated runs
	// GOGC=400 has 3 simulated runs
}
