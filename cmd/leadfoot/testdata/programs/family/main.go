// Family collects five times, and runs the Go program in its arguments before,
// between and after. It prints "numgc N". With -exec it then becomes that program.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"
)

func main() {
	become := flag.Bool("exec", false, "")
	flag.Parse()
	debug.SetGCPercent(-1)
	for i := 0; i < 5; i++ {
		if i%2 == 0 && !*become {
			child := exec.Command(flag.Arg(0), flag.Args()[1:]...)
			child.Stderr = os.Stderr
			if err := child.Run(); err != nil {
				panic(err)
			}
		}
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println("numgc", stats.NumGC)
	if *become {
		panic(syscall.Exec(flag.Arg(0), flag.Args(), os.Environ()))
	}
}
