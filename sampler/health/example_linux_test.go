package health_test

import (
	"fmt"
	"log"

	"leadfoot/recording"
	"leadfoot/sampler/health"
)

func ExampleStart() {
	observer, err := health.Start("/", recording.SinkFunc(func(e recording.Event) {
		if h, ok := e.(recording.Health); ok && h.UnderVoltage {
			fmt.Println("the supply is too weak")
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	// Run the program here.
	if err := observer.Stop(); err != nil {
		log.Fatal(err)
	}
}
