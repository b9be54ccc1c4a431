package gc_test

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"

	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// A program can observe itself as well as any other.
func Example() {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	cycles := make(chan recording.Cycle, 1)
	source, err := gc.Open(sampler.Target{PID: os.Getpid()}, gc.Options{Source: "poll"}, recording.SinkFunc(func(e recording.Event) {
		if c, ok := e.(recording.Cycle); ok {
			cycles <- c
		}
	}))
	if err != nil {
		log.Fatal(err)
	}
	runtime.GC()
	if err := source.Stop(); err != nil {
		log.Fatal(err)
	}
	c := <-cycles
	fmt.Println("forced:", *c.Forced, "took time:", c.End > c.SweepTermination)
	// Output: forced: true took time: true
}

// Which sources work depends on the kernel and on the user.
func ExampleCheck() {
	for _, v := range gc.Check() {
		if v.Err != nil {
			fmt.Println(v.Source, "does not work:", v.Err)
		}
	}
}
