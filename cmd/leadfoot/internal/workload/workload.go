// Package workload holds the demo's programs. Each does real work and checks
// its result, on a heap of a different shape, within 100 MB. Pick one from [All],
// and measure the command that [Workload.Command] returns.
package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A Workload is a live heap and a step that allocates beside it.
type Workload struct {
	Name string
	// About describes it in a few words.
	About string
	// prepare builds the heap. The step is called from several goroutines, each
	// with its own source of random numbers.
	prepare func() (step func(*rand.Rand) error)
}

// All lists the workloads.
var All = []Workload{
	{"ordered", "a pointer graph laid out in allocation order", func() func(*rand.Rand) error { return graph(false) }},
	{"shuffled", "the same graph linked at random", func() func(*rand.Rand) error { return graph(true) }},
	{"json", "JSON decoded and encoded on a small heap", documents},
	{"cache", "an LRU cache under churn", cache},
}

// Find returns the workload of the given name.
func Find(name string) (Workload, error) {
	var names []string
	for _, w := range All {
		if names = append(names, w.Name); w.Name == name {
			return w, nil
		}
	}
	return Workload{}, fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(names, ", "))
}

// A Size says when a workload is done: after Steps if that is set, and
// otherwise after Duration. Only a number of steps is the same work in every
// run.
type Size struct {
	Steps    int64
	Duration time.Duration
}

// Run works on up to two cores, and returns the number of steps done. One of
// them rests now and then, as the threads of real programs do.
func (w Workload) Run(size Size) (steps int64, err error) {
	const stepsBetweenRests, rest = 32, 2 * time.Millisecond
	deadline := time.Now().Add(size.Duration)
	step := w.prepare()
	var claimed atomic.Int64
	more := func() bool {
		if size.Steps == 0 && time.Now().After(deadline) {
			return false
		}
		return claimed.Add(1) <= size.Steps || size.Steps == 0
	}
	var workers sync.WaitGroup
	failures := make([]error, min(2, runtime.GOMAXPROCS(0)))
	for id := range failures {
		workers.Go(func() {
			r := rand.New(rand.NewPCG(1, uint64(id)))
			for done := 1; failures[id] == nil && more(); done++ {
				failures[id] = step(r)
				if id > 0 && done%stepsBetweenRests == 0 {
					time.Sleep(rest)
				}
			}
		})
	}
	workers.Wait()
	if steps = claimed.Load(); size.Steps > 0 {
		steps = size.Steps
	}
	return steps, errors.Join(failures...)
}
