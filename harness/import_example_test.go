package harness_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/recording"
)

func ExampleImport() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// One cycle of 20 ms, and a made-up meter's log that began a second earlier.
	const trace = "gc 1 @0.500s 1%: 0.1+19.8+0.1 ms clock, 0.4+1/19/0+0.4 ms cpu, 4->4->1 MB, 4 MB goal, 0 MB stacks, 0 MB globals, 4 P\n"
	table := []byte("time_s,current_a\n")
	for ms := range 2000 {
		table = fmt.Appendf(table, "%.3f,0.6\n", float64(ms)/1000)
	}
	power := filepath.Join(dir, "power.csv")
	if err := os.WriteFile(power, table, 0o644); err != nil {
		log.Fatal(err)
	}

	imported, err := harness.Import(context.Background(), harness.ImportOptions{
		GCTrace: "-",
		Stdin:   strings.NewReader(trace),
		Power:   power,
		Table:   harness.PowerTable{Volts: 5},
		Offset:  new(time.Second),
		Output:  filepath.Join(dir, "run.lfr"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("aligned by", imported.Alignment.Method)

	f, err := recording.Open(filepath.Join(dir, "run.lfr"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	report, err := analysis.Analyze(f)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("during the cycle: %.3f J\n", *report.Cycles[0].EnergyJ)
	// Output:
	// aligned by offset
	// during the cycle: 0.060 J
}
