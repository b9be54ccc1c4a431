package harness_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/recording"
)

func ExampleRun() {
	var stored bytes.Buffer
	result, err := harness.Run(context.Background(), harness.Options{
		Command: []string{"gofmt", "-l", "."},
		Board:   "sim:pi4",
		Output:  &stored,
	})
	if err != nil {
		log.Fatal(err)
	}
	f, err := recording.NewFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		log.Fatal(err)
	}
	report, err := analysis.Analyze(f)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("status", result.Status)
	fmt.Println("the first cycle cost", report.Source, "energy:", *report.Cycles[0].EnergyJ > 0)
	// Output:
	// status 0
	// the first cycle cost simulated energy: true
}
