package metrics_test

import (
	"fmt"
	"log"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/metrics"
)

// This counts the allocations of process 1234 for a second. It takes root and a
// kernel with uprobes.
func ExampleSet_Start() {
	set, err := metrics.Load(metrics.Request{Names: []string{"allocations"}, Budget: 0.25})
	if err != nil {
		log.Fatal(err)
	}
	var count int64
	observer, err := set.Start(sampler.Target{PID: 1234}, recording.SinkFunc(func(e recording.Event) {
		if v, ok := e.(recording.MetricValue); ok {
			count += v.Value
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(time.Second)
	if err := observer.Stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(count, "allocations")
}
