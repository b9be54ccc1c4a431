package diff_test

import (
	"fmt"
	"log"

	"leadfoot/analysis/diff"
)

func Example() {
	r, err := diff.Compare("before.lfr", "after.lfr", diff.Options{Target: 0.95})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range r.Changes {
		fmt.Printf("%s %v: %+.3g %s\n", c.Kind, c.Path, c.Delta, r.Units)
	}
}
