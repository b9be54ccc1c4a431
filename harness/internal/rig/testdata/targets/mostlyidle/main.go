// Mostlyidle collects a small heap every 400 ms for 30 s, and sleeps in between.
package main

import (
	"runtime"
	"time"
)

type node struct{ next *node }

func main() {
	var list *node
	for range 15_000 {
		list = &node{list}
	}
	tick := time.NewTicker(400 * time.Millisecond)
	for range 75 {
		<-tick.C
		runtime.GC()
	}
	runtime.KeepAlive(list)
}
