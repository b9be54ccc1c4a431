package meter_test

import (
	"fmt"
	"log"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

func ExampleSimulate() {
	start := recording.Time(time.Second)
	amps := func(_, _ recording.Time) float64 { return 0.8 }
	m, err := meter.Simulate(meter.SimOptions{Start: start, Volts: 5}, amps)
	if err != nil {
		log.Fatal(err)
	}
	about := m.Description()
	var joules float64
	err = m.Advance(start.Add(10*time.Second), recording.SinkFunc(func(e recording.Event) {
		samples, _ := e.(recording.Samples)
		for _, s := range samples {
			joules += about.Watts(s) * s.Window.Seconds()
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.0f J\n", about.Name, joules)
	// Output: ACS714 + ADS1115: 40 J
}
