package stacks_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/stacks"
)

func Example() {
	observer, err := stacks.Start(sampler.Target{PID: os.Getpid()}, stacks.Options{}, recording.SinkFunc(func(e recording.Event) {
		if location, ok := e.(recording.Location); ok {
			fmt.Println("seen:", location.Frames[0].Function)
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	time.Sleep(time.Second)
	if err := observer.Stop(); err != nil {
		log.Fatal(err)
	}
}
