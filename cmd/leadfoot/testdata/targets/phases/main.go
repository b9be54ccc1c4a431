// Phases spends set amounts of CPU time in a small tree of functions. Tests
// edit its source.
package main

import (
	"syscall"
	"time"
)

var sink uint64

func used() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func mix(x uint64) uint64 {
	for i := 0; i < 1_000_000; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func decode() {
	for end := used() + 60*time.Millisecond; used() < end; {
		sink = mix(sink)
	}
}

//go:noinline
func verify() {
	for end := used() + 40*time.Millisecond; used() < end; {
		sink = mix(sink)
	}
}

//go:noinline
func render() {
	for end := used() + 50*time.Millisecond; used() < end; {
		sink = mix(sink)
	}
}

func load() {
	decode()
	verify()
}

func main() {
	for i := 0; i < 3; i++ {
		load()
		render()
	}
}
