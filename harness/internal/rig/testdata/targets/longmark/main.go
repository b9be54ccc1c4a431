// Longmark collects until over 20 cycles have each taken half a second, and
// keeps a core busy between them. Its heap is one list, which only one worker
// can mark at a time, and whose length follows the machine's speed.
//
// No cycle starts while a clock is still capped, since the kernel would merge a
// late lift with the next cap.
package main

import (
	"log"
	"os"
	"path/filepath"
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
		awaitLifts()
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

// awaitLifts spins until each domain's ceiling is its top frequency.
func awaitLifts() {
	domains, _ := filepath.Glob("/sys/devices/system/cpu/cpufreq/policy*")
	for _, domain := range domains {
		top := read(domain, "cpuinfo_max_freq")
		for start := time.Now(); read(domain, "scaling_max_freq") != top; {
			if time.Since(start) > time.Minute {
				log.Fatalf("the cap of %s was not lifted", domain)
			}
		}
	}
}

func read(dir, name string) string {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
}
