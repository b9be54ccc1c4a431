package metrics_test

import (
	"fmt"

	"leadfoot/sampler/metrics"
)

// A request is checked before any program is at hand. The set that it gives goes
// into harness.Options.
func ExampleLoad() {
	_, err := metrics.Load(metrics.Request{
		Names: []string{"allocated_bytes"}, Foci: []string{"package=encoding/json,phase=mark"},
	})
	fmt.Println(err)
	_, err = metrics.Load(metrics.Request{Names: []string{"allocated_bytes"}, Foci: []string{"phase=sweep"}})
	fmt.Println(err)
	// Output:
	// <nil>
	// a focus cannot have the phase "sweep"; choose mark, or off for the time between cycles
}
