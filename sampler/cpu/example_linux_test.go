package cpu_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/cpu"
)

func Example() {
	var used time.Duration
	observer, err := cpu.Start(sampler.Target{PID: os.Getpid()}, cpu.Options{}, recording.SinkFunc(func(e recording.Event) {
		if load, ok := e.(recording.Load); ok {
			used += load.Program
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(10 * time.Millisecond)
	if err := observer.Stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(used > 0)
	// Output: true
}
