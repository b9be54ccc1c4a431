// Shares has three functions that allocate 70, 20 and 10% of its bytes. At the end it prints
// its own figures.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	sizes = flag.String("sizes", "64,1024,65536", "the size of each function's objects, in bytes")
	total = flag.Int("mb", 500, "how many megabytes to allocate")
	round = flag.Int("round", 640, "kilobytes that the three allocate before it is the first one's turn again")
	work  = flag.Int("work", 0, "steps of arithmetic for each 64 bytes of the second and third function")
	live  = flag.Int("live", 0, "megabytes that stay alive, as every 16th object of the first function")
	again = flag.Bool("exec", false, "first replace the process with this program and the other flags")
	stats = flag.Bool("stats", false, "read the runtime's statistics in each round")
)

var (
	sink   []byte
	kept   [][]byte
	made   int
	result uint64
)

//go:noinline
func seventy(size int) {
	sink = make([]byte, size)
	if made++; len(kept) > 0 && made%16 == 0 {
		kept[made/16%len(kept)] = sink
	}
}

//go:noinline
func twenty(size int) { sink = make([]byte, size) }

// ten is inlined.
func ten(size int) { sink = make([]byte, size) }

func compute(size int) {
	x := result
	for i := *work * size / 64; i > 0; i-- {
		x = x*6364136223846793005 + 1
	}
	result = x
}

func main() {
	if flag.Parse(); *again {
		panic(syscall.Exec(os.Args[0], append(os.Args, "-exec=false"), os.Environ()))
	}
	var size, done [3]int
	for i, text := range strings.Split(*sizes, ",") {
		size[i], _ = strconv.Atoi(text)
	}
	kept = make([][]byte, *live<<20/size[0])
	var memory runtime.MemStats
	start := time.Now()
	for due := int64(*round) << 10; due <= int64(*total)<<20; due += int64(*round) << 10 {
		for ; int64(done[0])*int64(size[0]) < due*7/10; done[0]++ {
			seventy(size[0])
		}
		for ; int64(done[1])*int64(size[1]) < due*2/10; done[1]++ {
			twenty(size[1])
			compute(size[1])
		}
		for ; int64(done[2])*int64(size[2]) < due/10; done[2]++ {
			ten(size[2])
			compute(size[2])
		}
		if *stats {
			runtime.ReadMemStats(&memory)
		}
	}
	wall := time.Since(start)
	runtime.GC() // No cycle is under way at the exit.
	runtime.ReadMemStats(&memory)
	fmt.Printf("numgc %d\nbytes %d\nwall_ns %d\n", memory.NumGC, memory.TotalAlloc, wall)
}
