// Puppet collects when it is told to. It answers each line of standard input
// with the runtime's count of cycles, and is then at rest. It must build with
// Go 1.19.
//
//	churn N   allocate on new threads until N more cycles are done
//	pace N    make churn take at least N milliseconds a cycle, from now on
//	force N   call runtime.GC N times
//	quit N    the same, and exit at once
//	execute 0 run this program afresh in the same process
//	shrink 0  drop the live heap, which makes cycles short
//	busy 0    allocate and check what was allocated, from now on
//	stats N   stop the world N times without collecting
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

type link struct {
	next  *link
	value int
}

func list(n int) (head *link) {
	for i := 1; i <= n; i++ {
		head = &link{head, i}
	}
	return head
}

func work() {
	const n = 2000
	sum := 0
	for l := list(n); l != nil; l = l.next {
		sum += l.value
	}
	if sum != n*(n+1)/2 {
		panic("a list was damaged")
	}
}

func count() int64 {
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	return stats.NumGC
}

func churn(until int64, pace time.Duration) {
	debug.SetGCPercent(100)
	var wg sync.WaitGroup
	for i := 0; i < 2; i++ {
		wg.Add(1)
		go func() {
			defer wg.Done()
			runtime.LockOSThread() // The thread ends with the goroutine.
			seen, at := count(), time.Now()
			for n := seen; n < until; n = count() {
				if n != seen {
					time.Sleep(pace - time.Since(at))
					seen, at = n, time.Now()
				}
				for j := 0; j < 10; j++ {
					work()
				}
			}
		}()
	}
	wg.Wait()
	debug.SetGCPercent(-1) // This waits for a cycle under way.
}

// awaitTrace returns once the last cycle's gctrace line is whole. The runtime
// prints it after runtime.GC may have returned, but before the world can be
// stopped again.
func awaitTrace() { runtime.ReadMemStats(new(runtime.MemStats)) }

func init() {
	runtime.GC()
	runtime.LockOSThread()
}

func main() {
	debug.SetGCPercent(-1)
	live := make([]*link, 200)
	for i := range live {
		live[i] = list(1000)
	}
	var pace time.Duration
	for {
		var verb string
		var n int64
		if _, err := fmt.Scanln(&verb, &n); err != nil {
			runtime.KeepAlive(live)
			awaitTrace()
			return
		}
		switch verb {
		case "churn":
			churn(count()+n, pace)
		case "pace":
			pace = time.Duration(n) * time.Millisecond
		case "force", "quit":
			for ; n > 0; n-- {
				runtime.GC()
			}
			if verb == "quit" {
				awaitTrace()
				os.Exit(0)
			}
		case "shrink":
			live = nil
		case "execute":
			fmt.Println(count())
			panic(syscall.Exec(os.Args[0], os.Args, os.Environ()))
		case "busy":
			go churn(1<<62, 0)
		case "stats":
			for ; n > 0; n-- {
				runtime.ReadMemStats(new(runtime.MemStats))
			}
		}
		fmt.Println(count())
	}
}
