package health_test

import (
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"leadfoot/recording"
	"leadfoot/sampler/health"
)

func ExampleStart() {
	// A folder stands in for the machine.
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, fstest.MapFS{"sys/class/thermal/thermal_zone0/temp": {Data: []byte("48500\n")}}); err != nil {
		log.Fatal(err)
	}

	var peakC float64
	observer, err := health.Start(health.Options{Root: dir}, recording.SinkFunc(func(e recording.Event) {
		if h, ok := e.(recording.Health); ok && h.TemperatureC != nil {
			peakC = max(peakC, *h.TemperatureC)
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	// Run the program here.
	if err := observer.Stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(peakC, "°C")
	// Output: 48.5 °C
}
