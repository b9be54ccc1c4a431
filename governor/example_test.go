package governor_test

import (
	"fmt"
	"log"

	"leadfoot/governor"
	"leadfoot/recording"
)

func Example() {
	spec, err := governor.Parse("cap:1GHz")
	if err != nil {
		log.Fatal(err)
	}
	domains := []recording.Domain{{CPUs: []int{0, 1, 2, 3}, StepsKHz: []int{600000, 900000, 1500000}}}
	policy, err := governor.NewPolicy(spec, domains, 0)
	if err != nil {
		log.Fatal(err)
	}
	for _, edge := range []recording.Edge{
		{Kind: recording.Tick, At: 1},
		{Kind: recording.CycleStart, At: 20e6, Number: 1},
		{Kind: recording.CycleEnd, At: 30e6, Number: 1},
	} {
		fmt.Println(policy.Step(edge, nil).MaxKHz)
	}
	// Output:
	// [0]
	// [900000]
	// [0]
}
