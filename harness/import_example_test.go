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
	// One cycle, and a made-up meter's log that began a second earlier.
	const trace = "gc 1 @0.500s 1%: 0.10+19+0.10 ms clock, 0.40+1.0/19/0+0.40 ms cpu, 4->4->1 MB, 4 MB goal, " +
		"0 MB stacks, 0 MB globals, 4 P\n"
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
	c := report.Cycles[0]
	fmt.Printf("%.1f ms, %.0f mJ\n", 1e3*c.DurationS, 1e3**c.EnergyJ)
	// Output:
	// aligned by offset
	// 19.7 ms, 59 mJ
}
