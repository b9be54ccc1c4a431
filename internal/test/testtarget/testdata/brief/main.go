// Brief collects as often as its first argument says, prints "numgc N" with the
// runtime's own count, and exits at once. With further arguments it becomes that
// program in place of exiting.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"syscall"
)

func main() {
	cycles, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}
	debug.SetGCPercent(-1)
	for i := 0; i < cycles; i++ {
		runtime.GC()
	}
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	fmt.Println("numgc", stats.NumGC)
	if len(os.Args) > 2 {
		panic(syscall.Exec(os.Args[2], os.Args[2:], os.Environ()))
	}
}
