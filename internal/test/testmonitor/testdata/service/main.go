// Service collects only when it is told to: so many times for each number on its standard input, with a
// rest before each. It then prints the runtime's own count of cycles, as it also does at its start.
package main

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"
)

type node struct{ left, right *node }

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

var live, garbage *node

func main() {
	every := flag.Duration("every", 10*time.Millisecond, "time from one cycle to the next")
	flag.Parse()
	debug.SetGCPercent(-1)
	live = tree(16)
	tick := time.NewTicker(*every)
	for {
		var stats debug.GCStats
		debug.ReadGCStats(&stats)
		fmt.Println(stats.NumGC)
		var cycles int
		if _, err := fmt.Scan(&cycles); err != nil {
			return
		}
		for range cycles {
			<-tick.C
			garbage = tree(14)
			runtime.GC()
		}
	}
}
