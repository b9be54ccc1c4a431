// Longmark collects until over 20 cycles have each taken half a second, and
// keeps a core busy between them. Its heap is one list, which only one worker
// can mark at a time, and whose length follows the machine's speed.
package main

import (
	"runtime"
	"runtime/debug"
	"time"
)

type node struct{ next *node }

func main() {
	debug.SetGCPercent(-1)
	var list *node
	size, want := 0, 10_000
	for long := 0; long < 25; {
		for ; size < want; size++ {
			list = &node{list}
		}
		for ; size > want; size-- {
			list = list.next
		}
		for start := time.Now(); time.Since(start) < 50*time.Millisecond; {
		}
		start := time.Now()
		runtime.GC()
		// This leaves out the sweep that runtime.GC also waits for.
		var stats debug.GCStats
		debug.ReadGCStats(&stats)
		took := stats.LastGC.Sub(start)
		// The call also covers any stall before the cycle, hence the margins here
		// and in the count.
		if took > 600*time.Millisecond {
			long++
		}
		want = 1 + int(float64(size)*min(3, 0.75/took.Seconds()))
	}
	runtime.KeepAlive(list)
}
