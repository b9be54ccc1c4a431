package governor_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"leadfoot/governor"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// This caps the clock while process 1234 collects, for a minute. It takes root
// and a board with cpufreq.
func ExamplePrepare() {
	const pid = 1234
	sink := recording.SinkFunc(func(e recording.Event) {
		if limit, ok := e.(recording.Limit); ok {
			fmt.Println("domain", limit.Domain, "up to", limit.MaxKHz, "kHz")
		}
	})
	govern := func() (err error) {
		spec, err := governor.Parse("cap:900MHz")
		if err != nil {
			return err
		}
		source, err := gc.Open(sampler.Target{PID: pid}, gc.Options{Edges: true}, sink)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, source.Stop()) }()
		g, err := governor.Prepare(governor.Options{Spec: spec}, sink)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, g.Stop()) }()
		edges, err := source.Edges()
		if err != nil {
			return err
		}
		if err := g.Start(pid, edges); err != nil {
			return err
		}
		time.Sleep(time.Minute)
		return nil
	}
	if err := govern(); err != nil {
		log.Fatal(err)
	}
}

func ExampleRestore() {
	// An empty folder stands in for a board that no killed run has left changed.
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	restored, err := governor.Restore(dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(restored), "settings were put back")
	// Output: 0 settings were put back
}
