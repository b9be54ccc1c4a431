// Churn allocates binary trees beside a fixed live heap. With the defaults it
// collects about 100 times a second. It also collects once in init.
//
// Its last line on standard output is "numgc N", the runtime's own count. It
// must build with Go 1.19.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var (
	duration = flag.Duration("duration", time.Second, "how long to run")
	cycles   = flag.Int("cycles", 0, "run until this many cycles are done, not for a duration")
	trees    = flag.Int64("trees", 0, `build this many trees, and print "wall_ns", "cpu_ns" and the median "pause_ns"`)
	stdin    = flag.Bool("stdin", false, `print "ready" and run until standard input ends, not for a duration`)
	liveMB   = flag.Int("live", 4, "live heap in MB")
	workers  = flag.Int("workers", 2, "allocating goroutines")
	rest     = flag.Duration("rest", 0, "sleep after each tree, for a mostly idle program")
	chatter  = flag.Bool("stderr", false, `write "line N" to standard error 300 times a second, and print "lines N"`)
	status   = flag.Int("exit", 0, "exit status")
)

type node struct {
	left, right *node
	pad         [2]int64
}

// treeDepth gives 64 kB.
const treeDepth = 10

func tree(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{left: tree(depth - 1), right: tree(depth - 1)}
}

func (n *node) count() int {
	if n == nil {
		return 0
	}
	return 1 + n.left.count() + n.right.count()
}

var (
	built  atomic.Int64
	enough = make(chan struct{})
)

func init() { runtime.GC() }

func numGC() int64 {
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	return stats.NumGC
}

func main() {
	flag.Parse()
	live := make([]*node, *liveMB*16)
	for i := range live {
		live[i] = tree(treeDepth)
	}

	var stop atomic.Bool
	var running sync.WaitGroup
	repeat := func(step func()) {
		running.Add(1)
		go func() {
			defer running.Done()
			for !stop.Load() {
				step()
			}
		}()
	}
	for i := 0; i < *workers; i++ {
		repeat(func() {
			if tree(treeDepth).count() != 1<<(treeDepth+1)-1 {
				panic("a tree lost nodes")
			}
			if *trees > 0 && built.Add(1) == *trees {
				close(enough)
			}
			time.Sleep(*rest)
		})
	}
	lines := 0
	if *chatter {
		repeat(func() {
			lines++
			fmt.Fprintf(os.Stderr, "line %d\n", lines)
			time.Sleep(2 * time.Millisecond)
		})
	}

	wait()
	stop.Store(true)
	running.Wait()
	runtime.KeepAlive(live)

	// The first waits for a cycle under way and allows no more. The second stops
	// the world, and so waits for that cycle's gctrace line.
	debug.SetGCPercent(-1)
	runtime.ReadMemStats(new(runtime.MemStats))
	if *chatter {
		fmt.Println("lines", lines)
	}
	fmt.Println("numgc", numGC())
	os.Exit(*status)
}

func wait() {
	switch {
	case *stdin:
		fmt.Println("ready")
		if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
			panic(err)
		}
	case *trees > 0:
		timeTrees()
	case *cycles > 0:
		for numGC() < int64(*cycles) {
			time.Sleep(5 * time.Millisecond)
		}
	default:
		time.Sleep(*duration)
	}
}

func timeTrees() {
	cpu := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			panic(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	began, used := time.Now(), cpu()
	<-enough
	fmt.Println("wall_ns", time.Since(began).Nanoseconds())
	fmt.Println("cpu_ns", cpu()-used)
	stats := debug.GCStats{PauseQuantiles: make([]time.Duration, 3)}
	debug.ReadGCStats(&stats)
	fmt.Println("pause_ns", stats.PauseQuantiles[1].Nanoseconds())
}
