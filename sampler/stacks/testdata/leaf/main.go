// Leaf spends its time in a function without a frame, reached through one that
// is inlined, in allocation that must assist the collector, or at the bottom
// of a deep recursion, until it has used 300 ms of CPU time.
package main

import (
	"os"
	"syscall"
)

var (
	sink uint64
	kept [1 << 12]*[64]*int
)

//go:noinline
func frameless(x uint64) uint64 {
	for i := 0; i < 100; i++ {
		x = x*6364136223846793005 + 1
	}
	return x
}

//go:noinline
func framed(x uint64) uint64 { return frameless(x) + 1 }

func inlined() { sink = framed(sink) }

//go:noinline
func caller() {
	for i := 0; i < 10000; i++ {
		inlined()
	}
}

//go:noinline
func allocate() {
	for i := range kept {
		kept[i] = new([64]*int)
	}
}

//go:noinline
func recurse(depth int) {
	if depth == 0 {
		caller()
	} else {
		recurse(depth - 1)
	}
}

func main() {
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 300e6; _ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) {
		switch os.Args[1] {
		case "leaf":
			caller()
		case "allocate":
			allocate()
		case "deep":
			recurse(1000)
		case "exec":
			panic(syscall.Exec(os.Args[0], []string{os.Args[0], "leaf"}, nil))
		}
	}
}
