// Tunable allocates at a steady rate beside a fixed live heap, which it checks, and obeys lines on standard input.
// It answers each with what its own runtime says: GOGC, GOMEMLIMIT, the heap goal, the cycles and the bytes allocated.
//
//	gogc N     calls debug.SetGCPercent
//	set N MIB  does so too, sets the memory limit (0 is none), and gives no answer
//	pause N    turns the collector off, and after N ms sets GOGC to what it was
//	touch N    has N MiB in memory for a moment
//	exec       starts itself anew in the same process
//
// It must build with Go 1.19.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

var rest = flag.Duration("rest", time.Millisecond, "sleep after each 64 kB")

type node struct {
	left, right *node
	pad         [2]int64
}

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

func allocate() {
	const depth = 10
	var live [48]*node
	for i := 0; ; i = (i + 1) % len(live) {
		if live[i] != nil && live[i].count() != 1<<(depth+1)-1 {
			panic("a tree lost nodes")
		}
		live[i] = tree(depth)
		time.Sleep(*rest)
	}
}

func answer() {
	samples := []metrics.Sample{
		{Name: "/gc/gogc:percent"}, {Name: "/gc/gomemlimit:bytes"},
		{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/allocs:bytes"},
	}
	metrics.Read(samples)
	var percent, limit int64
	if samples[0].Value.Kind() == metrics.KindUint64 {
		percent, limit = int64(int32(samples[0].Value.Uint64())), int64(samples[1].Value.Uint64())
	} else { // Before Go 1.21 only the setters tell.
		percent, limit = int64(debug.SetGCPercent(100)), debug.SetMemoryLimit(-1)
		debug.SetGCPercent(int(percent))
	}
	goal := samples[2].Value.Uint64()
	if goal > math.MaxInt64 {
		goal = math.MaxInt64
	}
	fmt.Println(percent, limit, goal, samples[3].Value.Uint64(), samples[4].Value.Uint64())
}

func main() {
	flag.Parse()
	go allocate()
	answer()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var word string
		var n int
		var limit int64
		fmt.Sscan(lines.Text(), &word, &n, &limit)
		switch word {
		case "gogc":
			debug.SetGCPercent(n)
		case "pause":
			old := debug.SetGCPercent(-1)
			time.AfterFunc(time.Duration(n)*time.Millisecond, func() { debug.SetGCPercent(old) })
		case "set":
			if limit <<= 20; limit == 0 {
				limit = math.MaxInt64
			}
			debug.SetMemoryLimit(limit)
			debug.SetGCPercent(n)
			continue
		case "touch":
			memory, err := syscall.Mmap(-1, 0, n<<20, syscall.PROT_WRITE,
				syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_POPULATE)
			if err != nil {
				panic(err)
			}
			syscall.Munmap(memory)
		case "exec":
			panic(syscall.Exec(os.Args[0], os.Args, os.Environ()))
		}
		answer()
	}
}
