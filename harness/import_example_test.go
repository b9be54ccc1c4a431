package harness_test

import (
	"context"
	"fmt"
	"log"

	"leadfoot/harness"
)

func ExampleImport() {
	imported, err := harness.Import(context.Background(), harness.ImportOptions{
		GCTrace: "gc.log",
		Power:   "ppk2.csv",
		Table:   harness.PowerTable{Volts: 5},
		Align:   "auto",
		Output:  "run.lfr",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(imported)
}
